"""Name a burst that energy has shown."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...detect.burst import Burst, Recognition
from ...detect.recogniser import Recogniser, Search
from ...dsp.baseband import Baseband
from .chirps import BANDWIDTHS, FACTORS, Mode
from .fit import Fit, best_fit, surroundings
from .follower import Follower
from .interference import without_carriers, without_pulses
from .preamble import GATEWAY_FACTORS, PreambleScan
from .search import LoraSearch
from .slope import SLOPES, likely_mode
from .symbols import LEAST_SYMBOLS, is_image

SYMBOLS = 9  # that are fitted; twice as many of the shortest, which tell less
SURE_S = 0.03
SHORTEST_S = LEAST_SYMBOLS * Mode(FACTORS[0], BANDWIDTHS[-1]).period
WIDEST_BOX = 3.0  # in bandwidths: skirts, or a second packet, can widen it
NARROWEST_BOX = 0.65 * BANDWIDTHS[0]  # of more than a piece of one chirp
CLEAR_SNR = 2.0  # in its own band; below this the slope may not show without dechirping
CLEAR_SAMPLES, FAINT_SAMPLES = 1024, 8192  # that are tried for a slope
FOREIGN_POWER = 1.2  # over the burst's own: a carrier or a neighbour may hide its slope
POWER_SPREAD = 12.0  # between a burst's power and that of its chirps
TIMED_SNR, FAINT_PAUSE = 1.3, 4  # in its channel; in symbols
SHORTEST_PACKET, FOLLOWED, END_DOUBT = 16, 400, 1.5  # symbols
END_MARGIN = 0.1  # of an ended burst, as energy can put its end late
FAINT_BOX = 0.3, 1.6  # in bandwidths
LEAST_SHOWN = 6  # symbols: the least that energy shows of a faint packet
LEAST_ENERGY = 5.0  # of one symbol, over the noise density; a receiver needs 23
PREAMBLE_REACH = 14  # symbols from a faint burst's start
MAX_CANDIDATES = 3
DEEP_RATE = 2.5e6  # up to which the deep search runs by default


class Lora(Recogniser):
    labels = tuple(f"lora_sf{factor}" for factor in FACTORS)

    def recognise(self, burst: Burst) -> Recognition | None:
        box = burst.box
        if box.duration < SHORTEST_S or box.width > WIDEST_BOX * BANDWIDTHS[-1]:
            return None
        if box.width < NARROWEST_BOX and box.duration * SLOPES[0] > 2 * box.width:
            return None  # the slowest chirp would have left it
        clear = burst.power > CLEAR_SNR * burst.noise * box.width
        fit = _by_slope(burst, CLEAR_SAMPLES if clear else FAINT_SAMPLES)
        if not fit and not clear:
            fit = _by_preamble(burst)
        if not fit:
            return None
        return fit.recognition if _shows_its_ends(burst, fit) else _timed(burst, fit)

    def patience(self, burst: Burst) -> float:
        return (LEAST_SYMBOLS + 1) * Mode(FACTORS[-1], 125e3).period

    def search(self, sample_rate: float, deep: bool | None) -> Search:
        deep = sample_rate <= DEEP_RATE if deep is None else deep
        return LoraSearch(sample_rate, deep)


def _shows_its_ends(burst: Burst, fit: Fit) -> bool:
    """Energy does not, below the noise or under another signal, or if it gave only a piece."""
    box = burst.box
    return (
        not _is_under_noise(burst, fit)
        and not _is_piece(burst, fit)
        and not any(box.meets(each) and each.width > box.width / 2 for each in burst.neighbours)
    )


def _is_under_noise(burst: Burst, fit: Fit) -> bool:
    return fit.signal_power < TIMED_SNR * burst.noise * fit.mode.bandwidth


def _is_piece(burst: Burst, fit: Fit) -> bool:
    return burst.ended and burst.box.duration < SHORTEST_PACKET * fit.mode.period


def _timed(burst: Burst, fit: Fit) -> Recognition:
    """With the ends that its symbols show, unless the burst's finer ones agree."""
    source, period = partial(surroundings, burst.air), fit.mode.period
    follower = Follower(fit, source, burst.air.start)
    follower.advance(source, min(burst.air.stop, burst.box.stop + FOLLOWED * period), False)
    box, ended = follower.sighting.box, follower.sighting.ended
    was_lost = _is_piece(burst, fit) and box.start < burst.box.start - END_DOUBT * period
    if not ended and (was_lost or _is_under_noise(burst, fit)):
        return replace(follower.sighting.recognition, sighting=follower.sighting)
    start = box.start if abs(box.start - burst.box.start) > END_DOUBT * period else None
    stop = box.stop if ended and abs(box.stop - burst.box.stop) > END_DOUBT * period else None
    return replace(fit.recognition, start=start, stop=stop, pause=FAINT_PAUSE * period)


def _newest(burst: Burst, seconds: float) -> tuple[float, float]:
    """The part that no earlier offer has seen. A packet's end is clear of its delimiter."""
    box = burst.box
    stop = box.stop - (END_MARGIN * max(box.duration - seconds, 0) if burst.ended else 0)
    return max(box.start, stop - seconds), stop


def _by_slope(burst: Burst, samples: int) -> Fit | None:
    box = burst.box
    start, stop = _newest(burst, samples / (1.5 * box.width))
    signal = burst.air.channel(box.centre, box.width, start=start, stop=stop)
    own = (burst.power + burst.noise * 1.5 * box.width) * len(signal.samples)
    if np.vdot(signal.samples, signal.samples).real > FOREIGN_POWER * own:
        sharp = burst.air.channel(
            box.centre, 0.85 * box.width, signal.rate, start=start, stop=stop, skirt=0.12
        )
        signal = without_carriers(sharp)
    mode = likely_mode(signal, box)
    return _by_symbols(burst, mode, box.centre) if mode else None


def _by_symbols(burst: Burst, mode: Mode, centre: float) -> Fit | None:
    source = partial(surroundings, burst.air)
    for span in _spans(burst, mode):
        fit = best_fit(source, mode, centre, *span)
        if not fit and burst.box.duration > LEAST_SHOWN * mode.period:
            fit = best_fit(source, mode.opposite, centre, *span)  # the slope of the delimiter?
        if fit and fit.mode.factor > mode.factor and len(fit.rivals) < _least_symbols(fit.mode):
            return _by_symbols(burst, fit.mode, fit.centre)
        if _own(burst, fit):
            return fit
    return None


def _symbols(mode: Mode) -> int:
    return SYMBOLS if mode.factor in GATEWAY_FACTORS else 2 * SYMBOLS


def _least_symbols(mode: Mode) -> int:
    """More are surer, and a wait for short ones costs little."""
    return min(max(int(SURE_S / mode.period), LEAST_SYMBOLS), _symbols(mode) - 1)


def _spans(burst: Burst, mode: Mode) -> list[tuple[float, float]]:
    """Where to demodulate. Energy can show a packet in pieces, even of less than a symbol."""
    box, air = burst.box, burst.air
    least, most = _least_symbols(mode) * mode.period, _symbols(mode) * mode.period
    if box.duration >= least:
        return [_newest(burst, most)]
    spans = [(box.start, min(box.start + most, air.stop))]
    if burst.ended:
        spans.append((max(box.stop - least - mode.period / 2, air.start), box.stop))
    return [(start, stop) for start, stop in spans if stop - start >= least]


def _by_preamble(burst: Burst) -> Fit | None:
    box, air, candidates = burst.box, burst.air, []
    for bandwidth in BANDWIDTHS:
        modes = [Mode(factor, bandwidth) for factor in GATEWAY_FACTORS]
        modes = [each for each in modes if _could_be(burst, each)]
        if (
            not modes
            or bandwidth > air.rate
            or not FAINT_BOX[0] < box.width / bandwidth < FAINT_BOX[1]
        ):
            continue
        reach = PREAMBLE_REACH * modes[-1].period
        band = surroundings(air, box.centre, bandwidth, box.start - reach, box.start + reach)
        band = without_pulses(band)
        for mode in modes:
            near = _around_start(band, box.start, mode)
            candidates += PreambleScan(mode, band.rate, near.start).advance(near)
    source = partial(surroundings, air)
    for each in sorted(candidates, key=lambda each: -each.strength)[:MAX_CANDIDATES]:
        fit = best_fit(source, each.mode, each.centre, *each.span)
        while fit and fit.mode.factor > each.mode.factor:
            each = each.widened(fit.mode, fit.centre)
            fit = best_fit(source, each.mode, each.centre, *each.span)
        if _own(burst, fit):
            return fit
    return None


def _could_be(burst: Burst, mode: Mode) -> bool:
    long_enough = burst.box.duration >= LEAST_SHOWN * mode.period
    return long_enough and burst.power * mode.period > LEAST_ENERGY * burst.noise


def _around_start(band: Baseband, start: float, mode: Mode) -> Baseband:
    reach = PREAMBLE_REACH * mode.period
    return band.between(start - reach, start + reach)


def _own(burst: Burst, fit: Fit | None) -> Fit | None:
    """Not if it is a neighbour's, or lies under the burst, or is the image of another packet."""
    if not fit or not fit.sure or abs(fit.centre - burst.box.centre) > fit.mode.bandwidth:
        return None
    if not burst.power / POWER_SPREAD < fit.signal_power < burst.power * POWER_SPREAD:
        return None
    return None if is_image(burst.air, fit.symbols) else fit
