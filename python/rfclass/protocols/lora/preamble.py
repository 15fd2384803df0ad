"""Scan a band for preambles of one spreading factor and bandwidth, on any channel.

A preamble repeats, so its chirps fall in the same bins in every window of one symbol, however the
windows are timed, and only some windows need a look.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...dsp.baseband import Baseband
from ...dsp.fft import fast_size
from ...dsp.kernels import native
from ..false_alarms import gamma_threshold
from .chirps import Mode, dechirp, references

LOOKS, STRIDE = 3, 2  # windows that are added, and symbols from one to the next
FALSE_ALARMS = 5e-4  # for each look, direction and bandwidth of noise
LOOK_SHARE = 0.45  # of the threshold: the most that one look may add
LEAST_NOISE_BINS, NOISE_BLOCKS = 64, 16
BATCH = 1 << 15  # samples at a time, which stay in the cache
PULSE_SAMPLES = 64


@dataclass(frozen=True)
class Candidate:
    mode: Mode
    centre: float  # good to about a sixth of the bandwidth
    start: float
    stop: float
    strength: float  # over the threshold


def without_pulses(band: Baseband) -> Baseband:
    """Each moment weighted against its power, so that a loud pulse adds less than noise does."""
    samples = native.blank_pulses(band.samples, PULSE_SAMPLES)
    return Baseband(samples, band.rate, band.centre, band.start)


class PreambleScan:
    def __init__(self, mode: Mode, rate: float, start: float) -> None:
        self.next = start  # the time of the next window
        self._mode, self._rate = mode, rate
        length = int(mode.period * rate + 1e-6)
        self._size = fast_size(length)
        self._undoing = references((mode.slope / rate**2, -mode.slope / rate**2), length)
        self._shift = round(mode.bandwidth / rate * self._size) % self._size
        self._history = np.zeros((2, LOOKS, self._size), np.float32)
        self._turn = 0
        cells = LOOKS * (2 if self._shift else 1)
        self._threshold = gamma_threshold(cells, FALSE_ALARMS / mode.chips)
        self._block = max(LEAST_NOISE_BINS, mode.chips // NOISE_BLOCKS)

    def advance(self, band: Baseband) -> list[Candidate]:
        """Look at the windows that `band` completes."""
        pause, length = STRIDE * self._mode.period, self._undoing.shape[1]
        self.next += pause * max(math.ceil((band.start - self.next) / pause - 1e-6), 0)
        step, found = pause * self._rate, []
        while True:
            first = max((self.next - band.start) * self._rate, 0)
            count = min(int((len(band.samples) - length - first) // step) + 1, BATCH // length + 1)
            if count < 1:
                return found
            spectra = dechirp(band.samples, self._undoing, first, step, count, self._size)
            limits = LOOK_SHARE * self._threshold, self._threshold
            hits = native.preamble_hits(
                spectra, self._history, self._turn, self._shift, self._block, *limits
            )
            found += [self._candidate(band, *hit) for hit in hits]
            self._turn += count
            self.next += count * pause

    def _candidate(
        self, band: Baseband, window: int, inverted: int, at: float, total: float
    ) -> Candidate:
        mode = Mode(self._mode.factor, self._mode.bandwidth, bool(inverted))
        offset = ((at / self._size + 0.5) % 1 - 0.5) * self._rate if self._shift else 0.0
        last = self.next + window * STRIDE * mode.period
        start, stop = last - (LOOKS - 1) * STRIDE * mode.period, last + mode.period
        return Candidate(mode, band.centre + offset, start, stop, total / self._threshold)
