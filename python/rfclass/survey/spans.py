"""Stretches of time."""

import numpy as np

HOUR_S = 3600.0


def disjoint(starts: np.ndarray, stops: np.ndarray, after: float = -np.inf) -> np.ndarray:
    """[n, 2]: each stretch, less what earlier ones and `after` cover. `starts` are sorted."""
    reach = np.maximum.accumulate(np.concatenate([[after], stops]))
    return np.stack([np.maximum(starts, reach[:-1]), reach[1:]], 1)


class Spans:
    """The union of some stretches."""

    def __init__(self, starts: np.ndarray, stops: np.ndarray) -> None:
        pieces = disjoint(starts, stops) if len(starts) else np.zeros((1, 2))
        sums = np.concatenate([[0], np.cumsum(pieces[:, 1] - pieces[:, 0])])
        self._edges, self._covered = pieces.ravel(), np.repeat(sums, 2)[1:-1]
        self.total = float(sums[-1])

    def between(self, start: np.ndarray | float, stop: np.ndarray | float) -> np.ndarray:
        """The seconds that it covers of each."""
        edges, covered = self._edges, self._covered
        return np.asarray(np.interp(stop, edges, covered) - np.interp(start, edges, covered))
