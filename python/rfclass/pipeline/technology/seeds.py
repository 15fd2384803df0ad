"""Seeds: patches of the spectrogram, of several sizes, that hold more power than noise would."""

from collections import deque

import numpy as np

from ...arrays import Floats
from ...dsp.arrays import in_rows, moving_sum, noise_peak
from .claims import Claim
from .floor import Floor
from .grid import CELL_BINS, LOOKS_A_POINT, ROW, Box
from .spectrogram import Spectrogram

# Rows by cells; a row is 1 ms and a cell 16 kHz. Small ones find bursts, large ones weak signals.
PATCHES = ((1, 1), (2, 6), (8, 1), (8, 8), (8, 32))
LONG_SLABS, LONG_CELLS = (1, 2, 4, 8), (8, 16, 32)  # LoRa's channels
SIGMAS, LONG_SIGMAS = 5.5, 4.2  # there are few long patches, so few false ones
FLOOR_ERROR = 0.012
GAIN_ERROR = np.float32(0.3)  # in a row whose noise has changed much

# A set of seeds is an array with these rows, and a column for each seed.
START, STOP, LOW, HIGH, EXCESS, SURPLUS = range(6)
NO_SEEDS = np.zeros((6, 0))


class Sower:
    def __init__(self, spectrogram: Spectrogram, floor: Floor) -> None:
        self._spectrogram, self._floor = spectrogram, floor
        self._slab_sums: deque[tuple[Floats, int]] = deque(maxlen=max(LONG_SLABS))

    def seeds(self, slab: Box) -> np.ndarray:
        """Those that end in this slab."""
        excess = self._floor.excess(self._spectrogram.rows(slab), slab, ROW)
        if (gains := self._floor.gains(slab, ROW)) is not None:
            excess /= np.maximum(gains, 1)[:, None]  # louder noise varies more
            excess -= GAIN_ERROR * (np.abs(np.log2(gains)) > 1 / 2)[:, None]
        cells = excess.reshape(len(excess), -1, CELL_BINS) @ np.full(CELL_BINS, 1 / CELL_BINS, "f4")
        found = []
        for rows, width in PATCHES:
            rows = min(rows, len(cells))
            means, frames = in_rows(cells, rows).mean(1), rows * ROW
            starts = slab.start + frames * np.arange(len(means))
            found.append(_seeds_in(means, starts, starts + frames, width))
        return np.concatenate([*found, *self._long_seeds(slab, cells)], axis=1)

    def _long_seeds(self, slab: Box, cells: Floats) -> list[np.ndarray]:
        self._slab_sums.appendleft((cells.sum(0), slab.frames))
        last = [count - 1 for count in LONG_SLABS if count <= len(self._slab_sums)]
        sums, frames = (np.cumsum(part, 0)[last] for part in zip(*self._slab_sums, strict=True))
        means, stops = sums * (ROW / frames)[:, None], np.full(len(last), slab.stop)
        return [_seeds_in(means, stops - frames, stops, width, LONG_SIGMAS) for width in LONG_CELLS]


def _seeds_in(
    cells: Floats, starts: np.ndarray, stops: np.ndarray, width: int, sigmas: float = SIGMAS
) -> np.ndarray:
    """Each row of `cells` is the mean excess from one of `starts` to one of `stops`."""
    width = min(width, cells.shape[1])
    means = cells if width == 1 else moving_sum(cells, width) / width
    bars = noise_peak(sigmas, LOOKS_A_POINT * width * CELL_BINS * (stops - starts)) + FLOOR_ERROR
    row, cell = np.divmod(np.flatnonzero(means > bars[:, None]), means.shape[1])
    if not len(row):
        return NO_SEEDS
    low, excess = cell * CELL_BINS, means[row, cell]
    high = low + width * CELL_BINS
    return np.array([starts[row], stops[row], low, high, excess, excess - bars[row]])


def box_of(seed: np.ndarray) -> Box:
    return Box(*map(int, seed[:EXCESS]))


def power_in(seeds: np.ndarray, floor: Floor) -> np.ndarray:
    """Summed over bins, as a claim's is."""
    return seeds[EXCESS] * (seeds[HIGH] - seeds[LOW]) * floor.noise[seeds[LOW].astype(int)]


def touching(seeds: np.ndarray, box: Box) -> np.ndarray:
    during = (seeds[START] < box.stop) & (seeds[STOP] > box.start)
    return during & (seeds[LOW] < box.high) & (seeds[HIGH] > box.low)


def explained(seeds: np.ndarray, claim: Claim, skirt: np.ndarray) -> np.ndarray:
    """Which seeds lie in the claim, or are no more than its `skirt`, an excess for each bin."""
    area = claim.guarded
    shared = np.minimum(seeds[STOP], area.stop) - np.maximum(seeds[START], area.start)
    share = np.where(shared > 0, np.maximum(shared, ROW), 0) / (seeds[STOP] - seeds[START])
    totals = np.concatenate([[0], np.cumsum(skirt)])
    low, high = seeds[LOW].astype(int), seeds[HIGH].astype(int)
    spilt = share * (totals[high] - totals[low]) / (high - low)
    return touching(seeds, area) | (seeds[SURPLUS] < spilt)
