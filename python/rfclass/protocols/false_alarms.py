"""Thresholds from rates of false alarms."""

import math
from functools import lru_cache

import numpy as np


@lru_cache(maxsize=1024)
def gamma_threshold(cells: int, chance: float) -> float:
    """What the sum of `cells` noise powers, each of mean 1, exceeds by this chance."""
    counts = np.arange(cells)
    factorials = np.log(np.maximum(counts, 1)).cumsum()
    level = cells - math.log(chance)
    for _ in range(8):  # Newton's method, on the logarithm of the tail
        terms = counts * math.log(level) - factorials
        total = float(np.logaddexp.reduce(terms))
        level += (total - level - math.log(chance)) * math.exp(total - terms[-1])
    return level
