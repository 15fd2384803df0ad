"""Where a signal ends, in time or in frequency: a cumulative-sum test that walks outward."""

import math
from dataclasses import dataclass

import numpy as np

SURENESS = 7.0  # a signal that is on is given up with a chance of about exp(-2 * this)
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

    @classmethod
    def along(cls, level: float, looks: float, depth: float, gap: float) -> "Walk":
        """For an excess of `level`, where each value is a mean of `looks` noise powers.

        The signal counts as on down to `depth` times its level, and may pause for `gap` values.
        """
        level = max(level, 1e-3)
        likeliest = (1 + level) * math.log1p(level) / level - 1
        threshold = max(likeliest, depth * level)
        variance = (1 + 2 * threshold) / looks
        return cls(threshold, gap * threshold + SURENESS * variance / (level - threshold))

    @classmethod
    def over_pulses(cls, level: float, looks: float, depth: float, gap: float) -> "Walk":
        """For pulses of `level`, with up to `gap` values from one to the next."""
        spread = HIT_SIGMAS / math.sqrt(looks)
        hit = max(spread + spread**2 / 3, depth * level)
        if hit > level:
            return cls.along(level, looks, depth, gap)
        return cls(hit, gap, pulsed=True)

    def step(self, values: np.ndarray) -> "Walk":
        if self.ended or not len(values):
            return self
        if self.pulsed:
            gains = np.where(values > self.threshold, self.patience + 1.0, -1.0)
        else:
            gains = (values - np.float32(self.threshold)).astype(np.float64)
        sums = np.cumsum(gains) - self._fall
        falls = np.maximum.accumulate(np.maximum(sums, 0)) - sums
        count = int(np.argmax(falls > self.patience))
        self.ended = bool(falls[count] > self.patience)
        count = count + 1 if self.ended else len(values)
        best = int(np.argmax(sums[:count]))
        if sums[best] > 0:
            self.reach = self.walked + best + 1
        self.walked += count
        self._fall = float(falls[count - 1])
        return self
