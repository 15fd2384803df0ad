"""Recognise FSK and OOK protocols by their rate, deviation, preamble and sync word."""

from collections.abc import Sequence
from functools import partial

from ...detect.burst import Burst, Recognition
from ...detect.recogniser import Recogniser
from ...protocol_row import Row
from ..frames import first_frame
from .clear import find_clear, horizon
from .family import families_of
from .sync import EARLY_S, Sync
from .weak import read_before, read_from_start

BOX_WIDTHS = (0.4, 3.0)  # of a row's own width, between which a burst's box may be
BOX_SLACK_HZ = 16e3
NOISY_LEVEL = 15.0  # over the noise in its box, below which the quick reading may find nothing
FAINT_WIDTH = 0.06  # the box may then be only the peak of the spectrum
LEAST_EB_N0 = 0.4
MOST_HINTS = 2
CLOSE_WIDTH = 700e3  # wider frames are short, and may follow each other closely
AWAITED_CHIPS, MOST_PATIENCE_S = 1700, 0.05  # a preamble of 200 octets, and the sync word
USUAL_WITHIN = 0.15


class Keyed(Recogniser):
    def __init__(self, rows: Sequence[Row]) -> None:
        self.labels = tuple(dict.fromkeys(row.label for row in rows))
        self._rows = [
            (row, row.rate + 2 * row.deviation_limits[0], row.rate + 2 * row.deviation_limits[1])
            for row in rows
        ]
        self._family_of = {row: family for family in families_of(rows) for row in family.rows}

    def recognise(self, burst: Burst) -> Recognition | None:
        if burst.box.width > CLOSE_WIDTH:
            return first_frame(burst, partial(self._find, burst))
        found = self._find(burst, burst.box.start - EARLY_S)
        return found[0] if found else None

    def _find(self, burst: Burst, since: float) -> tuple[Recognition, float] | None:
        longest = 1.5 * burst.box.duration + EARLY_S
        rows = [row for row in self._plausible(burst) if row.seconds < longest + 2 * row.margin]
        sync, near_misses = find_clear(burst, rows, since)
        sync = sync or self._thoroughly(burst, near_misses)
        if sync is None or sync.time < since - sync.row.margin:
            return None
        return _recognition(sync, burst), sync.time

    def patience(self, burst: Burst) -> float:
        return max(
            (
                max(horizon(row), min(AWAITED_CHIPS / row.rate, MOST_PATIENCE_S))
                for row in self._plausible(burst)
            ),
            default=0.0,
        )

    def _plausible(self, burst: Burst, narrowest: float = BOX_WIDTHS[0]) -> list[Row]:
        """The box of OOK says nothing: it may be the carrier alone, or splatter."""
        width, sample_rate = burst.box.width, burst.air.rate
        return [
            row
            for row, least, most in self._rows
            if row.rate < sample_rate
            and (
                not row.deviations
                or narrowest * least <= width <= BOX_WIDTHS[1] * most + BOX_SLACK_HZ
            )
        ]

    def _thoroughly(self, burst: Burst, near_misses: list[Sync]) -> Sync | None:
        for hint in near_misses[:MOST_HINTS]:
            if hint.row in self._family_of and (
                sync := read_before(burst, self._family_of[hint.row], hint)
            ):
                return sync
        if burst.power > NOISY_LEVEL * burst.noise * burst.box.width:
            return None
        families = dict.fromkeys(
            self._family_of[row]
            for row in self._plausible(burst, FAINT_WIDTH)
            if row in self._family_of and burst.power > LEAST_EB_N0 * burst.noise * row.rate
        )
        return read_from_start(burst, list(families)) if families else None


def _recognition(sync: Sync, burst: Burst) -> Recognition:
    row, edges = sync.row, None
    if row.deviations:
        usual = (each for each in row.deviations if abs(sync.deviation / each - 1) < USUAL_WITHIN)
        reach = next(usual, sync.deviation) + sync.rate / 2
        edges = sync.carrier - reach, sync.carrier + reach
    start = None
    if burst.box.width > CLOSE_WIDTH and len(row.preamble) / sync.rate < EARLY_S:
        start = max(sync.time - len(row.preamble) / sync.rate, burst.air.start)
    return Recognition(
        row.label, sync.confidence, row.modulation, sync.rate, edges, start, sync=sync
    )
