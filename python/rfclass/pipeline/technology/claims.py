"""The part of the air that a known transmission accounts for."""

from dataclasses import dataclass

import numpy as np

from .grid import Box, Grid

OPEN = 1 << 62  # the stop of what has not ended
GUARD_FRAMES, GUARD_BINS = 2, 2
# A sudden edge spreads power as 1 / offset^2. This much covers one edge in each row, and the
# sidelobes of keying.
MIN_SKIRT_HZ, SKIRT_SHARE = 400.0, 1 / 150
NOISE_SKIRT = 1e-6  # in every bin of the band, against the transmission's whole power


@dataclass(eq=False)
class Claim:
    start: int
    stop: int
    low: int
    high: int
    power: float  # summed over bins
    firm: bool = False  # else it may yet prove to be a piece of something larger

    @property
    def guarded(self) -> Box:
        return Box(
            self.start - GUARD_FRAMES,
            self.stop + GUARD_FRAMES,
            self.low - GUARD_BINS,
            self.high + GUARD_BINS,
        )

    def skirt(self, grid: Grid, bins: np.ndarray) -> np.ndarray:
        """The most power that it is expected to spill into each of these bins."""
        width = (self.high - self.low) * grid.bin_hz
        offset = grid.around((bins - (self.low + self.high - 1) / 2) * grid.bin_hz)
        distance = np.maximum(offset - width / 4, width / 4 + grid.bin_hz)
        reach = max(MIN_SKIRT_HZ, SKIRT_SHARE * width)
        return self.power * (reach * grid.bin_hz / distance**2 + NOISE_SKIRT)
