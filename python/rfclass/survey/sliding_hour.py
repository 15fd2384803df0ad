"""Find the 60 minutes, starting at any moment, that hold the most airtime."""

import numpy as np

from .spans import HOUR_S

DENSE_S, POOL_S = 2.0, 20.0  # pooling moves the ends of an hour by up to 0.6% of it


class SlidingHour:
    def __init__(self) -> None:
        self._recent = np.empty((0, 5))  # the last hour, as `_pooled` gives it
        self.airtime, self.count, self.first, self.last = -1.0, 0, 0.0, 0.0
        self.by_channel: np.ndarray = np.empty(0)

    def add(self, bursts: np.ndarray) -> None:
        """Rows of start, duration and channel, in the order of time."""
        known, rows = len(self._recent), np.concatenate([self._recent, _pooled(bursts)])
        starts, stops, airtimes, counts, channels = rows.T
        sums = np.concatenate([[0], np.cumsum(airtimes)])
        firsts = np.searchsorted(starts, stops[known:] - HOUR_S)
        totals = sums[known + 1 :] - sums[firsts]
        if totals[best := int(totals.argmax())] > self.airtime + 1e-6:
            last = known + best
            hour = slice(min(firsts[best], last), last + 1)
            self.airtime, self.count = float(airtimes[hour].sum()), int(counts[hour].sum())
            self.first, self.last = starts[hour.start], stops[last]
            self.by_channel = np.bincount(channels[hour].astype(int), airtimes[hour])
        self._recent = rows[np.searchsorted(starts, starts[-1] - HOUR_S) :].copy()


def _pooled(bursts: np.ndarray) -> np.ndarray:
    """Start, stop, airtime, count and channel. Dense traffic is pooled, to bound an hour's rows."""
    starts, durations, channels = bursts.T
    if len(bursts) <= 1 + (starts[-1] - starts[0]) / DENSE_S:
        return np.stack([starts, starts + durations, durations, np.ones(len(bursts)), channels], 1)
    cells = np.floor((starts - starts[0]) / POOL_S) * (channels.max() + 1) + channels
    _, first, cell_of, counts = np.unique(cells, True, True, True)
    stops = np.zeros(len(first))
    np.maximum.at(stops, cell_of, starts + durations)
    columns = starts[first], stops, np.bincount(cell_of, durations), counts, channels[first]
    return np.stack(columns, 1)[np.argsort(first)]
