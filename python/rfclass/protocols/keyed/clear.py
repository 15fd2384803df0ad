"""The quick way to a sync word: read the chips from the frequency or the envelope."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ...detect.burst import Burst
from ...dsp.baseband import Baseband
from ...dsp.kernels import native
from ...protocol_row import Row
from .sync import EARLY_S, Sync

PASSBAND = 1.35  # of the box's width, which gives two samples for each hertz of it
FIRST_CYCLES = 200  # of that width, are read at first: 100 to 200 chips
LEAD_S = {"fsk": 4e-3, "ook": 0.1}  # of bare carrier or of pulses, before the preamble
LONGEST_PREAMBLE = 8200  # chips: the 1,000 octets that 802.15.4g allows
MOST_SLIP = 0.2  # chips, at each end of a pattern, between the rates that are tried
MOST_AGAINST = 6.0  # nats that the wrong chips of a near miss may weigh
OOK_HARMONICS = 3


def find_clear(burst: Burst, rows: Sequence[Row], start: float) -> tuple[Sync | None, list[Sync]]:
    """A sync word that is beyond doubt, or else each row's near miss, the likeliest first."""
    box = burst.box
    fastest_ook = max((row.rate for row in rows if not row.deviations), default=0.0)
    width = max(box.width, OOK_HARMONICS * fastest_ook)
    margin = max((row.margin for row in rows), default=0.0)
    start, end = min(start, start + EARLY_S - margin), box.stop + max(EARLY_S, margin)
    end = min(end, burst.air.stop)
    span = max(box.start - start, 0) + FIRST_CYCLES / width
    signal: Baseband | None = None
    nearest: dict[Row, Sync] = {}
    while rows:
        stop = min(start + span, end)
        more = burst.air.channel(box.centre, PASSBAND * width, start=start, stop=stop)
        searched = len(signal.samples) if signal else 0
        signal = _joined(signal, more) if signal else more
        patterns = [_pattern(row) for row in rows]
        matches = native.find_syncs(patterns, signal.samples, signal.rate, searched)
        if matches[-1].clear:
            return _sync(rows[len(matches) - 1], matches[-1], signal, 1.0), []
        for row, match in zip(rows, matches, strict=True):
            least = nearest[row].confidence if row in nearest else 0
            if match.likeness > least and match.against < MOST_AGAINST:
                nearest[row] = _sync(row, match, signal, match.likeness)
        if stop >= end:
            break
        age = stop - box.start
        rows = [
            row
            for row, match in zip(rows, matches, strict=True)
            if age < horizon(row) or (match.open and age * row.rate < LONGEST_PREAMBLE)
        ]
        start, span = signal.stop, max(age, span)
    return None, sorted(nearest.values(), key=lambda each: -each.confidence)


def horizon(row: Row) -> float:
    """Seconds into a burst by which its preamble, or else its sync word, has shown."""
    return LEAD_S[row.modulation] + row.seconds


def _joined(signal: Baseband, more: Baseband) -> Baseband:
    samples = np.concatenate([signal.samples, more.samples])
    return Baseband(samples, signal.rate, signal.centre, signal.start)


def _sync(row: Row, match: Any, signal: Baseband, confidence: float) -> Sync:
    time = signal.start + match.position / signal.rate
    return Sync(row, time, match.rate, signal.centre + match.centre, match.deviation, confidence)


@lru_cache(maxsize=1024)
def _pattern(row: Row) -> Any:
    step = 4 * MOST_SLIP / (row.least_preamble + len(row.syncs[0]))
    steps = math.ceil(row.tolerance / step - 0.5)
    groups = round(steps / 3)  # each side; the preamble's last chips show a step off the rate too
    rates = [
        [row.rate * (1 + step * k) for k in (middle, middle - 1, middle + 1) if abs(k) <= steps]
        for middle in range(-3 * groups, 3 * groups + 1, 3)
    ]
    tail, *words = ([2 * int(chip) - 1 for chip in chips] for chips in (row.tail, *row.words))
    return native.SyncPattern(tail, words, rates, *row.deviation_limits)
