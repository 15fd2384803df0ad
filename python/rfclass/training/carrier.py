"""Read a recording's windows with carrier, conditioned exactly as they are live."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..detect.whole_band.frontend import Stretch, scan
from ..dsp.resampler import Resampler
from ..models.card import Card, Conditioning
from ..pipeline.invalid import valid_chunks
from ..recordings import Labelled, Recording
from .windows import Indices, Windows


def model_rate(labelled: Sequence[Labelled]) -> float:
    """The lowest rate. At a higher one, an empty part of the band would give a label away."""
    return min(item.recording.sample_rate for item in labelled)


def conditioned(recording: Recording, rate: float, conditioning: Conditioning) -> Iterator[Stretch]:
    chunks = Resampler(recording.sample_rate, rate).run(valid_chunks(recording))
    return scan(chunks, rate, conditioning)


@dataclass(frozen=True)
class CarrierReader:
    """Numbers the windows whose middle sample has carrier. Memory is that of what is taken."""

    rate: float
    conditioning: Conditioning
    window: int
    stride: int = 1

    @classmethod
    def for_card(cls, card: Card) -> "CarrierReader":
        assert card.sample_rate
        return cls(card.sample_rate, card.conditioning, card.window, card.stride)

    def count(self, recording: Recording) -> int:
        return sum(map(len, self._windows(recording)))

    def take(self, recording: Recording, positions: Indices) -> Windows:
        """The windows with these numbers, which rise."""
        parts, passed = [], 0
        for windows in self._windows(recording):
            low, high = np.searchsorted(positions, (passed, passed + len(windows)))
            if low < high:
                parts.append(windows[positions[low:high] - passed])
            if high == len(positions):
                break
            passed += len(windows)
        return Windows.joined(parts)

    def _windows(self, recording: Recording) -> Iterator[Windows]:
        for segment in recording.segments():
            yield from self._unbroken(conditioned(segment.recording, self.rate, self.conditioning))

    def _unbroken(self, stretches: Iterator[Stretch]) -> Iterator[Windows]:
        tail = np.empty(0, np.complex64)  # what the next stretch's first windows reach back to
        waiting: Indices = np.empty(0, np.int64)  # starts of windows that have yet to end
        for stretch in stretches:
            samples = np.concatenate((tail, stretch.levelled))
            origin = stretch.start - len(tail)
            spans = (self._starts(run.start, run.stop) for run in stretch.runs)
            starts = np.concatenate((waiting, *spans))
            whole = np.searchsorted(starts, origin + len(samples) - self.window, "right")
            if whole:
                yield Windows(samples, starts[:whole] - origin, self.window)
            tail, waiting = samples[-self.window :], starts[whole:]

    def _starts(self, start: int, stop: int) -> Indices:
        first = max(start - self.window // 2, 0)
        return np.arange(first + -first % self.stride, stop - self.window // 2, self.stride)
