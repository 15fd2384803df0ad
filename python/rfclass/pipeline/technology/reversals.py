"""The structure of a Sigfox uplink: phase reversals on a 100 baud clock, which no spur has."""

from dataclasses import dataclass

import numpy as np

from ...dsp.arrays import in_rows, mixed, moving_sum, power_of
from .baseband import Baseband

BAUD = 100.0
SPS = 10  # samples a symbol
FILTER_SAMPLES = 7  # less than a symbol, as reversals are smoothed
MIN_SYMBOLS = 18
MAX_ALTERNATION = 0.85
NOISE_EYE, MIN_EYE = 0.45, 0.68
MIN_MINORITY, MIN_NARROWNESS = 0.14, 0.55


@dataclass(frozen=True)
class Reversals:
    centre: float
    eye: float  # 1 if each symbol is exactly the last one or its opposite
    minority: float  # the share of the rarer of those two cases
    narrowness: float  # the share of the power that lies within the baud of the centre
    periodic: bool  # the bits are all 0101

    @property
    def clearness(self) -> float:
        if self.minority < MIN_MINORITY or self.narrowness < MIN_NARROWNESS:
            return 0.0
        return (self.eye - NOISE_EYE) / (MIN_EYE - NOISE_EYE)

    @property
    def sure(self) -> bool:
        return self.clearness > 1

    @property
    def edges(self) -> tuple[float, float]:
        return self.centre - BAUD, self.centre + BAUD


def find_reversals(baseband: Baseband) -> Reversals | None:
    """`baseband` has SPS samples a symbol, and the signal within a baud of its centre."""
    if len(baseband.samples) < (MIN_SYMBOLS + 2) * SPS or not baseband.samples.any():
        return None
    samples = baseband.normalised().samples
    rough = moving_sum(samples, 3)
    offset = float(np.angle(np.vdot(rough[:-2], rough[2:]))) / (4 * np.pi)
    samples = mixed(samples, -offset)
    symbols = moving_sum(samples, FILTER_SAMPLES)
    steps = in_rows(symbols[SPS:] * symbols[:-SPS].conj(), SPS)  # a column for each clock phase
    doubled = (steps**2).sum(0)
    along = (steps * np.exp(-0.5j * np.angle(doubled))).real
    eyes = np.abs(along).mean(0) ** 2 / np.maximum(power_of(steps).mean(0), 1e-12)
    clock = int(np.argmax(eyes * np.abs(doubled)))
    flips = along[:, clock] < 0
    reversed_share = float(flips.mean())
    narrowness = power_of(moving_sum(samples, 3)).mean() / 9 / power_of(samples).mean()
    return Reversals(
        baseband.centre + offset * baseband.rate,
        float(eyes[clock]),
        min(reversed_share, 1 - reversed_share),
        float(narrowness),
        bool(np.mean(flips[1:] != flips[:-1]) > MAX_ALTERNATION),
    )
