"""The sender's clock, from the times at which its keying changes."""

import numpy as np

from ...models.fingerprint import CLOCK
from ...signals.waveform import phasor

LEAST_EDGES, MOST_EDGES = 6, 200  # of one direction
CLASS_WIDTH = 1.15  # lengths this near each other stand for one symbol pattern
MOST_TICKS, LONGEST_PERIOD = 32, 8  # in the shortest period; in such periods
LEAST_TICK = 6  # in deviations of an edge's time
ODD_PERIODS, PERIOD_CLASSES = 0.05, 6
ON_GRID = 0.85  # the median miss, in deviations of a period; noise alone gives 0.5
MOST_TRIALS = 256


def crossings(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where they rise through zero and where they fall, between samples."""
    above = values > 0
    before = np.flatnonzero(above[1:] != above[:-1])
    times = before + values[before] / (values[before] - values[before + 1])
    first = int(above[0])
    return times[first::2], times[1 - first :: 2]


def shortest_class(lengths: np.ndarray) -> np.ndarray:
    """The first cluster of lengths that is more than a few glitches."""
    lengths = np.sort(lengths)
    ends = lengths.searchsorted(CLASS_WIDTH * lengths, "right")
    sizes = ends - np.arange(len(lengths))
    first = int(np.argmax(sizes >= 0.3 * sizes.max()))
    middle = lengths[(first + ends[first] - 1) // 2]
    return lengths[(lengths > middle / CLASS_WIDTH) & (lengths < middle * CLASS_WIDTH)]


def clock_of(rising: np.ndarray, falling: np.ndarray, rate: float) -> dict[str, float]:
    """The logarithm of the shortest period in seconds: as a mean, and to a few parts in a million.

    The second needs a counter to have made all the periods. Every edge then lies on a grid of
    ticks, whose step the whole length of the burst gives.
    """
    if min(len(rising), len(falling)) < LEAST_EDGES:
        return {}
    rising, falling = rising[:MOST_EDGES], falling[:MOST_EDGES]
    periods = np.concatenate((np.diff(rising), np.diff(falling)))
    short = shortest_class(periods)
    rough = short[len(short) // 2]
    jitter = 1.5 * np.sort(np.abs(short - rough))[len(short) // 2] + 0.02
    rough = short[np.abs(short - rough) < 3 * jitter].mean()
    ticks = _ticks_in(rough, periods[periods < LONGEST_PERIOD * rough], jitter, len(short))
    tick, _, miss = grid_of([rising, falling], rough / ticks, 2 * jitter / rough)
    exact = ticks * tick if miss < ON_GRID * jitter else np.nan
    return {"period": np.log(rough / rate), CLOCK: np.log(exact / rate)}


def _ticks_in(period: float, periods: np.ndarray, jitter: float, averaged: int) -> int:
    """The count that fits best, with a handicap for fine grids, which fit anything."""
    most = int(np.clip(period / (LEAST_TICK * jitter), 2, MOST_TICKS))
    ticks = period / np.arange(1, most + 1)[:, None]
    spreads = jitter * np.sqrt(1 + (periods / period) ** 2 / averaged)
    misses = (periods - ticks * np.rint(periods / ticks)) / spreads
    fits = np.log(ODD_PERIODS + np.exp(-np.minimum(misses**2 / 2, 30))).sum(axis=1)
    return 1 + int(np.argmax(fits + PERIOD_CLASSES * np.log(ticks[:, 0])))


def grid_of(edges: list[np.ndarray], step: float, reach: float) -> tuple[float, float, float]:
    """The step, within a share `reach`, of the lists' grid; a point of it; and the median miss.

    Each list has its own offset, as a slicer delays one direction. The point is the first list's.
    """
    times, owner = np.concatenate(edges), np.repeat(np.arange(len(edges)), [*map(len, edges)])
    members = (owner[:, None] == np.arange(len(edges))).astype(np.float32)
    middle, span = times.mean(), np.ptp(times)
    times = times - middle
    count = int(min(3 * reach * span / step + 1, MOST_TRIALS // 2))
    rates = 1 / step + np.arange(-count, count + 1) / (3 * span)
    sums = phasor(np.outer(rates, times)) @ members
    best = np.square(np.abs(sums)).sum(axis=1).argmax()
    rate, phases = rates[best], np.angle(sums[best]) / (2 * np.pi)
    for _ in range(2):
        misses = rate * times - phases[owner]
        misses -= np.rint(misses)
        miss = np.sort(np.abs(misses))[len(misses) // 2]
        kept = np.abs(misses) <= 5 * miss
        terms = np.column_stack((-times / span, members))[kept]
        change = np.linalg.solve(
            terms.T @ terms + 1e-9 * np.eye(terms.shape[1]), misses[kept] @ terms
        )
        rate, phases = rate + change[0] / span, phases + change[1:]
    return float(1 / rate), float(middle + phases[0] / rate), float(miss / rate)
