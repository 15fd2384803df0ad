"""The plain reference for lib/dsp/spectrum.cc and edges.cc."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from gnuradio.rfclass.detect.air import Air
from gnuradio.rfclass.detect.band import Neighbour
from gnuradio.rfclass.detect.grid import Patch, looks_in
from gnuradio.rfclass.dsp.arrays import gamma_quantile, local_mean, run_around

MOST_FRAMES = 768
DYNAMIC_RANGE = 1e-12  # the noise that rounding leaves, where there is no other
SPUR_DOUBT = 4.0  # a bin counts half if its spur has a signal's power over this
FADE = 0.1  # of its mean density; a bin with less has faded


@dataclass(frozen=True, slots=True)
class Band:
    low: int
    high: int
    power: float  # the mean square of its samples
    noise: float  # in each bin
    densities: np.ndarray  # what each bin holds, from the one below `low`
    carrier: float  # the share of the power that lies in its strongest line
    spill: float  # the power in the spare bins beside it, over its own
    spurs: np.ndarray  # under its own bins

    @property
    def level(self) -> float:
        """Its mean density over the noise's."""
        return self.power / (self.noise * (self.high - self.low))

    @property
    def faded(self) -> float:
        """The share of its bins that an echo or a spur leaves too weak to count."""
        bins = len(self.spurs)
        shortfall = 1 - self.densities[min(self.low, 1) :][:bins] / (
            FADE * self.power / bins + self.noise
        )
        shortfall[SPUR_DOUBT * self.spurs > self.power] = 1
        return float(np.minimum(shortfall[shortfall > 0], 1).sum()) / bins


class Spectrum:
    """Over the frames of a patch that are `on`. Its arrays begin at the patch's lowest bin."""

    def __init__(self, air: Air, patch: Patch, on: np.ndarray | None, gain: float) -> None:
        step = patch.frames // MOST_FRAMES + 1
        power, floor = air.spectrogram.power(patch)[::step], air.floor
        weights = np.ones(len(power), "f") if on is None else on[::step].astype("f")
        self.frames, self.low = max(int(np.count_nonzero(weights)), 1), patch.low
        self.noise = floor.noise[patch.low : patch.high] * gain
        self.spurs = floor.spurs[patch.low : patch.high] * max(gain / floor.gain, 1)
        mean = (weights / self.frames) @ power
        self.noise += DYNAMIC_RANGE * float(mean.max())
        self.heard = np.maximum(mean - self.spurs, 0) - self.noise
        self.excess = self.heard.copy()  # known signals may be taken out of this

    def band(self, low: int, high: int) -> Band:
        first, stop, spare = low - self.low, high - self.low, spare_bins(high - low)
        densities = self.excess[max(first - 1, 0) : stop + 1]
        noise = float(self.noise[first:stop].sum()) / (high - low)
        power, peak = max(float(densities.sum()), 1e-3 * noise), int(densities.argmax())
        line = sum(densities[max(peak - 1, 0) : peak + 2].tolist())
        around = float(self.heard[max(first - spare, 0) : stop + spare].sum())
        spill, spurs = around / power - 1, self.spurs[first:stop]
        return Band(low, high, power, noise, densities, line / power, spill, spurs)


def measure_band(air: Air, patch: Patch, on: np.ndarray | None, gain: float) -> Band:
    wider = patch.across(*air.grid.clipped(patch.low - 1, patch.high + 1))
    return Spectrum(air, wider, on, gain).band(patch.low, patch.high)


def spare_bins(bins: int) -> int:
    return bins // 2


# Its edges lie DEPTH below the density that the BULK of its power has. The peak would not do, as
# the carrier of fast pulses stands far above the rest of them.
DEPTH, BULK, BULK_DEPTH, BULK_GAP = 0.045, 0.7, 1e-3, 3
SIGMAS, LEAST_EXCESS = 3.0, 0.25
FIRST_REACH, NARROW_BINS = 48, 8
FEW_LOOKS = 8  # with fewer frames, a signal's own spectrum has holes
VALLEY, HEADROOM = 4.0, 1.5
OVERLAID = 3.0  # times its own power in a known band, and another signal is there too


class _Edges(NamedTuple):
    low: int
    high: int
    lowest: int  # of the bins that had a say
    highest: int


def find_band(
    air: Air, patch: Patch, on: np.ndarray | None, gain: float, others: Sequence[Neighbour]
) -> Band | None:
    """Of the signal that is strongest in the patch, from those of its frames that are `on`."""
    reach = max(FIRST_REACH, 2 * patch.bins)
    while True:
        low, high = air.grid.clipped(patch.low - reach, patch.high + reach)
        spectrum = Spectrum(air, patch.across(low, high), on, gain)
        if not (edges := _edges(spectrum, patch, others)):
            return None
        if (edges.lowest > low + 1 or not low) and (
            edges.highest < high - 1 or high == air.grid.bins
        ):
            return spectrum.band(edges.low, edges.high)
        reach *= 8


def _edges(spectrum: Spectrum, patch: Patch, others: Sequence[Neighbour]) -> _Edges | None:
    excess, first = spectrum.excess, spectrum.low
    inside = patch.low - first, patch.high - first
    skipped = spectrum.spurs > np.maximum(spectrum.noise, 2 * excess)
    strongest = inside[0] + int(excess[slice(*inside)].argmax())
    walls = _take_out(others, spectrum, patch, strongest, skipped)
    (kept,), noise = (~skipped).nonzero(), float(spectrum.noise[strongest])
    levels = excess[kept] / noise
    begin, end, *walls = kept.searchsorted((*inside, *walls)).tolist()
    if begin == end or (level := float(levels[begin:end].sum()) / (end - begin)) <= 0:
        return None
    length, gap, least = _smoothing(spectrum.frames, end - begin, level)
    levels = local_mean(levels, length)
    peak = begin + int(levels[begin:end].argmax())
    if (top := float(levels[peak])) <= 0:
        return None
    _cut_off_neighbours(levels, peak, walls)
    levels *= levels > least * np.maximum(spectrum.noise[kept] / noise, 1)
    if not (span := run_around(levels > BULK_DEPTH * top, peak, gap + BULK_GAP)):
        return None
    ranked = np.sort(levels[slice(*span)])[::-1]
    totals = ranked.cumsum()
    bulk = float(ranked[totals.searchsorted(BULK * totals[-1])])
    width = len(ranked) if bulk < top / 10 else min(patch.bins, len(ranked))
    if not (run := run_around(levels > DEPTH * bulk, peak, max(gap, width // 8))):
        return None
    ends = run[0], run[1] - 1, min(run[0], span[0]), max(run[1], span[1]) - 1
    low, high, lowest, highest = (first + int(kept[end]) for end in ends)
    return _Edges(low, high + 1, lowest, highest + 1)


def _smoothing(frames: int, bins: int, level: float) -> tuple[int, int, float]:
    """The bins to average, the hole to allow, and the level that the noise then stays below."""
    length = max(min(round(FEW_LOOKS / frames), bins // 4), 1)
    gap = 1 + int(FEW_LOOKS / frames / length)
    while (least := gamma_quantile(SIGMAS, looks_in(frames, length)) - 1) > level / 2:
        if 2 * length > bins:
            break
        length *= 2
    return length, gap, max(least, LEAST_EXCESS)


def _take_out(
    others: Sequence[Neighbour],
    spectrum: Spectrum,
    patch: Patch,
    strongest: int,
    skipped: np.ndarray,
) -> list[int]:
    """Remove the signals that are known already. Returns the bins at which wide ones begin."""
    excess, walls = spectrum.excess, []
    for other in others:
        where, share = other.patch, other.patch.shared_frames(patch) / patch.frames
        low, high = max(where.low - spectrum.low, 0), where.high - spectrum.low
        if share <= 0 or high <= 0 or low >= len(excess):
            continue
        density, inside = share * other.power / where.bins, low - 1 <= strongest <= high
        faint = density < DEPTH * excess[strongest] and not inside
        if faint or excess[low:high].sum() > OVERLAID * share * other.power:
            excess[low:high] -= density
        elif 2 * where.bins < patch.bins and (inside or where.bins <= NARROW_BINS):
            covered = slice(max(low - 1, 0), high + 1)
            skipped[covered], excess[covered] = True, 0
        elif inside:
            _subtract(spectrum, other, min(2 * share, HEADROOM))
        else:
            walls.append(low if low > strongest else high - 1)
            excess[slice(low, None) if low > strongest else slice(high)] = 0
    return walls


def _subtract(spectrum: Spectrum, other: Neighbour, factor: float) -> None:
    where, band = other.patch, other.band
    low, densities = where.low, np.full(where.bins, other.power / where.bins)
    if band:
        densities = smooth(band.densities) if other.spurious else band.densities
        low, densities = max(band.low - 1, 0), densities * (other.power / band.power)
    first = low - spectrum.low
    covered = spectrum.excess[max(first, 0) : max(first + len(densities), 0)]
    covered[:] = np.maximum(covered - factor * densities[max(-first, 0) :][: len(covered)], 0)


def _cut_off_neighbours(levels: np.ndarray, peak: int, walls: list[int]) -> None:
    """A band ends in the valley before a known or a much stronger signal, and not up its skirt."""
    top = float(levels[peak])
    others = (levels > VALLEY * top).nonzero()[0].tolist() + walls
    if above := [each for each in others if each > peak]:
        valley = peak + int(levels[peak : min(above)].argmin())
        levels[valley if VALLEY * levels[valley] < top else min(above) :] = 0
    if below := [each for each in others if each < peak]:
        valley = max(below) + 1 + int(levels[max(below) + 1 : peak + 1].argmin())
        levels[: (valley if VALLEY * levels[valley] < top else max(below)) + 1] = 0


def smooth(densities, length=65, ripple=2):
    half, clipped = length // 2, densities.copy()
    for k in range(half, len(densities) - half):
        clipped[k] = min(clipped[k], ripple * np.median(densities[k - half : k + half + 1]))
    return clipped
