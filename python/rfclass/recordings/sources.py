"""Where samples come from. A source is picklable and holds no open file."""

from bisect import bisect_right
from collections.abc import Hashable
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Samples
from ..errors import RfclassError
from .sample_types import CF32, SampleType

CONVERSION_BLOCK = 1 << 16  # samples; small enough to stay in the cache between passes


class Source(Hashable, Protocol):
    def read(self, start: int, count: int) -> Samples:
        """Exactly `count` samples, in a new array."""


@dataclass(frozen=True, eq=False)
class MemorySource:
    samples: Samples

    def read(self, start: int, count: int) -> Samples:
        return self.samples[start : start + count].copy()


class Extent(NamedTuple):
    """Samples from `start` on lie from byte `position` on, up to the next extent."""

    start: int
    position: int


@dataclass(frozen=True)
class FileSource:
    """Interleaved samples in a file. Plain reads keep memory flat, where a mapping would grow."""

    path: Path
    sample_type: SampleType
    extents: tuple[Extent, ...] = (Extent(0, 0),)
    channels: int = 1
    channel: int = 0

    @property
    def frame_size(self) -> int:
        return self.sample_type.size * self.channels

    def read(self, start: int, count: int) -> Samples:
        samples = np.empty(count, np.complex64)
        done = 0
        with FileIO(self.path) as file:
            while done < count:
                position, contiguous = self.locate(start + done)
                part = samples[done:][:contiguous]
                file.seek(position)
                self._fill(file, part)
                done += len(part)
        return samples

    def locate(self, sample: int) -> tuple[int, int | None]:
        """A sample's byte position, and how many samples lie there before the next header."""
        following = bisect_right(self.extents, sample, key=lambda extent: extent.start)
        start, position = self.extents[following - 1]
        room = self.extents[following].start - sample if following < len(self.extents) else None
        return position + (sample - start) * self.frame_size, room

    def _fill(self, file: FileIO, samples: Samples) -> None:
        if self.sample_type == CF32 and self.channels == 1:
            self._read_exactly(file, samples)
            return
        pairs = samples.view(np.float32).reshape(-1, 2)
        block = max(1, min(len(pairs), CONVERSION_BLOCK // self.channels))
        scratch = np.empty((block, self.channels, 2), self.sample_type.component)
        for done in range(0, len(pairs), block):
            out = pairs[done : done + block]
            self._read_exactly(file, scratch[: len(out)])
            self.sample_type.decode_into(scratch[: len(out), self.channel], out)

    def _read_exactly(self, file: FileIO, array: np.ndarray) -> None:
        remaining = array.reshape(-1).view(np.uint8).data
        while remaining:
            received = file.readinto(remaining)
            if not received:
                raise RfclassError(f"{self.path}: it shrank while being read; run again")
            remaining = remaining[received:]
