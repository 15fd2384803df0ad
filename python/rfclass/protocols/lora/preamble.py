"""Scan a band for preambles of one spreading factor and bandwidth, on any channel.

A preamble repeats, so its chirps fall in the same bins in every window of one symbol, however the
windows are timed, and only some windows need a look.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...dsp.baseband import Baseband
from ...dsp.fft import fast_size
from ...dsp.kernels import native
from ..false_alarms import gamma_threshold
from .chirps import Mode, dechirp, references

GATEWAY_FACTORS = range(7, 13)
LOOKS, STRIDE = 3, 2  # windows that are added, and symbols from one to the next
FALSE_ALARMS = 5e-4  # for each look, direction and bandwidth of noise
CHEAP_CHIPS = 512  # shorter symbols hold less energy at the floor, and are quicker to try
LOOK_SHARE = 0.45  # of the threshold: the most that one look may add
LEAST_NOISE_BINS, NOISE_BLOCKS = 64, 16
BATCH = 1 << 15  # samples at a time, which stay in the cache


@dataclass(frozen=True)
class Candidate:
    mode: Mode
    centre: float  # good to about a sixth of the bandwidth
    start: float
    stop: float
    strength: float  # over the threshold

    @property
    def span(self) -> tuple[float, float]:
        """The time in which to confirm it."""
        return self.start - self.mode.period, self.stop + 3 * self.mode.period

    def widened(self, mode: Mode, centre: float) -> "Candidate":
        """With time enough for the longer symbols of a wider mode."""
        return replace(self, mode=mode, centre=centre, stop=self.start + 4 * mode.period)


class PreambleScan:
    def __init__(self, mode: Mode, rate: float, start: float) -> None:
        self.next = start  # the time of the next window
        self._mode, self._rate = mode, rate
        length = int(mode.period * rate + 1e-6)
        self._size = 16 * fast_size(-(-length // 16))
        self._undoing = references((mode.slope / rate**2, -mode.slope / rate**2), length)
        self._shift = round(mode.bandwidth / rate * self._size) % self._size
        self._history = np.zeros((2, LOOKS, self._size), np.float32)
        self._turn = 0
        cells = LOOKS * (2 if self._shift else 1)
        leniency = max(CHEAP_CHIPS / mode.chips, 1)
        self._threshold = gamma_threshold(cells, FALSE_ALARMS / mode.chips * leniency)
        self._block = max(LEAST_NOISE_BINS, mode.chips // NOISE_BLOCKS)

    def advance(self, band: Baseband) -> list[Candidate]:
        """Look at the windows that `band` completes."""
        pause, length = STRIDE * self._mode.period, self._undoing.shape[1]
        self.next += pause * max(math.ceil((band.start - self.next) / pause - 1e-6), 0)
        step = pause * self._rate
        found: list[Candidate] = []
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
            found += [each for hit in hits for each in self._candidates(band, *hit)]
            self._turn += count
            self.next += count * pause

    def _candidates(
        self, band: Baseband, window: int, inverted: int, at: int, second: float, total: float
    ) -> list[Candidate]:
        """The channel's centre lies between the two tones, nearer the one that fills more."""
        mode = Mode(self._mode.factor, self._mode.bandwidth, bool(inverted))
        last = self.next + window * STRIDE * mode.period
        start, stop = last - (LOOKS - 1) * STRIDE * mode.period, last + mode.period
        # At two samples a chip, the second tone is as much below the first as above it.
        ways = (1, -1) if abs(2 * self._shift - self._size) <= 1 else (1,)
        bins = [(at + way * second * self._shift) / self._size for way in ways]
        offsets = sorted((((each + 0.5) % 1 - 0.5) * self._rate for each in bins), key=abs)
        reach = (self._rate - mode.bandwidth / 2) / 2
        if not self._shift:
            offsets = [0.0]
        elif abs(offsets[-1]) > reach or abs(offsets[-1] - offsets[0]) < mode.bandwidth / 4:
            offsets = offsets[:1]
        strength = total / self._threshold
        return [Candidate(mode, band.centre + each, start, stop, strength) for each in offsets]
