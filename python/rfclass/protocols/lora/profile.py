"""Where in frequency a packet's chirps lie. Spurs and neighbours are not on them."""

import numpy as np

from ...dsp.arrays import moving_sum, power_of
from ...dsp.baseband import Baseband
from ...dsp.fft import fft
from .chirps import dechirp, references
from .symbols import Symbols

CELLS = 32  # of the profile, in one bandwidth
LINE_BINS = np.arange(-7, 8)
BESIDE = np.array([0, 3 / 8, -3 / 8])  # a chirp, then two that are not there, in bandwidths
FADED, NOTCHED = 0.15, 0.1  # of the top, down to which a cell counts in full; of the other edge


def profile_of(around: Baseband, symbols: Symbols) -> np.ndarray:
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


def rough_middle(profile: np.ndarray) -> float:
    """Of the channel that holds most, in cells from the profile's middle."""
    level = np.sort(profile)[-CELLS * 3 // 4]  # so that a faded edge counts as much as the other
    sums = moving_sum(np.minimum(profile, max(level, FADED * profile.max())), CELLS + 1)
    top = np.flatnonzero(sums >= sums.max() - 0.01 * abs(sums.max()))
    return float(top[0] + top[-1]) / 2 - CELLS // 2


def middle(profile: np.ndarray) -> float:
    """The same, to a fraction of a cell. Each edge is measured against the level just inside it."""
    near = round(rough_middle(profile))
    # The sharper edge comes first, as the other may lie in a notch.
    cells = _across_edges(profile, near, -8, 8)
    beyond = np.maximum.accumulate(cells[:, ::-1], 1)[:, ::-1]
    drops = (cells[:, :-4] + cells[:, 1:-3]) / 2 - beyond[:, 3:-1]
    side, at = divmod(int(drops.argmax()), drops.shape[1])
    near += (at - 6) * (1 if side else -1)
    cells = _across_edges(profile, near, -6, 4)
    levels = np.maximum(cells[:, :4].mean(1), 1e-9)
    if levels.min() < NOTCHED * levels.max():
        return near
    below, above = np.clip(cells[:, 4:] / levels[:, None], 0, 1).sum(1)
    return near + float(above - below) / 2


def _across_edges(profile: np.ndarray, near: int, first: int, last: int) -> np.ndarray:
    """[lower or upper edge, cell], going outwards."""
    outwards = np.outer([-1, 1], CELLS // 2 + np.arange(first, last))
    return profile.take(CELLS + near + outwards, mode="wrap")
