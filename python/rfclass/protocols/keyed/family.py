"""FSK protocols with one rate and one kind of preamble, which one reading tells apart."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...dsp.kernels import native
from ...protocol_row import Row, inverted
from .preamble import MOST_INDEX, Rhythm

PERIODS = (2, 4, 8)
SMOOTHINGS = (1.0, 1.14, 1.28, 1.44)  # by which a Gaussian filter may have narrowed a preamble
USUAL_NATS = 3.0  # in favour of a deviation that a row names
OTHER_PHASE = 0.1  # the share of senders whose 0101 ends with the other chip
SAME_INDEX = 0.04


@dataclass(frozen=True, eq=False)
class Family:
    rate: float
    rhythm: Rhythm
    rows: tuple[Row, ...]

    def indices(self, swing: float) -> dict[float, float]:
        """The modulation indices that suit a preamble's swing, each with nats in its favour."""
        usual = (2 * each / self.rate for row in self.rows for each in row.deviations)
        priors = {each: USUAL_NATS for each in usual if 0.6 * swing < each < 2 * swing}
        for index in (swing * smoothing for smoothing in SMOOTHINGS):
            allowed = self.rhythm.least_index <= index <= self.rhythm.most_index
            if allowed and all(abs(index - each) > SAME_INDEX for each in priors):
                priors[index] = 0.0
        return priors

    @cached_property
    def longest_word(self) -> int:
        return max(len(row.syncs[0]) for row in self.rows)

    @cached_property
    def variants(self) -> list[tuple[Row, tuple[str, ...], float]]:
        """Each row's own words, and those that stand for the other phase, with their log priors."""
        variants = []
        for row in self.rows:
            others = row.words[len(row.syncs) :]
            variants.append((row, row.syncs, math.log(1 - OTHER_PHASE) if others else 0.0))
            if others:
                variants.append((row, others, math.log(OTHER_PHASE)))
        return variants

    @cached_property
    def framing(self) -> Any:
        period = self.rhythm.period
        words = [
            [_words_after(last, row, words) for last in _rotations(period)]
            for row, words, _ in self.variants
        ]
        return native.Framing(list(map(int, period)), words)


def families_of(rows: Sequence[Row]) -> list[Family]:
    """Of the rows of narrow FSK whose preamble soon repeats, and is the same when inverted."""
    groups = defaultdict(list)
    for row in rows:
        period = row.preamble[-row.period :]
        repeats = row.period in PERIODS and row.least_preamble >= 3 * row.period
        narrow = 0 < 2 * row.deviation_limits[0] / row.rate < MOST_INDEX
        if repeats and narrow and inverted(period) in _rotations(period):
            groups[row.rate, min(_rotations(period))].append(row)
    families = []
    for (rate, period), members in groups.items():
        indices = [2 * each / rate for row in members for each in row.deviation_limits]
        families.append(Family(rate, Rhythm(period, min(indices), max(indices)), tuple(members)))
    return families


def _rotations(period: str) -> list[str]:
    return [period[phase:] + period[:phase] for phase in range(len(period))]


def _words_after(last: str, row: Row, words: tuple[str, ...]) -> list[list[int]]:
    """A word follows the row's last period, and an inverted word the inverse of that."""
    period = row.preamble[-row.period :]
    sent = {period: words, inverted(period): map(inverted, words)}.get(last, ())
    return [list(map(int, word)) for word in sent]
