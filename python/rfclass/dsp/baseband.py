"""A stretch of signal that knows where it lies in time and frequency, and the channel filter."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..arrays import Floats, Samples
from .kernels import native

KAISER_BETA, KAISER_CYCLES = 8.0, 5.1  # 80 dB down, with this many taps over the transition
TIMING_STEPS = 256  # an output sample lies on a grid this much finer than the filter's band
CUTOFF_STEPS = 32  # an octave; filters that near each other share their taps


@dataclass(frozen=True, eq=False)
class Baseband:
    samples: Samples
    rate: float
    centre: float = 0.0  # the frequency in the stream that is 0 Hz here
    start: float = 0.0  # the time of sample 0, in seconds of the stream
    dc: complex = 0j  # the receiver's offset, which `channel` takes out

    @property
    def stop(self) -> float:
        return self.start + len(self.samples) / self.rate

    def index(self, time: float) -> int:
        """Of the sample nearest to `time`, or of the nearer end."""
        return round(min(max((time - self.start) * self.rate, 0), len(self.samples)))

    def between(self, start: float, stop: float) -> "Baseband":
        """A view, not a copy."""
        first = self.index(start)
        samples = self.samples[first : self.index(stop)]
        return Baseband(samples, self.rate, self.centre, self.start + first / self.rate, self.dc)

    def channel(
        self,
        centre: float,
        width: float,
        rate: float | None = None,
        *,
        start: float = -math.inf,
        stop: float = math.inf,
        skirt: float = 0.5,
    ) -> "Baseband":
        """`width` around `centre`, mixed to 0 Hz, from `start` to `stop`, at exactly `rate`.

        The gain is 1 across the width, and 80 dB down from `skirt` widths beyond each edge. The
        default rate is the lowest whole fraction of this one that lets no alias into the width.
        The mixer's phase is that of the stream's time, so separate calls join without a seam.
        """
        step = self.rate / rate if rate else max(self.rate // (width * (1 + skirt)), 1)
        start, stop = max(start, self.start), min(stop, self.stop)
        first = (start - self.start) * self.rate
        if on_grid := step % 1 == 0 and (not rate or abs(first - round(first)) < 1e-3):
            first = round(first)
            start = self.start + first / self.rate
        count = max(math.ceil((stop - start) * self.rate / step - 1e-6), 0)
        band = round(CUTOFF_STEPS * math.log2(min(width * (1 + skirt) / self.rate, 1)))
        taps, middle = _low_pass(band, round(skirt, 2), on_grid)
        shift = self.centre - centre
        samples = native.channel(
            self.samples,
            taps,
            middle,
            shift / self.rate,
            shift * self.start,
            first,
            step,
            count,
            self.dc,
        )
        return Baseband(samples, self.rate / step, centre, start)


@lru_cache(maxsize=256)
def _low_pass(band_steps: int, skirt: float, on_grid: bool) -> tuple[Floats, int]:
    """[phase, tap] and the middle tap, for a band between the points that are 6 dB down."""
    band = 2 ** (band_steps / CUTOFF_STEPS)
    reach = KAISER_CYCLES / 2 * (1 + skirt) / (skirt * band)
    if band == 1 and on_grid:
        reach = 1
    middle = math.ceil(reach) - 1
    phases = 1 if on_grid else math.ceil(TIMING_STEPS * band)
    length = -(-2 * (middle + 1) // 8) * 8
    offsets = np.arange(length) - middle - np.arange(phases)[:, None] / phases
    taps = np.sinc(band * offsets) * np.interp(np.abs(offsets) / reach, *_window(), right=0)
    return (taps / taps.sum(1, keepdims=True)).astype(np.float32), middle


@lru_cache(maxsize=1)
def _window() -> tuple[np.ndarray, np.ndarray]:
    return np.linspace(0, 1, 2049), np.kaiser(4097, KAISER_BETA)[2048:]
