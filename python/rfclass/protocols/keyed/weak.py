"""The thorough way to a sync word in noisy FSK: follow the carrier's phase through every chip.

The odds of the word against any other chips are a likelihood ratio. So of foreign frames with the
same rate, deviation and preamble, at most one in LEAST_ODDS passes, whatever the noise.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...detect.burst import Burst
from ...dsp.baseband import Baseband
from ...dsp.kernels import native
from ...protocol_row import LONG_SYNC, Row
from .clear import LONGEST_PREAMBLE
from .family import Family
from .preamble import STEPS, Preamble, fit_preamble
from .sync import EARLY_S, Sync

LEAST_ODDS = 40.0
LEAST_NATS = 14.0  # of preamble and word together, against random chips: one in a million
KEYED_CHIPS, KEYED_NATS = 64, 14.0
LEAD_NATS = 2.0  # over the word of any other label
LEAST_PREAMBLE_NATS = 1.0
# The clearer the chips, the likelier the word itself must be, as a near miss is no excuse.
EB_N0_DB, LEAST_POSTERIOR = (3.0, 9.0), (math.log(1e-3), math.log(0.3))
SHORT_POSTERIOR = math.log(0.8)  # of a short word, which a few wrong chips make of any other
LEAST_EB_N0, MOST_EB_N0 = 0.7, 10.0  # real signals fit the model no better than the latter
MOST_POWER = 10.0  # of the burst's own; more is a neighbour, on whose skirt the burst lies
CHANCE_NATS, RIVALS = 1.0, 2  # of a preamble's sidebands; only the best few fits are read on
FIT_CHIPS, READ_CHIPS, SPARE_CHIPS = 32, 128, 8
LOOSE_FIT_CHIPS, RATE_ERRORS = 24, (0.0, -0.008, 0.008)  # where the rate was only measured
START_WITHIN_S, SURE_SNR = (-1.5e-4, 2.5e-4), 3.0  # up to three times that, at a lower SNR
WIDTHS = (1.9, 5.3)  # of the channel, in chip rates
NOISE_BAND = 1.42  # of the channel's width
WANDER, WANDER_AN_INDEX = 0.07, 0.08  # radians a chip


def read_before(burst: Burst, family: Family, hint: Sync) -> Sync | None:
    """From the preamble before a doubtful sync word."""
    row = hint.row
    heard = int((hint.time - burst.box.start - EARLY_S / 2) * hint.rate) // row.period * row.period
    chips = min(max(heard, row.least_preamble), LOOSE_FIT_CHIPS if row.tolerance else FIT_CHIPS)
    for error in RATE_ERRORS if row.tolerance else (0.0,):
        rate = hint.rate * (1 + error)
        reader, start = (
            _Reader(burst, family, rate, chips),
            hint.time - (chips + row.period / 2) / rate,
        )
        if sync := reader.read(reader.fit(burst.air, start, start, KEYED_CHIPS + SPARE_CHIPS)):
            return sync
    return None


def read_from_start(burst: Burst, families: Sequence[Family]) -> Sync | None:
    readers = [_Reader(burst, family, family.rate, FIT_CHIPS) for family in families]
    doubt = min(max(SURE_SNR / burst.snr, 1), 3)
    first, last = (burst.box.start + doubt * each for each in START_WITHIN_S)
    width = max(reader.width for reader in readers)
    stop = max(reader.stop(last, READ_CHIPS) for reader in readers)
    near = burst.air.channel(burst.box.centre, width, start=first, stop=stop)
    fits = [(fit, each) for each in readers if (fit := each.fit(near, first, last, READ_CHIPS))]
    fits.sort(key=lambda pair: -pair[0].merit)
    return next(filter(None, (reader.read(fit) for fit, reader in fits[:RIVALS])), None)


@dataclass(frozen=True)
class _Stretch:
    signal: Baseband
    preamble: Preamble
    eb_n0: float
    merit: float  # the power in the preamble's sidebands, less what chance gives

    @property
    def origin(self) -> float:
        return self.signal.start + self.preamble.first / self.signal.rate

    def odds(self, family: Family, index: float, first: int = 0, stop: int = 1 << 16) -> Any:
        """Of the chips from `first` to `stop`."""
        preamble, wander = self.preamble, WANDER + WANDER_AN_INDEX * index
        samples = self.signal.samples[preamble.first :][first * STEPS : stop * STEPS]
        gain = 2 * self.eb_n0 / (STEPS * preamble.amplitude)
        return native.sync_odds(
            family.framing, samples, STEPS, preamble.offset, index, gain, wander
        )

    def keyed_nats(self, family: Family, index: float, first: int) -> float:
        """For FSK from a chip on, against a bare carrier or noise.

        A faint carrier passes for 0101, and the noise after its end for any word.
        """
        heard = (len(self.signal.samples) - self.preamble.first) // STEPS
        stop = min(first + KEYED_CHIPS, heard)
        keyed, bare = (self.odds(family, each, first, stop).signal for each in (index, 0.0))
        return float(keyed - max(bare, (stop - first) * self.eb_n0))


class _Reader:
    """Reads one burst as one family's protocols."""

    def __init__(self, burst: Burst, family: Family, rate: float, chips: int) -> None:
        self._burst, self._family, self._rate = burst, family, rate
        self.chips = chips  # to which the preamble is fitted
        self.width = min(max(burst.box.width, WIDTHS[0] * rate), WIDTHS[1] * rate)

    def stop(self, last: float, chips: int) -> float:
        return min(last + (self.chips + chips) / self._rate, self._burst.box.stop + EARLY_S)

    def fit(self, air: Baseband, first: float, last: float, chips: int) -> _Stretch | None:
        """A preamble that begins between two times, and `chips` more."""
        stop, centre = self.stop(last, chips), self._burst.box.centre
        signal = air.channel(centre, self.width, STEPS * self._rate, start=first, stop=stop)
        room = len(signal.samples) - (self.chips + 2 * SPARE_CHIPS) * STEPS
        latest = min(round((last - first) * signal.rate), room)
        if latest < 0:
            return None
        starts = range(0, latest + 1, STEPS * FIT_CHIPS // 2)
        preamble = fit_preamble(signal.samples, self._family.rhythm, self.chips, starts)
        power, band = preamble.amplitude**2, min(NOISE_BAND * self.width, self._burst.air.rate)
        noise = max(preamble.residue, 1e-3 * power, 1e-37) * self._rate / band  # in a chip
        merit = preamble.sidebands - CHANCE_NATS * noise / self.chips
        heard = LEAST_EB_N0 * noise < power < MOST_POWER * self._burst.power and merit > 0
        return _Stretch(signal, preamble, min(power / noise, MOST_EB_N0), merit) if heard else None

    def read(self, stretch: _Stretch | None) -> Sync | None:
        """To the end of the preamble, however far that is."""
        rate, word = self._rate, self._family.longest_word
        while stretch:
            odds, index = self._weigh(stretch)
            if odds is None:
                break
            if sync := self._named(stretch, odds, index):
                return sync
            end = stretch.origin + odds.preamble_end / rate
            onward = end - (self.chips + word) / rate
            runs_on = (stretch.signal.stop - end) * rate < word + FIT_CHIPS
            too_long = (end - self._burst.box.start) * rate > LONGEST_PREAMBLE
            if not runs_on or too_long or onward < stretch.origin + SPARE_CHIPS / rate:
                break
            stretch = self.fit(self._burst.air, onward, onward, READ_CHIPS)
        return None

    def _weigh(self, stretch: _Stretch) -> tuple[Any, float]:
        """The odds under the modulation index that explains the samples best, and that index."""
        best, most = (None, 0.0), -math.inf
        for index, prior in self._family.indices(stretch.preamble.index).items():
            odds = stretch.odds(self._family, index)
            if odds.preamble < LEAST_PREAMBLE_NATS and best[0] is None:
                break
            if (nats := odds.signal + odds.preamble + prior) > most:
                best, most = (odds, index), nats
        return best

    def _named(self, stretch: _Stretch, odds: Any, index: float) -> Sync | None:
        rate, signal = self._rate, stretch.signal
        carrier, deviation = signal.centre + stretch.preamble.offset * signal.rate, index * rate / 2
        readings = [
            (word.nats + prior, word, row)
            for word, (row, _, prior) in zip(odds.words, self._family.variants, strict=True)
        ]
        for nats, word, row in readings:
            rival = max((its for its, _, other in readings if other.label != row.label), default=0)
            time = stretch.origin + word.start / rate
            lead = time - self._burst.box.start + EARLY_S / 2
            if (
                nats > max(math.log(LEAST_ODDS), LEAST_NATS - odds.preamble, rival + LEAD_NATS)
                and word.posterior > _least_posterior(row, stretch.eb_n0)
                and row.deviation_limits[0] <= deviation <= row.deviation_limits[1]
                and max(lead * rate, FIT_CHIPS) >= row.least_preamble
                and stretch.keyed_nats(self._family, index, word.start) + nats > KEYED_NATS
            ):
                return Sync(row, time, rate, carrier, deviation, 1 - math.exp(-nats))
        return None


def _least_posterior(row: Row, eb_n0: float) -> float:
    if len(row.syncs[0]) < LONG_SYNC:
        return SHORT_POSTERIOR
    return float(np.interp(10 * math.log10(eb_n0), EB_N0_DB, LEAST_POSTERIOR))
