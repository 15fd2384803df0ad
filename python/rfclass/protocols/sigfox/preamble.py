"""Scan a band for Sigfox preambles. Their bits, 1010, make two equal lines half a baud apart."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...arrays import Samples
from ...dsp.arrays import hann
from ...dsp.baseband import Baseband
from ...dsp.fft import fast_size, fft
from ...dsp.kernels import native

WINDOW, STRIDE = 6, 15  # symbols: a look, and from one to the next, so that one is in any preamble
FALSE_ALARMS = 0.03  # a look, in the whole band
NOISE_BINS = 512
HANN_BINS = 1.5
HANN_LINE = np.array([-0.5, 1, -0.5])


@dataclass(frozen=True)
class Candidate:
    centre: float
    time: float  # of the look's start
    strength: float
    noise: float  # power in each hertz


class PreambleScan:
    def __init__(self, baud: float, rate: float, start: float, stride: int = STRIDE) -> None:
        self._pause, self._rate, self._next = stride / baud, rate, start
        self._window = _window(fast_size(round(WINDOW / baud * rate)))

    def advance(self, band: Baseband) -> list[Candidate]:
        """Take the looks that `band` completes. The strongest candidates come first."""
        size, found = self._window.size, []
        self._next = max(self._next, band.start)
        while (first := band.index(self._next)) + size <= len(band.samples):
            spectrum = native.windows(band.samples, first, 1, 1, self._window, size)[0, 0]
            fft(spectrum, out=spectrum)
            spectrum[[-1, 0, 1]] -= band.dc * HANN_LINE  # so that a frame on top of it shows
            threshold = math.log(size / FALSE_ALARMS) / 2  # both lines must pass
            for at, power, noise in native.line_pairs(spectrum, NOISE_BINS, threshold):
                centre = band.centre + ((at / size + 0.5) % 1 - 0.5) * self._rate
                density = noise * size / (HANN_BINS * self._rate)
                found.append(Candidate(centre, self._next, power, density))
            self._next += self._pause
        return sorted(found, key=lambda each: -each.strength)


@lru_cache(maxsize=8)
def _window(size: int) -> Samples:
    """Of unit gain."""
    return (hann(size)[None] * (2 / size)).astype(np.complex64)
