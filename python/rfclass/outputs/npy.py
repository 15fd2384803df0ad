"""The file of `classify --windows`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..files import WINDOW_LABELS, Inputs, check_output, replacing


@contextmanager
def growing_npy(path: Path, inputs: Inputs = ()) -> Iterator[BinaryIO]:
    """A stream of int16 bytes that ends up as a .npy array, however long it grows."""

    def write_header(count: int) -> None:
        header = {"descr": np.dtype(np.int16).str, "fortran_order": False, "shape": (count,)}
        np.lib.format.write_array_header_1_0(stream, header)  # padded: any count fits

    check_output(path, WINDOW_LABELS, inputs)
    with replacing(path, WINDOW_LABELS) as scratch, scratch.open("wb") as stream:
        write_header(0)
        start = stream.tell()
        yield stream
        count = (stream.tell() - start) // np.dtype(np.int16).itemsize
        stream.seek(0)
        write_header(count)
