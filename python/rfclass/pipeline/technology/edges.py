"""Where a signal ends, in time or in frequency: a cumulative-sum test that walks outward."""

import math
from dataclasses import dataclass

import numpy as np

from ...dsp.arrays import noise_peak

SURENESS = 7.0  # a signal that is on is given up with a chance of about exp(-2 * this)
LEAST_LEVEL = 1e-3
HIT_SIGMAS = 5.0


@dataclass
class Walk:
    """Adds up how far each value is above `threshold`. The edge is where that sum was highest."""

    threshold: float
    patience: float  # the fall of the sum that ends the walk
    pulsed: bool = False  # any value above the threshold makes up for all the fall before it
    reach: int = 0  # values from the start of the walk to the edge
    walked: int = 0
    ended: bool = False
    _fall: float = 0.0

    @staticmethod
    def threshold_for(level: float, depth: float) -> float:
        """Where signal and noise are equally likely, unless `depth` of the level is more."""
        level = max(level, LEAST_LEVEL)
        return max((1 + level) * math.log1p(level) / level - 1, depth * level)

    @classmethod
    def along(cls, level: float, looks: float, depth: float, gap: float) -> "Walk":
        """For an excess of `level`, where each value is a mean of `looks` noise powers.

        The signal counts as on down to `depth` times its level, and may pause for `gap` values.
        """
        level, threshold = max(level, LEAST_LEVEL), cls.threshold_for(level, depth)
        variance = (1 + 2 * threshold) / looks
        return cls(threshold, gap * threshold + SURENESS * variance / (level - threshold))

    @classmethod
    def over_pulses(cls, level: float, looks: float, depth: float, gap: float) -> "Walk":
        """For pulses of `level`, with up to `gap` values from one to the next."""
        hit = max(noise_peak(HIT_SIGMAS, looks), depth * level)
        if hit > level:
            return cls.along(level, looks, depth, gap)
        return cls(hit, gap, pulsed=True)

    def step(self, values: np.ndarray, pause: float = 0) -> "Walk":
        """Walk on. Among these values the signal may pause for `pause` more than usual."""
        if self.ended or not len(values):
            return self
        if self.pulsed:
            gains = np.where(values > self.threshold, self.patience + 1.0, -1.0)
        else:
            gains = (values - np.float32(self.threshold)).astype(np.float64)
        sums = np.cumsum(gains) - self._fall
        falls = np.maximum.accumulate(np.maximum(sums, 0)) - sums
        lost = falls > self.patience + pause * self.threshold
        count = int(lost.argmax())
        self.ended = bool(lost[count])
        count = count + 1 if self.ended else len(values)
        best = int(np.argmax(sums[:count]))
        if sums[best] > 0:
            self.reach = self.walked + best + 1
        self.walked += count
        self._fall = float(falls[count - 1])
        return self
