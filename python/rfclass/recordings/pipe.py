"""Samples from standard input or a named pipe."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from io import FileIO
from pathlib import Path

from ..arrays import Samples
from ..errors import RfclassError
from .plausibility import PROBE_BYTES, is_clearly_cu8
from .sample_types import COMMON_TYPES, CU8, SampleType


@dataclass(frozen=True)
class PipeSource:
    path: Path | None  # None: standard input
    sample_type: SampleType | None  # None: rtl_sdr's cu8, if the first bytes bear that out

    def __str__(self) -> str:
        return str(self.path or "standard input")

    def read(self, start: int, count: int) -> Samples:
        raise RfclassError(f"{self}: a pipe can be read only once, in order; save it to a file")

    def chunks(self, size: int) -> Iterator[Samples]:
        """Whatever has arrived, up to `size` samples: a slow radio is not waited for."""
        sample_type = self.sample_type or CU8
        with FileIO(self.path or sys.stdin.fileno(), closefd=self.path is not None) as stream:
            pending = self._first_bytes(stream)
            while True:
                while len(pending) >= sample_type.size:
                    samples = sample_type.decode(pending[: size * sample_type.size])
                    pending = pending[len(samples) * sample_type.size :]
                    yield samples
                if not (arrived := stream.read(size * sample_type.size - len(pending))):
                    return
                pending += arrived

    def _first_bytes(self, stream: FileIO) -> bytes:
        needed = self.sample_type.size if self.sample_type else PROBE_BYTES
        data = b""
        while len(data) < needed and (arrived := stream.read(needed - len(data))):
            data += arrived
        if not data:
            raise RfclassError(f"{self}: no samples arrived; check the program that feeds it")
        if self.sample_type is None and not is_clearly_cu8(data):
            raise RfclassError(
                f"{self}: the sample type can't be told; give --format ({COMMON_TYPES})"
            )
        return data
