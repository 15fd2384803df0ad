"""Recognise FSK and OOK protocols by their rate, deviation, preamble and sync word."""

from collections.abc import Sequence

from ...detect.burst import Burst, Recognition
from ...detect.recogniser import Recogniser
from ...protocol_row import Row
from .clear import find_clear, horizon
from .preamble import can_fit
from .sync import EARLY_S, Sync
from .weak import find_weak

BOX_WIDTHS = (0.4, 3.0)  # of a row's own width, between which a burst's box may be
BOX_SLACK_HZ = 16e3
FAINT_LEVEL, FAINT_WIDTH = 20.0, 0.06  # so little over the noise, a box may be only the peak
NOISY_LEVEL = 60.0  # below which noise may spoil the quick reading
LEAST_EB_N0 = 0.25
LIKELY, NEAR_MISS = 0.68, 0.85  # likenesses that earn a thorough reading, with and without noise
MOST_HINTS = 2
AWAITED_CHIPS, MOST_PATIENCE_S = 1700, 0.05  # a preamble of 200 octets, and the sync word
USUAL_WITHIN = 0.15


class Keyed(Recogniser):
    def __init__(self, rows: Sequence[Row]) -> None:
        self.labels = tuple(dict.fromkeys(row.label for row in rows))
        self._rows = [
            (row, *(row.rate + 2 * each for each in row.deviation_limits)) for row in rows
        ]
        self._fitted = {row for row in rows if can_fit(row)}

    def recognise(self, burst: Burst) -> Recognition | None:
        box = burst.box
        level = burst.power / (burst.noise * box.width or 1e-37)
        rows = [row for row in self._plausible(burst) if row.seconds < box.duration + EARLY_S]
        sync, nearest = find_clear(burst, rows)
        if sync is None:
            sync = self._thoroughly(burst, level, nearest)
        return sync and _recognition(sync)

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

    def _thoroughly(self, burst: Burst, level: float, nearest: list[Sync]) -> Sync | None:
        noisy = level < NOISY_LEVEL
        hints = [
            each
            for each in nearest
            if each.confidence > (LIKELY if noisy else NEAR_MISS) and each.row in self._fitted
        ]
        hints = sorted(hints, key=lambda each: -each.confidence)[:MOST_HINTS]
        rows = []
        if noisy:
            narrowest = FAINT_WIDTH if level < FAINT_LEVEL else BOX_WIDTHS[0]
            rows = [
                row
                for row in self._plausible(burst, narrowest)
                if row in self._fitted and burst.power > LEAST_EB_N0 * burst.noise * row.rate
            ]
        return find_weak(burst, rows, hints)


def _recognition(sync: Sync) -> Recognition:
    row, edges = sync.row, None
    if row.deviations:
        usual = (each for each in row.deviations if abs(sync.deviation / each - 1) < USUAL_WITHIN)
        reach = next(usual, sync.deviation) + sync.rate / 2
        edges = sync.carrier - reach, sync.carrier + reach
    return Recognition(row.label, sync.confidence, row.modulation, sync.rate, edges, sync=sync)
