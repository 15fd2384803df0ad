"""A recording, whatever its format: samples, and what is known about them."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path

import numpy as np

from ..arrays import Samples
from ..errors import RfclassError
from .pipe import PipeSource
from .sources import MemorySource, Source

CHUNK_SIZE = 1 << 18


@dataclass(frozen=True, slots=True)
class Capture:
    """From sample `start` on, the signal is unbroken until the next capture."""

    start: int = 0
    lost: int = 0  # all samples lost between the recording's first sample and this one
    frequency: float | None = None
    time: datetime | None = None

    def time_after(self, seconds: float) -> datetime | None:
        try:
            return self.time and self.time + timedelta(seconds=seconds)
        except OverflowError:  # metadata can claim a gap of any length
            return None


@dataclass(frozen=True, slots=True)
class Annotation:
    """A labelled stretch, numbered as events are: from the first sample, lost ones included."""

    start: int
    count: int
    label: str
    lower_edge: float | None = None  # absolute where the centre is known, else relative to 0 Hz
    upper_edge: float | None = None
    comment: str | None = None
    model: str | None = None  # the model that gave the label; None for ground truth


@dataclass(frozen=True)
class Details:
    """What the file said, and where each fact came from."""

    format: str = "array in memory"
    origins: dict[str, str] = field(default_factory=dict)  # "rate" -> "the file's name", ...
    ceiling: float | None = None  # where I and Q clip; None for floats
    path: Path | None = None  # the file with the samples
    metadata_path: Path | None = None  # its .sigmf-meta
    annotations: tuple[Annotation, ...] = ()
    label: str | None = None  # the transmitter that the metadata names
    groups: dict[str, str] = field(default_factory=dict)
    serial: str | None = None  # of the radio that made it
    model_labelled: bool = False  # a model chose the folder that it was saved in


@dataclass(frozen=True, slots=True)
class Segment:
    recording: "Recording"
    start: int  # its first sample's number in the stream, lost samples included
    lost_before: int


@dataclass(frozen=True, eq=False, slots=True)
class Recording:
    """`read`, `chunks` and `slice` count stored samples; `segments` tells where they break."""

    source: Source = field(repr=False)
    name: str
    sample_rate: float
    sample_count: int | None  # None for a pipe
    captures: tuple[Capture, ...] = field(default=(Capture(),), repr=False)
    details: Details = field(default=Details(), repr=False)
    snapshot_length: int | None = None  # set if it is unrelated snapshots, laid end to end
    first: int = 0  # where in the source it begins

    @classmethod
    def from_array(
        cls,
        samples: np.ndarray,
        sample_rate: float,
        frequency: float | None = None,
        name: str = "array",
    ) -> "Recording":
        """One signal, or, from a 2-D array, a snapshot in each row."""
        array = np.ascontiguousarray(samples, np.complex64)
        if array.ndim > 2 or not 0 < sample_rate < np.inf:
            raise RfclassError(f"{name}: give complex samples in 1 or 2 dimensions, and their rate")
        return cls(
            MemorySource(array.reshape(-1)),
            name,
            float(sample_rate),
            array.size,
            (Capture(frequency=frequency),),
            snapshot_length=array.shape[1] if array.ndim == 2 else None,
        )

    @property
    def frequency(self) -> float | None:
        return self.captures[0].frequency

    @property
    def start_time(self) -> datetime | None:
        return self.captures[0].time

    @property
    def serial(self) -> str | None:
        return self.details.serial

    @property
    def files(self) -> tuple[Path, ...]:
        """What it is read from, which no output may replace."""
        return tuple(filter(None, (self.details.path, self.details.metadata_path)))

    def read(self, start: int, count: int) -> Samples:
        """Up to `count` samples; fewer at the end."""
        return self.source.read(self.first + start, self._available(start, count))

    def chunks(self, size: int = CHUNK_SIZE) -> Iterator[Samples]:
        if isinstance(self.source, PipeSource):
            return self.source.chunks(size)
        return (self.read(start, size) for start in range(0, self.sample_count or 0, size))

    def slice(self, start: int, count: int) -> "Recording":
        """A part of it, whose samples are numbered from 0 again."""
        start, count = int(start), self._available(start, count)
        head = self.capture_at(start)
        time = head.time_after((start - head.start) / self.sample_rate)
        inside = self.captures[self._captures_by(start) : self._captures_by(start + count - 1)]
        captures = (
            Capture(0, 0, head.frequency, time),
            *(replace(c, start=c.start - start, lost=c.lost - head.lost) for c in inside),
        )
        return replace(self, sample_count=count, captures=captures, first=self.first + start)

    def segments(self) -> Iterator[Segment]:
        """Its unbroken stretches: it is cut at each gap, retune and snapshot."""
        if self.snapshot_length:
            yield from self._snapshots()
        elif len(self.captures) == 1:
            yield Segment(self, 0, 0)
        else:
            lost = 0
            for capture in self.captures:
                part = self.slice(capture.start, self.capture_stop(capture.start) - capture.start)
                yield Segment(part, capture.start + capture.lost, capture.lost - lost)
                lost = capture.lost

    def snapshot_batches(self) -> Iterator[list[Samples]]:
        """Its snapshots, many to a read. A slice may begin or end with part of one."""
        length = self.snapshot_length
        assert length
        size = length * max(1, CHUNK_SIZE // length)
        for aligned in range(-(self.first % length), self.sample_count or 0, size):
            begin = max(aligned, 0)
            batch = self.read(begin, aligned + size - begin)
            edges = range(aligned - begin, len(batch), length)
            yield [batch[max(edge, 0) : edge + length] for edge in edges]

    def capture_at(self, index: int) -> Capture:
        return self.captures[self._captures_by(index) - 1]

    def capture_stop(self, index: int) -> int:
        """Where the capture that holds sample `index` ends."""
        following = self._captures_by(index)
        if following < len(self.captures):
            return self.captures[following].start
        return self.sample_count or 0

    def stream_number(self, index: int) -> int:
        """The number that events give to the stored sample `index`."""
        return index + self.capture_at(index).lost

    def stored_index(self, number: int) -> int:
        """The inverse of `stream_number`; a lost sample gives the next stored one."""
        following = bisect_right(self.captures, number, key=lambda c: c.start + c.lost)
        index = number - self.captures[max(following - 1, 0)].lost
        if following < len(self.captures):
            return min(index, self.captures[following].start)
        return index

    def _captures_by(self, index: int) -> int:
        return bisect_right(self.captures, index, key=lambda capture: capture.start)

    def _available(self, start: int, count: int) -> int:
        if start < 0 or count < 0:
            raise ValueError(f"can't take {count} samples from sample {start}")
        if self.sample_count is None:
            raise RfclassError(f"{self.name}: a pipe can be read only in order; save it to a file")
        return int(max(0, min(count, self.sample_count - start)))

    def _snapshots(self) -> Iterator[Segment]:
        start = 0
        for samples in chain.from_iterable(self.snapshot_batches()):
            source, count = MemorySource(samples), len(samples)
            snapshot = Recording(
                source, self.name, self.sample_rate, count, self.captures, self.details
            )
            yield Segment(snapshot, start, 0)
            start += count
