"""The part of the air that a known transmission accounts for."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...arrays import Floats
from .grid import Box, Grid

OPEN = 1 << 62  # the stop of what has not ended
GUARD_FRAMES, GUARD_BINS = 2, 2
# A sudden edge spreads power as 1 / offset^2. This much covers one edge in each row, and the
# sidelobes of keying.
MIN_SKIRT_HZ, SKIRT_SHARE = 400.0, 1 / 150
NOISE_SKIRT = 1e-6  # in every bin of the band, against the transmission's whole power
CLEAR_OF_GHOST = 16.0


@dataclass(eq=False)
class Claim:
    start: int
    stop: int
    low: int
    high: int
    power: float  # summed over bins
    firm: bool = False  # else it may yet prove to be a piece of something larger
    ghost: bool = False  # a by-product of another transmission

    @property
    def guarded(self) -> Box:
        return Box(
            self.start - GUARD_FRAMES,
            self.stop + GUARD_FRAMES,
            self.low - GUARD_BINS,
            self.high + GUARD_BINS,
        )

    def reaches(self, box: Box) -> bool:
        """Whether the guarded claim overlaps the box. Asked so often that it builds nothing."""
        return (
            self.stop + GUARD_FRAMES > box.start
            and self.start - GUARD_FRAMES < box.stop
            and self.low - GUARD_BINS < box.high
            and self.high + GUARD_BINS > box.low
        )

    def hides(self, power: np.ndarray) -> np.ndarray:
        """Whether a signal of this power can't be told from it. A far stronger one is no ghost."""
        return power < (CLEAR_OF_GHOST * self.power if self.ghost else np.inf)

    def skirt(self, grid: Grid) -> Floats:
        """The most power that it is expected to spill into each bin."""
        shape = _skirt_shape(grid.bins, grid.bin_hz, self.high - self.low)
        middle = (self.low + self.high) // 2
        return shape[grid.bins - middle : 2 * grid.bins - middle] * np.float32(self.power)


@lru_cache(maxsize=256)
def _skirt_shape(bins: int, bin_hz: float, claimed: int) -> Floats:
    """Twice round the band, for unit power in bin 0."""
    width, offsets = claimed * bin_hz, np.abs(np.fft.fftfreq(bins)) * bins * bin_hz
    distance = np.maximum(offsets - width / 4, width / 4 + bin_hz)
    reach = max(MIN_SKIRT_HZ, SKIRT_SHARE * width)
    return np.tile(reach * bin_hz / distance**2 + NOISE_SKIRT, 2).astype(np.float32)
