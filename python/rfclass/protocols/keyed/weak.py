"""The thorough way to a sync word in noisy FSK: follow the carrier's phase through every chip.

The odds of the word against any other chips are a likelihood ratio. So of foreign frames with the
same rate, deviation and preamble, at most one in LEAST_ODDS passes, whatever the noise.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ...detect.burst import Burst
from ...dsp.baseband import Baseband
from ...dsp.kernels import native
from ...protocol_row import Row, inverted
from .clear import LONGEST_PREAMBLE
from .preamble import STEPS, Preamble, fit_preamble
from .sync import Sync

LEAST_ODDS = 30.0
LEAST_NATS = 14.0  # of preamble and word together, against random chips: one in a million
LEAST_PREAMBLE_NATS = 0.25  # for each chip that must show; a clear one gives 0.69
# The clearer the chips, the likelier the word itself must be, as a near miss is no excuse.
EB_N0_DB, LEAST_POSTERIOR = (3.0, 9.0), (math.log(1e-3), math.log(0.3))
LEAST_EB_N0, MOST_EB_N0 = 0.5, 10.0  # real signals fit the model no better than the latter
FIT_CHIPS, READ_CHIPS, SPARE_CHIPS = 32, 224, 8
START_WITHIN_S = (-1e-4, 3e-4)
WIDTHS = (1.6, 5.3)  # of the channel, in chip rates
NOISE_BAND = 1.42  # of the channel's width
SMOOTHINGS = (1.0, 1.14, 1.28, 1.44)  # by which a Gaussian filter may have narrowed the preamble
USUAL_NATS = 3.0  # in favour of a deviation that the row names
WANDER, WANDER_AN_INDEX = 0.07, 0.08  # radians a chip


def find_weak(burst: Burst, rows: Sequence[Row], hints: Sequence[Sync]) -> Sync | None:
    """Look before each hint's sync word, then for each row's preamble at the burst's start."""
    for hint in hints:
        chips = min(hint.row.least_preamble, 2 * FIT_CHIPS)
        start = hint.time - (chips + hint.row.period / 2) / hint.rate
        reader = _Reader(burst, burst.air, hint.row, hint.rate, chips)
        if sync := reader.read(start, start, 2 * FIT_CHIPS):
            return sync
    if not rows:
        return None
    first, last = (burst.box.start + each for each in START_WITHIN_S)
    width = max(_width(burst, row.rate) for row in rows)
    stop = last + (2 * FIT_CHIPS + READ_CHIPS) / min(row.rate for row in rows)
    stop = min(stop, burst.box.stop + START_WITHIN_S[1])
    near = burst.air.channel(burst.box.centre, width, start=first, stop=stop)
    for row in rows:
        chips = min(max(row.least_preamble, FIT_CHIPS), 2 * FIT_CHIPS)
        if sync := _Reader(burst, near, row, row.rate, chips).read(first, last, READ_CHIPS):
            return sync
    return None


def _width(burst: Burst, rate: float) -> float:
    return min(max(burst.box.width, WIDTHS[0] * rate), WIDTHS[1] * rate)


class _Reader:
    def __init__(self, burst: Burst, air: Baseband, row: Row, rate: float, chips: int) -> None:
        self._burst, self._air, self._row, self._rate, self._chips = burst, air, row, rate, chips
        self._width = _width(burst, rate)

    def read(self, first: float, last: float, chips: int) -> Sync | None:
        """From a preamble that begins between two times, and onward while that lasts."""
        row, box = self._row, self._burst.box
        while (first - box.start) * self._rate < LONGEST_PREAMBLE:
            stop = min(last + (self._chips + chips) / self._rate, box.stop + START_WITHIN_S[1])
            signal = self._air.channel(
                box.centre, self._width, STEPS * self._rate, start=first, stop=stop
            )
            room = len(signal.samples) - (self._chips + row.period + SPARE_CHIPS) * STEPS
            latest = min(round((last - first) * signal.rate), room)
            if latest < 0:
                return None
            starts = range(0, latest + 1, STEPS * FIT_CHIPS // 2)
            preamble = fit_preamble(signal.samples, row, self._chips, starts)
            eb_n0 = self._eb_n0(preamble)
            if eb_n0 < LEAST_EB_N0:
                return None
            odds, index = self._weigh(signal, preamble, min(eb_n0, MOST_EB_N0))
            if odds is None or odds.preamble < LEAST_PREAMBLE_NATS * row.least_preamble:
                return None
            origin = signal.start + preamble.first / signal.rate
            if _passes(odds, eb_n0):
                carrier = signal.centre + preamble.offset * signal.rate
                time, confidence = origin + odds.sync_start / self._rate, 1 - math.exp(-odds.sync)
                return Sync(row, time, self._rate, carrier, index * self._rate / 2, confidence)
            end = origin + odds.preamble_end / self._rate
            onward = end - (self._chips + len(row.syncs[0])) / self._rate
            if (signal.stop - end) * self._rate > len(row.syncs[0]) + 2 * SPARE_CHIPS:
                return None
            if onward < first + SPARE_CHIPS / self._rate:
                return None
            self._air, first, last, chips = self._burst.air, onward, onward, READ_CHIPS
        return None

    def _eb_n0(self, preamble: Preamble) -> float:
        band = min(NOISE_BAND * self._width, self._burst.air.rate)
        power = preamble.amplitude**2
        return power / max(preamble.residue, 1e-3 * power, 1e-37) * band / self._rate

    def _weigh(self, signal: Baseband, preamble: Preamble, eb_n0: float) -> tuple[Any, float]:
        """The odds under the modulation index that explains the samples best, and that index."""
        row, samples = self._row, signal.samples[preamble.first :]
        low, high = (2 * deviation / self._rate for deviation in row.deviation_limits)
        fitted = [preamble.index * smoothing for smoothing in SMOOTHINGS]
        usual = [2 * deviation / self._rate for deviation in row.deviations]
        priors = {index: 0.0 for index in fitted if low <= index <= high}
        priors |= {each: USUAL_NATS for each in usual if 0.6 * fitted[0] < each < 1.4 * fitted[-1]}
        gain = 2 * eb_n0 / (STEPS * preamble.amplitude)
        best, most = (None, 0.0), -math.inf
        for index, prior in priors.items():
            wander = WANDER + WANDER_AN_INDEX * index
            odds = native.sync_odds(
                _words(row), samples, STEPS, preamble.offset, index, gain, wander
            )
            if (nats := odds.signal + odds.preamble + prior) > most:
                best, most = (odds, index), nats
        return best


def _passes(odds: Any, eb_n0: float) -> bool:
    return bool(
        odds.sync > math.log(LEAST_ODDS)
        and odds.sync + odds.preamble > LEAST_NATS
        and odds.posterior > np.interp(10 * math.log10(eb_n0), EB_N0_DB, LEAST_POSTERIOR)
    )


@lru_cache(maxsize=1024)
def _words(row: Row) -> Any:
    """A word follows a whole period, and an inverted word the inverse of one."""
    period = row.preamble[-row.period :]
    words = []
    for phase in range(row.period):
        last = period[phase:] + period[:phase]
        choices = {period: row.words, inverted(period): map(inverted, row.words)}.get(last, ())
        words.append([list(map(int, word)) for word in choices])
    return native.SyncWords(list(map(int, period)), words)
