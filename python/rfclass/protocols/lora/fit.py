"""From a guess at a packet's mode and centre to the true ones.

Modes an octave apart in bandwidth share a slope, so the bandwidth is read from where the chirps
begin and end in frequency, and settled by which mode's symbols gather most power.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...detect.burst import Recognition
from ...dsp.arrays import moving_sum, power_of
from ...dsp.baseband import Baseband
from ...dsp.fft import fft
from .chirps import FACTORS, Mode, Sync, dechirp, references
from .interference import without_carriers
from .symbols import (
    LEAST_SYMBOLS,
    Symbols,
    are_chirps,
    best_timed,
    chance_peak,
    chips_of,
    rival_peaks,
)

FIRST_LOOK, SECOND_LOOK = 1e-3, 1e-5  # the chances that noise gets a profile, and other modes
FIRST_MARGIN = 1.2  # over the opposite slope, which pulses fit as well
CELLS = 32  # of the profile, in one bandwidth
LINE_BINS = np.arange(-7, 8)
BESIDE = np.array([0, 3 / 8, -3 / 8])  # a chirp, then two that are not there, in bandwidths
OUTSIDE = slice(CELLS // 2 + 2, 3 * CELLS // 4 + 1)  # cells from the centre
SOME_SPILL, MAX_SPILL = 0.03, 0.35  # a wider mode is tried; this one is wrong
MAX_HALF_SHARE, MAX_QUARTER_SHARE = 0.7, 0.75  # of the chirps' power, in a part of the channel
LEAST_STEADINESS = 0.64  # a wider packet is in the channel for half of the time
MANY_SYMBOLS, PRESENT, LEAST_PRESENT = 14, 1.35, 0.75  # the same for faint ones, by their count
CLOSE_ODDS = 1.25  # the true mode's are about 3 to 1
CLEAR_SURPRISE = 20.0
PEAK_SHARE = 0.8  # of a packet's power, that its symbols' peaks hold at a rough timing
FADED_SYMBOLS = 0.25  # for which a notch in the channel may hide a chirp
MAX_MOVES, SETTLED = 3, 0.1  # of the centre; in bandwidths


class Source(Protocol):
    """A band to take channels from."""

    def __call__(self, centre: float, bandwidth: float, start: float, stop: float) -> Baseband: ...


def surroundings(
    air: Baseband, centre: float, bandwidth: float, start: float, stop: float
) -> Baseband:
    """A channel and half as much again on each side, at two samples a chip."""
    band = air.channel(centre, 1.5 * bandwidth, 2 * bandwidth, start=start, stop=stop, skirt=0.33)
    return without_carriers(band)


@dataclass(frozen=True)
class Fit:
    symbols: Symbols
    rivals: np.ndarray
    profile: np.ndarray  # the chirps' power by frequency, over twice the bandwidth
    centre: float  # that of the profile's middle

    @property
    def mode(self) -> Mode:
        return self.symbols.mode

    @property
    def power(self) -> float:
        """What the symbols gather, beyond what the opposite slope gathers by chance."""
        return float(self.symbols.peaks.mean()) - chance_peak(self.rivals)

    @property
    def faint(self) -> bool:
        """Its profile is too noisy to rule another bandwidth in or out."""
        return bool(self.symbols.surprises.mean() < CLEAR_SURPRISE)

    @property
    def spill(self) -> float:
        """The chirps' level beyond an edge, as a share of that inside."""
        below, above = self.profile[CELLS::-1][OUTSIDE], self.profile[CELLS:][OUTSIDE]
        return float(max(below.mean(), above.mean()) / max(self._inside.mean(), 1e-9))

    @property
    def overflows(self) -> bool:
        return not self.faint and self.spill > MAX_SPILL

    @property
    def sure(self) -> bool:
        levels = np.sort(self._inside)
        # Clicks that recur can pass for chirps, but they lie on only a part of each.
        filled = levels[-CELLS // 4 :].sum() < MAX_QUARTER_SHARE * levels.sum()
        enough = len(self.rivals) >= LEAST_SYMBOLS and not self.overflows
        either = np.maximum(self.symbols.peaks, self.rivals[:, 0])
        steady = (
            self.faint or either.mean() > LEAST_STEADINESS * np.sort(either)[-1 - len(either) // 6]
        )
        if self.faint and len(either) >= MANY_SYMBOLS:
            steady = np.mean(either > PRESENT * chance_peak(self.rivals)) > LEAST_PRESENT
        return bool(enough and filled and steady and are_chirps(self.symbols, self.rivals))

    @property
    def stronger_half(self) -> float | None:
        """Its centre, if it holds so much that the rest may be empty."""
        sums = moving_sum(self._inside, CELLS // 2 + 1)
        if sums.max() < MAX_HALF_SHARE * self._inside.sum() and not self.faint:
            return None
        return self.centre + (int(sums.argmax()) / CELLS - 1 / 4) * self.mode.bandwidth

    @property
    def edges(self) -> tuple[float, float]:
        return self.centre - self.mode.bandwidth / 2, self.centre + self.mode.bandwidth / 2

    @property
    def signal_power(self) -> float:
        noise = np.median(self.symbols.totals - self.symbols.peaks) * 3 / self.mode.chips
        return max(float(np.median(self.symbols.peaks) - noise), 0.0) / PEAK_SHARE

    @property
    def recognition(self) -> Recognition:
        mode = self.mode
        confidence = 0.9 + float(np.mean(self.symbols.surprises > 3)) / 10
        sync = Sync(mode, self.centre)
        pause = FADED_SYMBOLS * mode.period
        return Recognition(
            mode.label, confidence, "css", 1 / mode.period, self.edges, pause=pause, sync=sync
        )

    @property
    def _inside(self) -> np.ndarray:
        return self.profile[CELLS // 2 : 3 * CELLS // 2 + 1]


def best_fit(
    source: Source,
    mode: Mode,
    centre: float,
    start: float,
    stop: float,
    plausible: Callable[[Symbols], bool] = bool,
) -> Fit | None:
    """`mode` has the packet's slope, and `centre` lies in its channel. None if there is doubt.

    A wider mode than `mode` has fewer symbols in the time given, and needs another look.
    """

    def narrower(fit: Fit) -> Fit | None:
        half = fit.stronger_half if fit.mode.factor >= FACTORS[0] else None
        return None if half is None else _fit(source, fit.mode.widened(-1), half, start, stop)

    fit = _fit(source, mode, centre, start, stop)
    if not (fit and fit.symbols.beat_noise(SECOND_LOOK) and plausible(fit.symbols)):
        return None
    while (other := narrower(fit)) and _odds(other, fit) > 1 / CLOSE_ODDS:
        if _odds(other, fit) < CLOSE_ODDS:
            return None
        fit = other
    while mode.factor <= fit.mode.factor <= FACTORS[-1] and (fit.faint or fit.spill > SOME_SPILL):
        if not (wider := _fit(source, fit.mode.widened(1), fit.centre, start, stop)):
            break
        if not fit.overflows:
            # A wider channel can gain by taking in a stronger neighbour, which fills half of it.
            if _odds(wider, fit) < 1 / CLOSE_ODDS or _odds(narrower(wider), wider) > 1:
                break
            if _odds(wider, fit) < CLOSE_ODDS:
                return None
        fit = wider
    return fit if fit.mode.known else None


def _odds(fit: Fit | None, other: Fit) -> float:
    """How much better it is. Near the noise, power alone is too rough a measure."""
    if not fit:
        return 0.0
    return fit.power / other.power * fit.symbols.surprises.sum() / other.symbols.surprises.sum()


def _fit(source: Source, mode: Mode, centre: float, start: float, stop: float) -> Fit | None:
    """Demodulate, and move to where the chirps lie, until the centre stays."""
    for _ in range(MAX_MOVES):
        around = source(centre, mode.bandwidth, start, stop)
        chips = chips_of(around, mode, centre, start, stop)
        symbols = best_timed(chips, mode)
        if not symbols or not symbols.beat_noise(FIRST_LOOK):
            return None
        rivals = rival_peaks(chips, symbols)
        if symbols.peaks.mean() <= FIRST_MARGIN * chance_peak(rivals):
            return None
        profile = _profile(around, symbols)
        move = _middle(profile)
        if symbols.surprises.mean() >= CLEAR_SURPRISE:
            move = _between_edges(profile, round(move))
        centre += move / CELLS * mode.bandwidth
        if abs(move) <= SETTLED * CELLS:
            break
    return Fit(symbols, rivals, np.roll(profile, -round(move)), centre)


def _profile(around: Baseband, symbols: Symbols) -> np.ndarray:
    """Follow each symbol's chirp past both edges, and average its power at each frequency."""
    mode, count = symbols.mode, len(symbols.bins)
    chips, sign = mode.chips, -1 if mode.inverted else 1
    undoing = references((mode.slope / around.rate**2,), 2 * chips)
    samples = np.append(around.samples[around.index(symbols.start) :], np.zeros(2, np.complex64))
    spectra = dechirp(samples, undoing, count=count)[:, 0]
    # [symbol, line, part]: the chirp before and after its wrap are a bandwidth apart.
    tones = np.rint(symbols.bins[:, None, None] + chips * (BESIDE[:, None] + [0, 1])).astype(int)
    rows = np.arange(count)[:, None, None, None]
    near = spectra[rows, (tones[..., None] - sign * LINE_BINS) % (2 * chips)]
    along = power_of(fft(near, CELLS)).reshape(count, len(BESIDE), 2 * CELLS)
    first = np.rint(tones[..., :1] * CELLS / chips).astype(int) + CELLS // 2
    cells = (np.arange(2 * CELLS) - first) % (2 * CELLS)
    line, *beside = np.take_along_axis(along, cells, 2).mean(0, np.float64)
    background = np.mean(beside, 0)
    level = line[CELLS // 2 : 3 * CELLS // 2].mean() + 1e-300
    return (line - background) / (level + background)


def _middle(profile: np.ndarray) -> float:
    """Of the channel that holds most, in cells from the profile's middle."""
    level = np.sort(profile)[-CELLS * 3 // 4]  # so that a faded edge counts as much as the other
    sums = moving_sum(np.minimum(profile, max(level, 0.2 * profile.max())), CELLS + 1)
    top = np.flatnonzero(sums >= sums.max() - 0.01 * abs(sums.max()))
    return float(top[0] + top[-1]) / 2 - CELLS // 2


def _between_edges(profile: np.ndarray, near: int) -> float:
    """The same, to a fraction of a cell. Each edge is measured against the level just inside it."""
    outwards = CELLS + near + np.outer([-1, 1], CELLS // 2 + np.arange(-6, 4))
    edges = profile.take(outwards, mode="wrap")
    levels = np.maximum(edges[:, :4].mean(1, keepdims=True), 1e-9)
    below, above = np.clip(edges[:, 4:] / levels, 0, 1).sum(1)
    return near + float(above - below) / 2
