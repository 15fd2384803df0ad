"""What is known of one device, one technology or one kind of unknown signal."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from .channels import Channel, channel_distance, counts_of

RATE_TOLERANCE, DURATION_TOLERANCE = 0.1, 0.4  # as natural logarithms
REPEAT_S = 1.0  # a frame that follows sooner repeats the same message
MOST_INTERVALS = 2000
JITTER, REGULAR_SHARE = 0.1, 0.7  # of random intervals, 20% are that near a multiple of the period


def unknown_points(
    bursts: np.ndarray, channels: np.ndarray, modulations: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A kind of unknown is a channel, a modulation, and a symbol rate or else a duration."""
    has_rate = bursts["symbol_rate"] > 0
    timing = np.log(np.where(has_rate, bursts["symbol_rate"], bursts["duration"] + 1e-4))
    timing /= np.where(has_rate, RATE_TOLERANCE, DURATION_TOLERANCE)
    points = np.column_stack([channels, modulations, has_rate, timing])
    return points, np.round(points * [1, 1, 1, 1, 1, 4])


def unknown_distance(one: np.ndarray, others: np.ndarray) -> np.ndarray:
    distance = np.maximum(channel_distance(one, others), np.abs(others[:, 5] - one[5]))
    return np.where((others[:, 3] == one[3]) & (others[:, 4] == one[4]), distance, np.inf)


class Sender:
    def __init__(self, first: np.ndarray) -> None:
        self.first = self.last = float(first["start"][0])
        self.symbol_rate = float(np.median(first["symbol_rate"])) or None
        self.count, self.airtime, self.snr_sum = 0, 0.0, 0.0
        self.labels, self.channels = Counter[int](), Counter[int]()
        self._heard: dict[int, float] = defaultdict(float)
        self._intervals = np.empty(0)

    def add(
        self, bursts: np.ndarray, channels: np.ndarray, heard: np.ndarray, clocks: np.ndarray
    ) -> None:
        """`heard` is the airtime of each that lies within listening time."""
        self.count += len(bursts)
        self.airtime += float(bursts["duration"].sum())
        self.snr_sum += float(bursts["snr_db"].sum(dtype=float))
        self.labels.update(counts_of(bursts["label"]))
        self.channels.update(counts := counts_of(channels))
        sums = np.bincount(channels, heard)
        for channel in counts:
            self._heard[channel] += float(sums[channel])
        intervals = np.diff(bursts["start"])[np.diff(clocks) == 0]
        self._intervals = np.concatenate([self._intervals, intervals])[-MOST_INTERVALS:].copy()
        dated = bursts["start"][clocks == 0]
        self.last = float(dated[-1]) if len(dated) else self.last

    def duty_cycle(self, channels: Sequence[Channel]) -> float | None:
        """A sweep gives each channel its own listening time, so each has its own share."""
        listened = {channel: channels[channel].listened.total for channel in self._heard}
        shares = [self._heard[channel] / time for channel, time in listened.items() if time]
        return sum(shares) if shares else None

    def period(self) -> tuple[float | None, bool]:
        """The usual time between messages, and whether it is regular, missed messages apart."""
        intervals = self._intervals[self._intervals > 0]
        if (between := intervals[intervals > REPEAT_S]).size >= max(len(intervals) / 50, 1):
            intervals = between
        if not len(intervals):
            return None, False
        for guess in np.quantile(intervals, [0.5, 0.05], method="higher"):
            multiples = np.maximum(np.round(intervals / guess), 1)
            guess = np.median(intervals / multiples)
            fits = np.abs(intervals - multiples * guess) <= JITTER * guess
            if len(intervals) > 2 and fits.mean() >= REGULAR_SHARE:
                return float(guess), True
        return float(np.median(intervals)), False
