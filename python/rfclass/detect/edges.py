"""How far a signal reaches in frequency, among others that are known already."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..dsp.arrays import gamma_quantile, local_mean, run_around
from .air import Air
from .band import Band, Neighbour, Spectrum
from .grid import Patch, looks_in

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
        low, densities = max(band.low - 1, 0), band.densities * (other.power / band.power)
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
