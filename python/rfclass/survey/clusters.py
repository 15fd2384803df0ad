"""Leader clustering, which needs one pass and no memory of the points."""

from collections.abc import Callable, Iterator

import numpy as np

# From one point to each of many, in tolerances: up to 1, they belong together.
Distance = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Clusters:
    """The most crowded place that no cluster reaches founds the next one, which then stays put."""

    def __init__(self, distance: Distance) -> None:
        self._distance = distance
        self.leaders: list[np.ndarray] = []

    def assign(self, points: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """Each point's cluster. Points with the same whole numbers in `cells` are taken as one."""
        keys = np.zeros(len(cells), np.int64)
        for column in cells.T:
            keys = keys * 0x9E3779B97F4A7C1 + column.astype(np.int64)
        _, first, cell_of, crowds = np.unique(keys, True, True, True)
        spots = points[first]
        nearest, clusters = np.full(len(spots), np.inf), np.zeros(len(spots), int)

        def offer(cluster: int) -> None:
            distances = self._distance(self.leaders[cluster], spots)
            nearer = distances < nearest
            nearest[nearer], clusters[nearer] = distances[nearer], cluster

        for cluster in range(known := len(self.leaders)):
            offer(cluster)
        while (free := nearest > 1).any():
            seed = spots[(crowds * free).argmax()]
            near = free & (self._distance(seed, spots) <= 1)
            middle = np.median(np.repeat(spots[near], crowds[near], 0), 0)
            self.leaders.append(middle if self._distance(middle, seed[None]) <= 1 else seed)
            offer(len(self.leaders) - 1)
        # A new cluster may have lost all its points to later ones.
        kept = np.union1d(np.arange(known), clusters)
        self.leaders = [self.leaders[cluster] for cluster in kept]
        return np.searchsorted(kept, clusters)[cell_of]

    def match(self, point: np.ndarray) -> int | None:
        """The cluster that a point would join."""
        if not self.leaders:
            return None
        distances = self._distance(point, np.array(self.leaders))
        return int(distances.argmin()) if distances.min() <= 1 else None


def grouped(groups: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each value, with the indices that have it, in order."""
    small = groups.astype(np.int16)  # which numpy sorts by radix, many times faster
    order = np.argsort(small if np.array_equal(small, groups) else groups, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        if len(members):
            yield int(groups[members[0]]), members
