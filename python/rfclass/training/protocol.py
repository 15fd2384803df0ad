"""The CVNN paper's split arithmetic.

Positions count a transmission's windows with carrier, so idle air and pauses take up none. Windows
that are n positions apart start at least n samples apart: a guard of one window's length, less
one, keeps two parts from sharing a sample, whatever pauses lie between.
"""

from dataclasses import dataclass

import numpy as np

from .windows import Indices, Windows

TRAIN_WINDOWS, TEST_WINDOWS = 1000, 200


@dataclass(frozen=True)
class Layout:
    """Where the partitions of one transmission lie. Each is `train`, `guard`, `test` windows."""

    starts: tuple[int, ...]
    train: int
    guard: int
    test: int
    middle_third: bool

    @property
    def span(self) -> int:
        return self.train + self.guard + self.test

    def positions(self) -> Indices:
        return np.add.outer(self.starts, np.arange(self.span)).ravel()

    def partitions(self, taken: Windows) -> list[Windows]:
        """Cut up the windows that were taken at `positions`."""
        return [taken[at : at + self.span] for at in range(0, len(taken), self.span)]

    def in_time_order(self, partition: Windows) -> tuple[Windows, Windows]:
        """Training and test windows that share no sample."""
        return partition[: self.train], partition[self.train + self.guard :]

    def shuffled(self, partition: Windows, random: np.random.Generator) -> tuple[Windows, Windows]:
        """The same 5:1 drawn at random, where test windows overlap training ones."""
        order = random.permutation(self.train + self.test)
        return partition[np.sort(order[: self.train])], partition[np.sort(order[self.train :])]


def pitch(window: int) -> int:
    """The positions that a whole partition takes, with the guard before the next one."""
    return TRAIN_WINDOWS + TEST_WINDOWS + 2 * (window - 1)


def lay_out(available: int, partitions: int, window: int, shortest: int | None = None) -> Layout:
    """Evenly spaced partitions in the middle third; if they don't fit, what fits in the whole.

    With the `shortest` of several transmissions, each gets as many partitions, of the same size.
    """
    shortest, guard = shortest or available, window - 1
    middle_third = shortest // 3 >= partitions * pitch(window)
    first, length = (available // 3, available // 3) if middle_third else (0, available)
    count = min(partitions, max(shortest // pitch(window), 1))
    starts = tuple(first + index * length // count for index in range(count))
    usable = min(shortest - guard, TRAIN_WINDOWS + TEST_WINDOWS)
    test = usable * TEST_WINDOWS // (TRAIN_WINDOWS + TEST_WINDOWS)
    if test < 1:
        return Layout(starts, min(shortest, TRAIN_WINDOWS), 0, 0, middle_third)
    return Layout(starts, usable - test, guard, test, middle_third)


def split_number(transmission: int, partition: int, partitions: int) -> int:
    """The paper's P(m - 1) + p. All three count from 1."""
    return partitions * (transmission - 1) + partition


def shortfall(layouts: list[Layout], partitions: int) -> list[str]:
    """Say where the captures were too short for the protocol."""
    short = [layout for layout in layouts if not layout.middle_third]
    if not short:
        return []
    fewest, most = (limit(len(layout.starts) for layout in short) for limit in (min, max))
    used = f"{fewest} to {most}" if fewest < most else str(most)
    notes = [
        f"In {len(short)} of {len(layouts)} recordings the middle third can't hold {partitions} "
        f"partitions, so they are spread over all of the carrier, with P = {used}."
    ]
    if tiny := sum(layout.test < TEST_WINDOWS for layout in short):
        notes.append(f"{tiny} of them give only one partition, of fewer than 1,200 windows.")
    return notes
