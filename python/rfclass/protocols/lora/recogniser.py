"""Name a burst that energy has shown."""

from functools import partial

import numpy as np

from ...detect.burst import Burst, Recognition
from ...detect.recogniser import Recogniser, Search
from ...dsp.baseband import Baseband
from .chirps import BANDWIDTHS, FACTORS, Mode
from .fit import Fit, identify, surroundings
from .interference import without_carriers, without_pulses
from .preamble import GATEWAY_FACTORS, PreambleScan
from .search import DEEP_BANDWIDTH, LoraSearch
from .slope import SLOPES, likely_mode
from .symbols import LEAST_SYMBOLS, is_image

SYMBOLS = 9  # that are fitted
SHORTEST_S = LEAST_SYMBOLS * Mode(FACTORS[0], BANDWIDTHS[-1]).period
WIDEST_BOX = 3.0  # in bandwidths: skirts, or a second packet, can widen it
NARROWEST_BOX = 0.65 * BANDWIDTHS[0]  # of more than a piece of one chirp
CLEAR_SNR = 2.0  # in its own band; below this the slope may not show without dechirping
CLEAR_SAMPLES, FAINT_SAMPLES = 1024, 8192  # that are tried for a slope
FOREIGN_POWER = 1.5  # over the burst's own: a carrier in its band may hide its slope
POWER_SPREAD = 12.0  # between a burst's power and that of its chirps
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
        return fit.recognition if fit else None

    def patience(self, burst: Burst) -> float:
        return (LEAST_SYMBOLS + 1) * Mode(FACTORS[-1], 125e3).period

    def search(self, sample_rate: float, deep: bool | None) -> Search:
        deep = sample_rate <= DEEP_RATE if deep is None else deep
        return LoraSearch(sample_rate, deep and sample_rate >= DEEP_BANDWIDTH)


def _newest(burst: Burst, seconds: float) -> tuple[float, float]:
    """The part that an earlier offer has not seen; of an ended burst, the middle."""
    box = burst.box
    stop = min(box.stop, box.stop - (box.duration - seconds) / 2) if burst.ended else box.stop
    return max(box.start, stop - seconds), stop


def _by_slope(burst: Burst, samples: int) -> Fit | None:
    box = burst.box
    start, stop = _newest(burst, samples / (1.5 * box.width))
    signal = burst.air.channel(box.centre, box.width, start=start, stop=stop)
    mode = likely_mode(signal, box.width)
    own = (burst.power + burst.noise * signal.rate) * len(signal.samples)
    if not mode and np.vdot(signal.samples, signal.samples).real > FOREIGN_POWER * own:
        mode = likely_mode(without_carriers(signal), box.width)
    if not mode:
        return None
    source = partial(surroundings, burst.air)
    for start, stop in _spans(burst, mode.period):
        fit = identify(source, mode, box.centre, start, stop)
        if not fit and box.duration > LEAST_SHOWN * mode.period:  # that may have been the delimiter
            fit = identify(source, mode.opposite, box.centre, start, stop)
        if _own(burst, fit):
            return fit
    return None


def _spans(burst: Burst, period: float) -> list[tuple[float, float]]:
    """Where to demodulate. Energy can show a slow chirp in pieces, each less than a symbol."""
    box, air, least = burst.box, burst.air, (LEAST_SYMBOLS + 0.3) * period
    if box.duration >= LEAST_SYMBOLS * period:
        return [_newest(burst, SYMBOLS * period)]
    spans = [(box.start, min(box.start + 2 * least, air.stop))]
    if burst.ended:
        spans.append((box.stop - least, box.stop))
    return [(a, b) for a, b in spans if b - max(a, air.start) >= LEAST_SYMBOLS * period]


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
        if fit := _own(burst, identify(source, each.mode, each.centre, *each.span)):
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
    if not fit or abs(fit.centre - burst.box.centre) > fit.mode.bandwidth:
        return None
    if not burst.power / POWER_SPREAD < fit.signal_power < burst.power * POWER_SPREAD:
        return None
    return None if is_image(burst.air, fit.symbols) else fit
