"""Classify recordings one to a job, so that many can be spread over cores or a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..errors import RfclassError
from ..files import replacing
from ..models.file import Model
from ..recordings import Recording
from .events import Event
from .labeller import Options
from .offline import classify_recording


@dataclass(frozen=True)
class Job:
    number: int
    model: Model
    recording: Recording
    options: Options

    def run(self) -> tuple[int, list[Event] | RfclassError]:
        """A recording that fails does not cost the others their results."""
        try:
            return self.number, list(classify_recording(self.model, self.recording, self.options))
        except (RfclassError, OSError) as error:
            return self.number, RfclassError(str(error))


@contextmanager
def growing_npy(path: Path) -> Iterator[BinaryIO]:
    """A stream of int16 bytes that ends up as a .npy array, however long it grows."""

    def write_header(count: int) -> None:
        header = {"descr": np.dtype(np.int16).str, "fortran_order": False, "shape": (count,)}
        np.lib.format.write_array_header_1_0(stream, header)  # padded: any count fits

    with replacing(path) as scratch, scratch.open("wb") as stream:
        write_header(0)
        start = stream.tell()
        yield stream
        count = (stream.tell() - start) // np.dtype(np.int16).itemsize
        stream.seek(0)
        write_header(count)
