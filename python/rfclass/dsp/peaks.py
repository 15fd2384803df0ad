"""Where a peak lies between points."""

import numpy as np


def peak_of(values: np.ndarray) -> float:
    """The top of the parabola through the largest value and its neighbours."""
    top = int(values.argmax())
    if top in (0, len(values) - 1):
        return float(top)
    before, at, after = values[top - 1 : top + 2]
    return top + float((before - after) / (2 * (before - 2 * at + after)))
