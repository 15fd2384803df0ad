"""How far a signal reaches in frequency, and how strong it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..dsp.arrays import gamma_quantile, local_mean, run_around
from .air import Air
from .grid import Patch, looks_in

DEPTH = 0.045  # its edges lie this far below the density that most of its power has
BULK, BULK_DEPTH, BULK_GAP = 0.7, 1e-3, 3
SIGMAS, LEAST_EXCESS = 3.0, 0.25
FIRST_REACH = 48  # bins
MOST_FRAMES = 768
NARROW_BINS = 8
HEADROOM = 1.5
FEW_LOOKS = 8  # with fewer frames, a signal's own spectrum has holes
VALLEY = 4.0
FADE = 0.05
OVERLAID = 3.0  # times its own power in a known band, and another signal is there too


class Neighbour(NamedTuple):
    """A signal that is known already. One that has not ended counts as going on."""

    patch: Patch
    power: float
    band: "Band | None"  # as it was last measured
    spurious: bool


@dataclass(frozen=True, slots=True)
class Band:
    low: int
    high: int
    power: float  # the mean square of its samples
    noise: float  # in each bin
    densities: np.ndarray  # what each bin holds, from the one below `low`
    peak: float  # the most of those
    carrier: float  # the share of the power that lies in its strongest line
    spill: float  # the power in the spare bins beside it, over its own
    faded: float  # the share of its bins that an echo or a spur leaves too weak to count

    @property
    def level(self) -> float:
        """Its mean density over the noise's."""
        return self.power / (self.noise * (self.high - self.low))


def spare_bins(bins: int) -> int:
    return bins // 2


def find_band(
    air: Air, patch: Patch, on: np.ndarray | None, gain: float, others: Sequence[Neighbour]
) -> Band | None:
    """Of the signal that is strongest in the patch, from those of its frames that are `on`."""
    reach = max(FIRST_REACH, 2 * patch.bins)
    while True:
        low, high = air.grid.clipped(patch.low - reach, patch.high + reach)
        spectrum = _Spectrum(air, patch.across(low, high), on, gain)
        edges = spectrum.edges(patch, others)
        if not edges:
            return None
        lowest, highest = spectrum.span
        if (lowest > low + 1 or not low) and (highest < high - 1 or high == air.grid.bins):
            return spectrum.band(*edges)
        reach *= 8


def measure_band(air: Air, patch: Patch, on: np.ndarray | None, gain: float) -> Band:
    """Of a signal whose edges are known."""
    wider = patch.across(*air.grid.clipped(patch.low - 1, patch.high + 1))
    return _Spectrum(air, wider, on, gain).band(patch.low, patch.high)


class _Spectrum:
    def __init__(self, air: Air, patch: Patch, on: np.ndarray | None, gain: float) -> None:
        step = patch.frames // MOST_FRAMES + 1
        power = air.spectrogram.power(patch)[::step]
        weights = np.ones(len(power), "f") if on is None else on[::step].astype("f")
        self._frames, self._low = max(float(weights.sum()), 1), patch.low
        self._noise = air.floor.noise[patch.low : patch.high] * gain
        self._spurs = air.floor.spurs[patch.low : patch.high] * max(gain / air.floor.gain, 1)
        self._excess = (weights / np.float32(self._frames)) @ power - self._noise - self._spurs
        self._with_others = self._excess

    def band(self, low: int, high: int) -> Band:
        excess = self._excess[max(low - self._low - 1, 0) : high - self._low + 1]
        noise = float(self._noise[low - self._low : high - self._low].mean())
        power, peak = max(float(excess.sum()), 1e-3 * noise), int(excess.argmax())
        line = float(excess[max(peak - 1, 0) : peak + 2].sum())
        spare = spare_bins(high - low)
        around = float(
            self._with_others[max(low - self._low - spare, 0) : high - self._low + spare].sum()
        )
        inside = slice(low - self._low, high - self._low)
        least = np.maximum(
            2 * FADE * power / (high - low) + noise, self._spurs[inside] / (high - low)
        )
        faded = float(np.clip(1 - self._excess[inside] / least, 0, 1).mean())
        return Band(
            low,
            high,
            power,
            noise,
            excess,
            float(excess[peak]),
            line / power,
            around / power - 1,
            faded,
        )

    def edges(self, patch: Patch, others: Sequence[Neighbour]) -> tuple[int, int] | None:
        excess, first = self._excess, self._low
        inside = slice(patch.low - first, patch.high - first)
        skipped = self._spurs > np.maximum(self._noise, 2 * excess)
        strongest = inside.start + int(excess[inside].argmax())
        self._with_others = excess.copy()
        walls = self._take_out(others, patch, strongest, excess, skipped)
        kept = np.flatnonzero(~skipped)
        noise = float(self._noise[strongest])
        levels, looks = excess[kept] / noise, looks_in(self._frames, 1)
        begin, end = kept.searchsorted((inside.start, inside.stop)).tolist()
        if begin == end or (level := float(levels[begin:end].mean())) <= 0:
            return None
        length = max(min(round(FEW_LOOKS / self._frames), (end - begin) // 4), 1)
        looks, gap = looks_in(self._frames, length), 1 + int(FEW_LOOKS / self._frames / length)
        while gamma_quantile(SIGMAS, looks) - 1 > level / 2 and 2 * length <= end - begin:
            length *= 2
            looks = looks_in(self._frames, length)
        levels = local_mean(levels, length) if length > 1 else levels
        peak = begin + int(levels[begin:end].argmax())
        if (top := float(levels[peak])) <= 0:
            return None
        _cut_off_neighbours(levels, peak, kept.searchsorted(walls).tolist())
        least = max(gamma_quantile(SIGMAS, looks) - 1, LEAST_EXCESS)
        least = least * np.maximum(self._noise[kept] / noise, 1)
        if not (
            run := run_around(levels > np.maximum(least, BULK_DEPTH * top), peak, gap + BULK_GAP)
        ):
            return None
        self.span = first + int(kept[run[0]]), first + int(kept[run[1] - 1]) + 1
        ranked = np.sort(levels[run[0] : run[1]])[::-1]
        totals = ranked.cumsum()
        bulk = float(ranked[(totals >= BULK * totals[-1]).argmax()])
        clear = levels > np.maximum(least, DEPTH * bulk)
        if not (
            run := run_around(
                clear,
                peak,
                max(gap, (len(ranked) if bulk < top / 10 else min(patch.bins, len(ranked))) // 8),
            )
        ):
            return None
        low, high = first + int(kept[run[0]]), first + int(kept[run[1] - 1]) + 1
        self.span = min(self.span[0], low), max(self.span[1], high)
        return low, high

    def _take_out(
        self,
        others: Sequence[Neighbour],
        patch: Patch,
        strongest: int,
        excess: np.ndarray,
        skipped: np.ndarray,
    ) -> list[int]:
        """Remove the signals that are known already. Returns the bins at which wide ones begin."""
        walls = []
        for other in others:
            where, share = other.patch, other.patch.shared_frames(patch) / patch.frames
            low, high = max(where.low - self._low, 0), where.high - self._low
            if share <= 0 or high <= 0 or low >= len(excess):
                continue
            overlaid = excess[low:high].sum() > OVERLAID * share * other.power
            density, inside = share * other.power / where.bins, low - 1 <= strongest <= high
            if overlaid or (density < DEPTH * excess[strongest] and not inside):
                excess[low:high] -= density
            elif 2 * where.bins < patch.bins and (inside or where.bins <= NARROW_BINS):
                covered = slice(max(low - 1, 0), high + 1)
                skipped[covered], excess[covered] = True, 0
            elif inside:
                _subtract(excess, self._low, other, min(2 * share, HEADROOM))
            else:
                wall = low if low > strongest else high - 1
                excess[slice(wall, None) if low > strongest else slice(high)] = 0
                walls.append(wall)
        return walls


def _subtract(excess: np.ndarray, first: int, other: Neighbour, factor: float) -> None:
    """Its own spectrum, from an excess that begins at bin `first`."""
    where, band = other.patch, other.band
    low, densities = where.low, np.full(where.bins, other.power / where.bins)
    if band:
        low, densities = max(band.low - 1, 0), band.densities * (other.power / band.power)
    covered = excess[max(low - first, 0) : max(low + len(densities) - first, 0)]
    covered[:] = np.maximum(covered - factor * densities[max(first - low, 0) :][: len(covered)], 0)


def _cut_off_neighbours(levels: np.ndarray, peak: int, walls: list[int]) -> None:
    """A band ends in the valley before a known or a much stronger signal, and not up its skirt."""
    top = float(levels[peak])
    others = np.flatnonzero(levels > VALLEY * top).tolist() + walls
    if (above := min((each for each in others if each > peak), default=None)) is not None:
        valley = peak + int(levels[peak:above].argmin())
        levels[valley if VALLEY * levels[valley] < top else above :] = 0
    if (below := max((each for each in others if each < peak), default=None)) is not None:
        valley = below + 1 + int(levels[below + 1 : peak + 1].argmin())
        levels[: (valley if VALLEY * levels[valley] < top else below) + 1] = 0
