"""Recognise FSK and OOK protocols by their rate, deviation, preamble and sync word."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from ...detect.burst import Burst, Recognition
from ...detect.recogniser import Recogniser
from ...protocol_row import Row
from ..frames import first_frame, holds, is_faint
from .clear import find_clear, horizon
from .family import families_of
from .sync import EARLY_S, Sync
from .weak import read_before, read_from_start

BOX_WIDTHS = (0.4, 3.0)  # of a row's own width, between which a burst's box may be
BOX_SLACK_HZ = 16e3
OOK_WIDTH, OOK_SLACK_HZ = 20.0, 1e6
FAINT_WIDTH = 0.02  # of a row's own width: the box of a faint burst may be only its peak
FAINT_EARLY_S = 8e-4  # and may lack its beginning
LEAST_EB_N0 = 0.25
LINE_WIDTH, PREAMBLE_WIDTH, TONES_APART = 30e3, 150e3, 200e3
SHORT_S, FAINT_SHORT_S, SHORT_WIDTH = 4e-4, 1e-3, 1.1e6
MOST_HINTS, NEAR_MISS = 2, 0.78  # the likeness that only echoes, not noise, have lowered
CLOSE_WIDTH = 700e3  # wider frames are short, and may follow each other closely
AWAITED_CHIPS, MOST_PATIENCE_S = 1700, 0.05  # a preamble of 200 octets, and the sync word
OOK_PAUSE_S = 0.02  # so that the repeats of a message are one transmission
USUAL_WITHIN = 0.15


class Keyed(Recogniser):
    def __init__(self, rows: Sequence[Row]) -> None:
        self.labels = tuple(dict.fromkeys(row.label for row in rows))
        self._rows = [(row, *_widths(row)) for row in rows]
        self._family_of = {row: family for family in families_of(rows) for row in family.rows}

    def recognise(self, burst: Burst) -> Recognition | None:
        early = FAINT_EARLY_S if is_faint(burst) else EARLY_S
        for each in _with_wider_boxes(burst):
            if each.box.width > CLOSE_WIDTH:
                found = first_frame(each, partial(self._find, each))
            else:
                found, _ = self._find(each, each.box.start - early) or (None, None)
            if found and (each is burst or holds(found, burst.box.centre)):
                return found
        return None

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
        width, sample_rate = burst.box.width, burst.air.rate
        return [
            row
            for row, least, most in self._rows
            if max(least, row.rate) < sample_rate and narrowest * least <= width <= most
        ]

    def _thoroughly(self, burst: Burst, near_misses: list[Sync]) -> Sync | None:
        faint = is_faint(burst)
        for hint in near_misses[:MOST_HINTS]:
            family = self._family_of.get(hint.row)
            likely = faint or hint.confidence > NEAR_MISS
            if family and likely and (sync := read_before(burst, family, hint)):
                return sync
        if not faint:
            return None
        families = dict.fromkeys(
            self._family_of[row]
            for row in self._plausible(burst, FAINT_WIDTH)
            if row in self._family_of and burst.power > LEAST_EB_N0 * burst.noise * row.rate
        )
        return read_from_start(burst, list(families)) if families else None


def _widths(row: Row) -> tuple[float, float]:
    """Its own least width, and the most of its box. OOK may show as a line, or as splatter."""
    if not row.deviations:
        return 0.0, OOK_WIDTH * row.rate + OOK_SLACK_HZ
    least, most = (row.rate + 2 * deviation for deviation in row.deviation_limits)
    return least, BOX_WIDTHS[1] * most + BOX_SLACK_HZ


def _with_wider_boxes(burst: Burst) -> Iterator[Burst]:
    """A box may hold only one tone, a long preamble's carrier, or one peak of a short frame."""
    yield burst
    box = burst.box
    for other in burst.neighbours:
        if abs(other.start - box.start) < EARLY_S and -box.shared_band(other) < TONES_APART:
            lower, upper = min(box.lower, other.lower), max(box.upper, other.upper)
            yield replace(burst, box=replace(box, lower=lower, upper=upper), power=2 * burst.power)
            break
    widths = [PREAMBLE_WIDTH] if box.width < LINE_WIDTH and not is_faint(burst) else []
    if box.width < CLOSE_WIDTH and box.duration < (FAINT_SHORT_S if is_faint(burst) else SHORT_S):
        widths.append(SHORT_WIDTH)
    for width in (each for each in widths if each < burst.air.rate):
        wider = replace(box, lower=box.centre - width / 2, upper=box.centre + width / 2)
        yield replace(burst, box=wider, power=math.inf)


def _recognition(sync: Sync, burst: Burst) -> Recognition:
    row, edges = sync.row, None
    if row.deviations:
        usual = (each for each in row.deviations if abs(sync.deviation / each - 1) < USUAL_WITHIN)
        reach = next(usual, sync.deviation) + sync.rate / 2
        edges = sync.carrier - reach, sync.carrier + reach
    start = None
    if burst.box.width > CLOSE_WIDTH and len(row.preamble) / sync.rate < EARLY_S:
        start = max(sync.time - len(row.preamble) / sync.rate, burst.air.start)
    elif (heard := sync.time - row.least_preamble / sync.rate) < burst.box.start - row.margin:
        start = max(heard, burst.air.start)
    pause = 0.0 if row.deviations else OOK_PAUSE_S
    return Recognition(
        row.label, sync.confidence, row.modulation, sync.rate, edges, start, pause=pause, sync=sync
    )
