"""The time-frequency grid, which is about the same in seconds and hertz at any sample rate."""

import math
from typing import NamedTuple

from ..dsp.fft import fast_size
from ..dsp.kernels import native
from ..errors import RfclassError
from .burst import Box

MIN_RATE, MAX_RATE = 24e3, 250e6
BIN_HZ, MIN_BINS = 125e3 / 32, 16
ROW, COLUMN = 4, 2  # frames and bins of the smallest cell; a frame begins every 128 us
BLOCK = 256  # frames, 33 ms: the stream is worked through one block at a time
HISTORY = 16 * BLOCK


def looks_in(frames: float, bins: float) -> float:
    """Independent noise powers in a patch."""
    return native.looks_in(frames, bins)


class Patch(NamedTuple):
    """Frames `start` to `stop` of bins `low` to `high`."""

    start: int
    stop: int
    low: int
    high: int

    @property
    def frames(self) -> int:
        return self.stop - self.start

    @property
    def bins(self) -> int:
        return self.high - self.low

    def during(self, start: int, stop: int) -> "Patch":
        return Patch(start, stop, self.low, self.high)

    def across(self, low: int, high: int) -> "Patch":
        return Patch(self.start, self.stop, low, high)

    def shared_frames(self, other: "Patch") -> int:
        return min(self.stop, other.stop) - max(self.start, other.start)

    def shared_bins(self, other: "Patch") -> int:
        return min(self.high, other.high) - max(self.low, other.low)


class Grid:
    """Frame k covers `bins` samples from sample k * `hop`. Bin 0 is the lowest."""

    def __init__(self, sample_rate: float) -> None:
        if not MIN_RATE <= sample_rate <= MAX_RATE:
            raise RfclassError(
                f"the detector takes {MIN_RATE / 1e3:g} kS/s to {MAX_RATE / 1e6:g} MS/s, "
                f"not {sample_rate:.10g} S/s; check the rate, or record within that range"
            )
        self.sample_rate = sample_rate
        self.bins = max(4 * fast_size(round(sample_rate / BIN_HZ / 4)), MIN_BINS)
        self.hop = self.bins // 2
        self.bin_hz = sample_rate / self.bins
        self.frame_rate = sample_rate / self.hop

    def time(self, frame: int) -> float:
        """Where the frames before `frame` give way to those from it on."""
        return (frame + 0.5) / self.frame_rate if frame else 0.0

    def frame(self, time: float) -> int:
        return max(int(time * self.frame_rate), 0)

    def frames_in(self, seconds: float) -> int:
        return math.ceil(seconds * self.frame_rate)

    def box(self, patch: Patch) -> Box:
        start, stop, low, high = patch
        middle, bin_hz = self.hop + 0.5, self.bin_hz
        lower, upper = (low - middle) * bin_hz, (high - middle) * bin_hz
        return Box(self.time(start), self.time(stop), lower, upper)

    def patch(self, box: Box) -> Patch:
        start = self.frame(box.start)
        stop = max(self.frame(box.stop), start + 1)
        return Patch(start, stop, *self.bins_of(box.lower, box.upper))

    def bins_of(self, lower: float, upper: float) -> tuple[int, int]:
        low, high = (round(edge / self.bin_hz + self.hop) for edge in (lower, upper))
        return self.clipped(low, high + 1)

    def clipped(self, low: int, high: int) -> tuple[int, int]:
        return min(max(low, 0), self.bins - 1), max(min(high, self.bins), 1)
