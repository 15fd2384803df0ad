"""The recent past of the stream as power in time and frequency."""

from functools import partial

import numpy as np

from ..arrays import Floats, Samples
from ..dsp.arrays import hann
from ..dsp.fft import fft
from ..dsp.kernels import native
from ..dsp.threads import ThreadPool
from .grid import BLOCK, COLUMN, HISTORY, ROW, Grid, Patch

POINTS_IN_CACHE, BATCHED_FRAMES = 1 << 16, 2 * ROW
KEPT_CELL_BLOCKS = 4


class Spectrogram:
    """A frame's bins add up to the mean square of its samples."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.stop = 0  # frames so far
        self.first = 0  # those before it are digital silence
        self.ring = np.empty((HISTORY, grid.bins), np.float32)
        self._cells = np.empty((KEPT_CELL_BLOCKS * BLOCK // ROW, grid.bins // COLUMN), np.float32)
        window = hann(grid.bins) * np.tile([1, -1], grid.hop)  # 0 Hz goes to the middle bin
        self._window = np.repeat(window / np.sqrt(grid.bins * window @ window), 2).astype("f")
        self._batch = max(1, POINTS_IN_CACHE // grid.bins // BATCHED_FRAMES) * BATCHED_FRAMES

    @property
    def start(self) -> int:
        return max(self.first, -(-self.stop // BLOCK) * BLOCK - HISTORY)

    def held(self, start: int, stop: int) -> tuple[int, int]:
        """Those of the frames that are still held; at least one."""
        start = min(max(start, self.start), self.stop - 1)
        return start, max(min(stop, self.stop), start + 1)

    def extend(self, samples: Samples, pool: ThreadPool) -> None:
        """Add a block of whole rows. Only the stream's last block may be short."""
        hop, first = self.grid.hop, self.stop
        frames = len(samples) // hop - 1
        pool.run(
            partial(self._transform, samples[at * hop :], first + at, min(self._batch, frames - at))
            for at in range(0, frames, self._batch)
        )
        self.stop += frames

    def _transform(self, samples: Samples, first: int, count: int) -> None:
        spectra = np.empty((count, self.grid.bins), np.complex64)
        native.window_frames(samples, self._window, spectra)
        at, row = first % HISTORY, first // ROW % len(self._cells)
        native.frame_power(
            fft(spectra, out=spectra),
            self.ring[at : at + count],
            self._cells[row : row + count // ROW],
        )

    def power(self, patch: Patch) -> Floats:
        return from_ring(self.ring[:, patch.low : patch.high], patch.start, patch.stop)

    def cells(self, start: int, stop: int) -> Floats:
        """Of whole rows among the last KEPT_CELL_BLOCKS blocks."""
        return from_ring(self._cells, start // ROW, stop // ROW)


def from_ring(ring: np.ndarray, start: int, stop: int) -> np.ndarray:
    at, count = start % len(ring), stop - start
    if at + count <= len(ring):
        return ring[at : at + count]
    return np.concatenate([ring[at:], ring[: at + count - len(ring)]])
