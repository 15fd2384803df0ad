"""Scan a band for Sigfox preambles. Their bits, 1010, make two equal lines half a baud apart."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...arrays import Samples
from ...dsp.arrays import hann, in_rows, power_of, quantile
from ...dsp.baseband import Baseband
from ...dsp.fft import fast_size, fft
from ...dsp.kernels import native

WINDOW, STRIDE = 6, 15  # symbols: a look, and from one to the next, so that one is in any preamble
FALSE_ALARMS = 0.03  # a look, in the whole band
NOISE_BINS = 512
# In a look this short a few OOK pulses make pairs of lines, on a floor of their own splatter.
PULSE_TRAIN_S, PULSE_FLOOR, PULSE_CHUNKS = 0.02, 2.0, 64
HANN_BINS = 1.5
HANN_LINE = np.array([-0.5, 1, -0.5])


@dataclass(frozen=True)
class Candidate:
    centre: float
    time: float  # of the look's start
    strength: float
    noise: float  # power in each hertz


class PreambleScan:
    def __init__(self, baud: float, rate: float, start: float) -> None:
        self._pause, self._rate, self._next = STRIDE / baud, rate, start
        self._among_pulses = WINDOW / baud < PULSE_TRAIN_S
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
            pairs = native.line_pairs(spectrum, NOISE_BINS, threshold)
            if pairs and self._among_pulses:
                limit = PULSE_FLOOR * _between_pulses(band.samples[first : first + size])
                pairs = [pair for pair in pairs if pair[2] * size / HANN_BINS < limit]
            for at, power, noise in pairs:
                centre = band.centre + ((at / size + 0.5) % 1 - 0.5) * self._rate
                density = noise * size / (HANN_BINS * self._rate)
                found.append(Candidate(centre, self._next, power, density))
            self._next += self._pause
        return sorted(found, key=lambda each: -each.strength)


def _between_pulses(samples: Samples) -> float:
    """The power in the look's quiet moments, or infinity if it is steady."""
    levels = in_rows(power_of(samples), max(len(samples) // PULSE_CHUNKS, 8)).mean(1)
    quiet = float(quantile(levels, 0.25))
    return quiet if quiet < levels.mean() / 4 else math.inf


@lru_cache(maxsize=8)
def _window(size: int) -> Samples:
    """Of unit gain."""
    return (hann(size)[None] * (2 / size)).astype(np.complex64)
