"""Thresholds from rates of false alarms."""

import math
from functools import cache


@cache
def gamma_threshold(cells: int, chance: float) -> float:
    """What the sum of `cells` noise powers, each of mean 1, exceeds by this chance."""
    level = cells - math.log(chance)
    for _ in range(40):
        terms = sum(level**k / math.factorial(k) for k in range(cells))
        level = math.log(terms / chance)
    return level
