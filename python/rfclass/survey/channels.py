"""Which transmissions share a channel, and how busy it is."""

from collections import Counter

import numpy as np

from .clusters import Clusters
from .listening import Listening
from .spans import HOUR_S, disjoint

NARROWEST_HZ = 4e3  # widths below the detector's resolution are all alike
DRIFT_HZ = 5e3  # of a cheap transmitter, and under half of the closest channel spacing, 12.5 kHz
WIDTH_OCTAVES = 3  # the measured width of keyed pulses varies this much with their strength
HOPS_WITHIN_HZ = {"sigfox": 192e3}  # each frame takes a random place in one channel
CLOCKS_AGREE_S, DURATIONS_AGREE = 0.1, 1.25


def channel_points(bursts: np.ndarray, hops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points (centre, width, hopping range) and cells for `Clusters`."""
    width = np.maximum(bursts["bandwidth"], NARROWEST_HZ)
    steps = np.round(4 * np.log2(width))
    cells = np.stack([bursts["frequency"] // (2 ** (steps / 4) / 8), steps, hops], 1)
    return np.stack([bursts["frequency"], width, hops], 1), cells


def channel_distance(one: np.ndarray, others: np.ndarray) -> np.ndarray:
    narrow, wide = np.minimum(one[1], others[:, 1]), np.maximum(one[1], others[:, 1])
    tolerance = np.maximum(np.maximum(narrow / 2, wide / 8), max(DRIFT_HZ, one[2]))
    apart = np.abs(others[:, 0] - one[0]) / tolerance
    distance = np.maximum(apart, np.log2(wide / narrow) / WIDTH_OCTAVES)
    return np.where(others[:, 2] == one[2], distance, np.inf)


def channels_of(
    bursts: np.ndarray, hops: np.ndarray, cut: np.ndarray, clusters: Clusters
) -> np.ndarray:
    """A cut packet may show only part of its band, so it joins a channel that holds its centre."""
    points, cells = channel_points(bursts, hops)
    if not cut.any():
        return clusters.assign(points, cells)
    channels = np.full(len(bursts), -1)
    channels[~cut] = clusters.assign(points[~cut], cells[~cut])
    pieces = np.flatnonzero(cut)
    centres, widths, _ = points[pieces].T
    nearest = np.full(len(pieces), np.inf)
    for number, leader in enumerate(clusters.leaders):
        distance = channel_distance(leader, points[pieces])
        within = (np.abs(centres - leader[0]) < leader[1] / 2 + DRIFT_HZ) & (widths < 2 * leader[1])
        nearer = within & (distance < nearest)
        nearest[nearer], channels[pieces[nearer]] = distance[nearer], number
    rest = channels < 0
    channels[rest] = clusters.assign(points[rest], cells[rest])
    return channels


def heard_once(bursts: np.ndarray, lanes: np.ndarray) -> np.ndarray:
    """A mask of one channel's bursts. Of what several sensors heard at once, it keeps one's."""
    longer = np.abs(np.diff(np.log(bursts["duration"] + 1e-3))) > np.log(DURATIONS_AGREE)
    moments = np.cumsum(np.concatenate([[0], (np.diff(bursts["start"]) > CLOCKS_AGREE_S) | longer]))
    votes = np.zeros((moments[-1] + 1, lanes.max() + 1))
    np.add.at(votes, (moments, lanes), 1 + 1e-6 * bursts["snr_db"])  # the most, then the clearest
    return lanes == votes.argmax(1)[moments]


class Channel:
    """Its first bursts fix where it is."""

    def __init__(self, first: np.ndarray, hops: bool, listening: Listening) -> None:
        self.frequency = float(np.median(first["frequency"]))
        self.bandwidth = float(np.median(first["bandwidth"]))
        if hops:
            lowest, highest = first["frequency"].min(), first["frequency"].max()
            self.frequency = float(lowest + highest) / 2
            self.bandwidth += float(highest - lowest)
        self.listened, self._hours = listening.at(self.frequency), listening.hours
        self.count, self.airtime, self.labels = 0, 0.0, Counter[int]()
        self._busy, self._busy_until = 0.0, -np.inf
        self._busy_by_hour = np.zeros(len(self._hours), np.float32)

    def add(self, bursts: np.ndarray) -> None:
        """Time in which several are on the air is busy once, and only if it was listened to."""
        self.count += len(bursts)
        self.airtime += float(bursts["duration"].sum())
        self.labels.update(counts_of(bursts["label"]))
        pieces = disjoint(bursts["start"], bursts["start"] + bursts["duration"], self._busy_until)
        self._busy_until = pieces[-1, 1]
        busy = np.concatenate([[0], np.cumsum(self.listened.between(*pieces.T))])
        self._busy += busy[-1]
        edges, so_far = pieces.ravel(), np.repeat(busy, 2)[1:-1]
        by_end, by_start = (np.interp(self._hours + end, edges, so_far) for end in (HOUR_S, 0))
        self._busy_by_hour += by_end - by_start

    @property
    def duty_cycle(self) -> float | None:
        return min(float(self._busy) / self.listened.total, 1) if self.listened.total else None

    def duty_cycle_by_hour(self) -> list[float | None]:
        listened = self.listened.between(self._hours, self._hours + HOUR_S)
        pairs = zip(self._busy_by_hour.tolist(), listened.tolist(), strict=True)
        return [round(min(busy / heard, 1), 7) if heard > 1e-3 else None for busy, heard in pairs]


def counts_of(values: np.ndarray) -> dict[int, int]:
    found, counts = np.unique(values, return_counts=True)
    return dict(zip(found.tolist(), counts.tolist(), strict=True))
