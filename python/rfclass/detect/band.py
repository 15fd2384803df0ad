"""The mean spectrum of a patch, and what it tells of a signal whose edges are known."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .air import Air
from .grid import Patch

MOST_FRAMES = 768
DYNAMIC_RANGE = 1e-12  # the noise that rounding leaves, where there is no other
SPUR_DOUBT = 4.0  # a bin counts half if its spur has a signal's power over this
FADE = 0.1  # of its mean density; a bin with less has faded


@dataclass(frozen=True, slots=True)
class Band:
    low: int
    high: int
    power: float  # the mean square of its samples
    noise: float  # in each bin
    densities: np.ndarray  # what each bin holds, from the one below `low`
    carrier: float  # the share of the power that lies in its strongest line
    spill: float  # the power in the spare bins beside it, over its own
    spurs: np.ndarray  # under its own bins

    @property
    def level(self) -> float:
        """Its mean density over the noise's."""
        return self.power / (self.noise * (self.high - self.low))

    @property
    def faded(self) -> float:
        """The share of its bins that an echo or a spur leaves too weak to count."""
        bins = len(self.spurs)
        shortfall = 1 - self.densities[min(self.low, 1) :][:bins] / (
            FADE * self.power / bins + self.noise
        )
        shortfall[SPUR_DOUBT * self.spurs > self.power] = 1
        return float(np.minimum(shortfall[shortfall > 0], 1).sum()) / bins


class Neighbour(NamedTuple):
    """A signal that is known already. One that has not ended counts as going on."""

    patch: Patch
    power: float
    band: Band | None  # as it was last measured
    spurious: bool


class Spectrum:
    """Over the frames of a patch that are `on`. Its arrays begin at the patch's lowest bin."""

    def __init__(self, air: Air, patch: Patch, on: np.ndarray | None, gain: float) -> None:
        step = patch.frames // MOST_FRAMES + 1
        power, floor = air.spectrogram.power(patch)[::step], air.floor
        weights = np.ones(len(power), "f") if on is None else on[::step].astype("f")
        self.frames, self.low = max(int(np.count_nonzero(weights)), 1), patch.low
        self.noise = floor.noise[patch.low : patch.high] * gain
        self.spurs = floor.spurs[patch.low : patch.high] * max(gain / floor.gain, 1)
        mean = (weights / self.frames) @ power
        self.noise += DYNAMIC_RANGE * float(mean.max())
        self.heard = mean - self.noise - self.spurs
        self.excess = self.heard.copy()  # known signals may be taken out of this

    def band(self, low: int, high: int) -> Band:
        first, stop, spare = low - self.low, high - self.low, spare_bins(high - low)
        densities = self.excess[max(first - 1, 0) : stop + 1]
        noise = float(self.noise[first:stop].sum()) / (high - low)
        power, peak = max(float(densities.sum()), 1e-3 * noise), int(densities.argmax())
        line = sum(densities[max(peak - 1, 0) : peak + 2].tolist())
        around = float(self.heard[max(first - spare, 0) : stop + spare].sum())
        spill, spurs = around / power - 1, self.spurs[first:stop]
        return Band(low, high, power, noise, densities, line / power, spill, spurs)


def measure_band(air: Air, patch: Patch, on: np.ndarray | None, gain: float) -> Band:
    wider = patch.across(*air.grid.clipped(patch.low - 1, patch.high + 1))
    return Spectrum(air, wider, on, gain).band(patch.low, patch.high)


def spare_bins(bins: int) -> int:
    return bins // 2
