"""The numeric arrays in .npy, MAT and HDF5 files. Nothing is unpickled."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ...errors import RfclassError

ARRAY_SUFFIXES = (".npy", ".mat", ".h5", ".hdf5", ".hdf")
MAX_ARRAYS = 10_000

Container = Literal["NumPy", "MAT", "MAT 7.3", "HDF5"]


@dataclass(frozen=True)
class StoredArray:
    """An array that stays in its file. Its shape is the one that its author saw."""

    path: Path
    container: Container
    key: str
    shape: tuple[int, ...]
    dtype: np.dtype
    position: int | None = None  # of its first byte, if it lies in one plain piece
    column_major: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_complex(self) -> bool:
        return self.dtype.kind == "c" or self.dtype.names == ("real", "imag")

    @property
    def is_numeric(self) -> bool:
        return self.is_complex or self.dtype.kind in "fiu"

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """Something to slice. A mapping lasts only this long, so that memory stays flat."""
        if self.position is not None:
            order: Literal["C", "F"] = "F" if self.column_major else "C"
            yield np.memmap(self.path, self.dtype, "r", self.position, self.shape, order)
        elif self.container == "MAT":
            yield _mat_variables(self.path, self.path.stat().st_mtime_ns)[self.key]
        else:
            import h5py

            with h5py.File(self.path, "r") as file:
                yield _Transposed(file[self.key]) if self.column_major else file[self.key]

    def load(self) -> np.ndarray:
        with self.opened() as array:
            return np.array(array[(slice(None),) * len(self.shape)])


class _Transposed:
    """MATLAB stores its arrays in HDF5 with the axes reversed."""

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset

    def __getitem__(self, slices: tuple[slice, ...]) -> np.ndarray:
        return self._dataset[slices[::-1]].T


def arrays_in(path: Path) -> list[StoredArray]:
    try:
        if path.suffix.lower() == ".npy":
            return [_npy_array(path)]
        import h5py

        if path.suffix.lower() == ".mat" and not h5py.is_hdf5(path):
            variables = _mat_variables(path, path.stat().st_mtime_ns)
            return [StoredArray(path, "MAT", k, v.shape, v.dtype) for k, v in variables.items()]
        return _hdf5_arrays(path)
    except RfclassError:
        raise
    except Exception as error:  # numpy, scipy, zlib and h5py each have their own
        raise RfclassError(
            f"damaged, or not a plain array of numbers ({error}); save it again"
        ) from error


def _npy_array(path: Path) -> StoredArray:
    array = np.lib.format.open_memmap(path, "r")  # it refuses pickled objects
    column_major = not array.flags.c_contiguous
    return StoredArray(path, "NumPy", "", array.shape, array.dtype, array.offset, column_major)


@lru_cache(maxsize=2)
def _mat_variables(path: Path, modified: int) -> dict[str, np.ndarray]:
    """MAT files before 7.3 can only be read whole; they hold at most 2 GB an array."""
    from scipy.io import loadmat

    variables = loadmat(path, appendmat=False).items()
    return {k: v for k, v in variables if isinstance(v, np.ndarray) and not k.startswith("__")}


def _hdf5_arrays(path: Path) -> list[StoredArray]:
    import h5py

    matlab = path.suffix.lower() == ".mat"
    container: Container = "MAT 7.3" if matlab else "HDF5"
    arrays: list[StoredArray] = []

    def visit(key: str, item: Any) -> bool | None:
        # Virtual and external datasets would read other files than the one named.
        if isinstance(item, h5py.Dataset) and not (item.is_virtual or item.external):
            shape = tuple(item.shape or ())[:: -1 if matlab else 1]
            arrays.append(StoredArray(path, container, key, shape, item.dtype, None, matlab))
        return len(arrays) > MAX_ARRAYS or None

    with h5py.File(path, "r") as file:
        if file.visititems(visit):
            raise RfclassError(f"it holds over {MAX_ARRAYS} arrays; stack them into one")
    return arrays
