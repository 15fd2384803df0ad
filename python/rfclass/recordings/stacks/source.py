"""Samples in an array: one signal, or a snapshot in each row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from ...arrays import Samples
from ..sample_types import SampleType
from .stored import StoredArray

SPAN_VALUES = 1 << 20  # read at a time
SKIP_VALUES = 1 << 13  # unwanted rows of up to this size are read over: a new read costs more

Rows = npt.NDArray[np.intp]


@dataclass(frozen=True)
class Layout:
    """Which axis is which. With no `row_axis` the array is one signal."""

    length: int
    time_axis: int
    row_axis: int | None = None
    # Where I and Q are: in complex numbers, along an axis, or in the two halves of a row.
    parts: Literal["complex", "halves"] | int = "complex"


@dataclass(frozen=True, eq=False)
class ArraySource:
    """The chosen rows, laid end to end. An index is all that a snapshot costs in memory."""

    array: StoredArray
    layout: Layout
    rows: Rows  # ascending

    def read(self, start: int, count: int) -> Samples:
        length = self.layout.length
        row, offset = divmod(start, length)
        if offset + count <= length:
            return self.read_rows(self.rows[row : row + 1], offset, count).reshape(-1)
        rows = self.rows[row : -(-(start + count) // length)]
        return self.read_rows(rows, 0, length).reshape(-1)[offset : offset + count]

    def read_rows(self, rows: Rows, offset: int, count: int) -> Samples:
        """`count` samples from `offset` on in each of `rows`, which index the whole array."""
        samples = np.empty((len(rows), count), np.complex64)
        if samples.size:
            with self.array.opened() as array, np.errstate(over="ignore", invalid="ignore"):
                for span in _spans(rows, self.layout.length):
                    self._fill(samples[span], array, rows[span], offset)
        return samples

    def keeping(self, rows: Rows) -> "ArraySource":
        return replace(self, rows=rows)

    def _fill(self, out: Samples, array: Any, rows: Rows, offset: int) -> None:
        layout, count = self.layout, out.shape[1]
        block = self._block(array, rows, offset, count)
        if layout.parts == "halves":
            parts = block[..., 0], self._block(array, rows, layout.length + offset, count)[..., 0]
        elif layout.parts != "complex":
            parts = block[..., 0], block[..., 1]
        elif block.dtype.names:
            parts = block["real"][..., 0], block["imag"][..., 0]
        else:
            out[:] = block[..., 0]
            return
        for part, target in zip(parts, (out.real, out.imag), strict=True):
            if sample_type := integer_type(part.dtype):
                sample_type.decode_into(np.array(part), target)
            else:
                target[:] = part

    def _block(self, array: Any, rows: Rows, offset: int, count: int) -> np.ndarray:
        """As [row, time, part]."""
        time_axis, row_axis = self.layout.time_axis, self.layout.row_axis
        index = [slice(None)] * len(self.array.shape)
        index[time_axis] = slice(offset, offset + count)
        if row_axis is None:
            return np.moveaxis(array[tuple(index)], time_axis, 0).reshape(1, count, -1)
        index[row_axis] = slice(rows[0], rows[-1] + 1)
        block = np.moveaxis(np.asarray(array[tuple(index)]), (row_axis, time_axis), (0, 1))
        wanted = block if len(block) == len(rows) else block[rows - rows[0]]
        return wanted.reshape(len(rows), count, -1)


def integer_type(dtype: np.dtype) -> SampleType | None:
    """64-bit integers are Python's default, not a converter's, so they have no full scale."""
    return SampleType(dtype) if dtype.kind in "iu" and dtype.itemsize < 8 else None


def _spans(rows: Rows, length: int) -> Iterator[slice]:
    """Cut `rows` into runs that are each worth one read."""
    far_apart = (np.diff(rows) - 1) * length > SKIP_VALUES
    in_new_block = np.diff(rows // max(1, SPAN_VALUES // length)) > 0
    edges = [0, *(np.flatnonzero(far_apart | in_new_block) + 1), len(rows)]
    return map(slice, edges, edges[1:])
