"""Cells that hold more than the floor explains, at a constant rate of false alarms."""

import numpy as np

from ..arrays import Floats
from ..dsp.arrays import gamma_quantile
from ..dsp.kernels import native
from .floor import Floor
from .grid import COLUMN, ROW, Grid, Patch, looks_in

SIGMAS = 5.8  # one cell in 300 million of noise is a hit
LEAST_RATIO = 1.4  # the floor is known no better
WHOLE_BAND_RISE = 2.5
TIME_SCALES = 4 ** np.arange(4)
START, STOP, LOW, HIGH, POWER, SCORE = range(6)  # a hit; its power is that in each bin
NO_HITS = np.empty((0, 6))


class Cfar:
    def __init__(self, grid: Grid) -> None:
        self._bins = grid.bins
        widths = COLUMN * 2 ** np.arange(int(np.log2(grid.bins / COLUMN)))
        looks = looks_in(ROW * TIME_SCALES[:, None], widths)  # type: ignore[arg-type]
        self._thresholds = np.maximum(gamma_quantile(SIGMAS, looks), LEAST_RATIO).astype("f")

    def hits(self, cells: Floats, floor: Floor, start: int) -> np.ndarray:
        """Of the block that begins at frame `start`."""
        gains = floor.hear(cells, start)
        hits = native.cfar(
            cells,
            floor.noise_cells,
            floor.spur_cells,
            gains,
            floor.spur_gains(gains),
            self._thresholds,
        )
        if gains.max() > WHOLE_BAND_RISE * floor.gain:
            hits = np.concatenate([hits, self._rises(gains, floor)])
        hits[:, :LOW] += start
        return hits

    def _rises(self, gains: Floats, floor: Floor) -> np.ndarray:
        """A signal that fills the band looks like a rise of the gain."""
        rows = np.flatnonzero(gains > WHOLE_BAND_RISE * floor.gain)
        hits = np.zeros((len(rows), 6))
        hits[:, START], hits[:, STOP], hits[:, HIGH] = ROW * rows, ROW * (rows + 1), self._bins
        hits[:, POWER] = (gains[rows] - floor.gain) * np.median(floor.noise_cells)
        hits[:, SCORE] = (gains[rows] / floor.gain - 1) * (self._bins / COLUMN) ** 0.5
        return hits


def patch_of(hit: np.ndarray) -> Patch:
    return Patch(*map(int, hit[:POWER].tolist()))


def touching(hits: np.ndarray, patch: Patch) -> np.ndarray:
    return (
        (hits[:, START] < patch.stop)
        & (hits[:, STOP] > patch.start)
        & (hits[:, LOW] < patch.high)
        & (hits[:, HIGH] > patch.low)
    )


def count_apart(hits: np.ndarray) -> int:
    """About how many signals the hits stand for."""
    count = 0
    while len(hits):
        patch, count = patch_of(hits[hits[:, SCORE].argmax()]), count + 1
        longer = patch.during(patch.start - 4 * ROW, patch.stop + 4 * ROW)
        hits = hits[
            ~touching(hits, longer.across(patch.low - 2 * patch.bins, patch.high + 2 * patch.bins))
        ]
    return count
