"""From a guess at a packet's mode and centre to the true ones.

Modes an octave apart in bandwidth share a slope, so the bandwidth is read from where the chirps
begin and end in frequency, and settled by which mode's symbols gather most power.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...detect.burst import Recognition
from ...dsp.arrays import moving_sum
from ...dsp.baseband import Baseband
from .chirps import FACTORS, Mode, Sync
from .interference import without_carriers
from .profile import CELLS, middle, profile_of, rough_middle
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
OUTSIDE = slice(CELLS // 2 + 2, 3 * CELLS // 4 + 1)  # cells from the centre
SOME_SPILL, MAX_SPILL = 0.03, 0.35  # a wider mode is tried; this one is wrong
MAX_HALF_SHARE, MAX_QUARTER_SHARE = 0.7, 0.75  # of the chirps' power, in a part of the channel
LEAST_STEADINESS = 0.64  # a wider packet is in the channel for half of the time
MANY_SYMBOLS, PRESENT, LEAST_PRESENT = 14, 1.35, 0.75  # the same for faint ones, by their count
GAP = 0.15  # of the mean level: as between two packets whose chirps happen to line up
CLOSE_ODDS = 1.25  # the true mode's are about 3 to 1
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
    def spill(self) -> float:
        """The chirps' level beyond an edge, as a share of that inside."""
        below, above = self.profile[CELLS::-1][OUTSIDE], self.profile[CELLS:][OUTSIDE]
        return float(max(below.mean(), above.mean()) / max(self._inside.mean(), 1e-9))

    @property
    def overflows(self) -> bool:
        return not self.symbols.faint and self.spill > MAX_SPILL

    @property
    def sure(self) -> bool:
        levels = np.sort(self._inside)
        # Clicks that recur can pass for chirps, but they lie on only a part of each.
        filled = levels[-CELLS // 4 :].sum() < MAX_QUARTER_SHARE * levels.sum()
        enough = len(self.rivals) >= LEAST_SYMBOLS and not self.overflows
        either = np.maximum(self.symbols.peaks, self.rivals[:, 0])
        steady = (
            self.symbols.faint
            or either.mean() > LEAST_STEADINESS * np.sort(either)[-1 - len(either) // 6]
        )
        if self.symbols.faint and len(either) >= MANY_SYMBOLS:
            steady = np.mean(either > PRESENT * chance_peak(self.rivals)) > LEAST_PRESENT
        return bool(enough and filled and steady and are_chirps(self.symbols, self.rivals))

    @property
    def stronger_half(self) -> float | None:
        """Its centre, if the rest may be empty, or another packet's."""
        sums = moving_sum(self._inside, CELLS // 2 + 1)
        gap = moving_sum(self._inside, CELLS // 8).min() < GAP * self._inside.sum() / 8
        if not (sums.max() > MAX_HALF_SHARE * self._inside.sum() or gap or self.symbols.faint):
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
    while mode.factor <= fit.mode.factor <= FACTORS[-1] and (
        fit.symbols.faint or fit.spill > SOME_SPILL
    ):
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
        profile = profile_of(around, symbols)
        move = rough_middle(profile) if symbols.faint else middle(profile)
        centre += move / CELLS * mode.bandwidth
        fit = Fit(symbols, rivals, np.roll(profile, -round(move)), centre)
        if abs(move) <= SETTLED * CELLS:
            break
    return fit
