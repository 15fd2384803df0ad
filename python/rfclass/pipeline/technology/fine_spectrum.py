"""A spectrum with 122 Hz bins, in which a line stands out that the spectrogram can't see."""

from functools import lru_cache

import numpy as np
import scipy.fft

from ...arrays import Samples
from ...dsp.arrays import hann, in_rows, power_of, quantile
from .grid import Grid

ZOOM = 32  # fine bins in a bin
SLABS_A_LOOK = 4
# Spectra a slab, and how far a peak must then be over the median nearby in two looks running.
# In a wide band half as many save a tenth of the time, and cost some sensitivity.
THOROUGH, QUICK, QUICK_RATE = (2, 3.3), (1, 4.7), 5e6
TESTED_AGES, RETEST_EVERY = (2, 3, 4, 6), 16  # looks
MAX_LINES, MAX_PEAKS = 24, 200  # in one look: bounds on the work
GROWTH = 3.0  # a line that rises by this much is a new one
SIDELOBE_HZ = 150.0  # a stronger line explains (this / offset)^2 of its own power
SPUR_MEMORY = 0.98
DC_SLABS = 128
NEIGHBOURS, HANN_LINES = np.arange(-1, 2), np.array([-0.5, 1, -0.5])


class FineSpectrum:
    def __init__(self, grid: Grid) -> None:
        self._size, self._step = ZOOM * grid.bins, grid.bin_hz / ZOOM
        self._spectra, self._peak_ratio = QUICK if grid.sample_rate > QUICK_RATE else THOROUGH
        self._sum, self._last = np.zeros((2, self._size), np.float32)
        self._spurs = np.zeros(self._size, np.float32)  # the power of known plain carriers
        self._ages = np.zeros(self._size, np.int32)  # looks for which each peak has stood
        self._slabs = 0
        self.dc = 0j  # taken out, so that a line on top of it still shows

    def take(self, samples: Samples) -> None:
        """Add a slab. A part of its samples is enough."""
        self._slabs += 1
        self.dc += (complex(samples[: self._size].mean()) - self.dc) / min(self._slabs, DC_SLABS)
        pieces = in_rows(samples, self._size)
        for piece in pieces[:: max(1, len(pieces) // self._spectra)]:
            spectrum = scipy.fft.fft(piece * _window(self._size), overwrite_x=True)
            spectrum[self._size // 2 + NEIGHBOURS] -= self.dc * HANN_LINES
            self._sum += power_of(spectrum)

    def new_lines(self, final: bool) -> list[float]:
        """Once a look, the frequencies that are due for a test, the strongest first."""
        if self._slabs % SLABS_A_LOOK and not final:
            return []
        power, peaks = self._sum, self._peaks()
        due = peaks[self._age(peaks, final)]
        self._last, self._sum = power, np.zeros_like(power)
        lines = []
        for peak in due[np.argsort(-power[due])][:MAX_PEAKS]:
            stronger = peaks[power[peaks] > power[peak]]
            sidelobes = power[stronger] * (SIDELOBE_HZ / ((stronger - peak) * self._step)) ** 2
            if power[peak] > sidelobes.max(initial=0):
                three = power.take(peak + NEIGHBOURS, mode="wrap")
                centre = peak + float(three @ NEIGHBOURS) / float(three.sum())
                lines.append((centre - self._size / 2) * self._step)
        return lines[:MAX_LINES]

    def mark_spur(self, frequency: float) -> None:
        self._spurs[self._near(frequency)] = self._last[self._near(frequency)]

    def mark_ended(self, frequency: float) -> None:
        """Whatever is still there is new."""
        self._ages[self._near(frequency)] = 1

    def _near(self, frequency: float) -> np.ndarray:
        return (round(frequency / self._step) + self._size // 2 + NEIGHBOURS) % self._size

    def _peaks(self) -> np.ndarray:
        blocks = self._sum.reshape(-1, ZOOM)
        high = np.flatnonzero(blocks > self._peak_ratio * quantile(blocks, 0.5)[:, None])
        around = self._sum.take(high[:, None] + NEIGHBOURS, mode="wrap")
        return high[self._sum[high] >= around.max(1)]

    def _age(self, peaks: np.ndarray, final: bool) -> np.ndarray:
        """Count another look for these peaks, and say which are due."""
        power, near = self._sum[peaks], (peaks[:, None] + NEIGHBOURS) % self._size
        ages = self._ages[near].max(1) + 1
        grown = power > GROWTH * self._last[near].max(1)
        ages[grown] = np.minimum(ages[grown], TESTED_AGES[0])
        self._ages[:] = 0
        self._ages[peaks] = ages
        spur = power < GROWTH * self._spurs[near].max(1)
        self._spurs *= SPUR_MEMORY
        self._spurs[peaks[spur]] = power[spur]
        return ~spur & (np.isin(ages, TESTED_AGES) | (ages % RETEST_EVERY == 0) | final)


@lru_cache(maxsize=2)
def _window(size: int) -> Samples:
    """Of unit gain. Alternating signs put 0 Hz in the middle bin."""
    return (hann(size) * np.tile([2, -2], size // 2) / size).astype(np.complex64)
