"""The recent past of the stream as a short-time spectrum, from which any box can be cut."""

from functools import partial

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from ...arrays import Floats, Samples
from ...dsp.arrays import hann
from .baseband import Baseband
from .grid import HISTORY, ROW, SLAB, Box, Grid

POINTS_IN_CACHE = 1 << 16
SPARE_BINS = 2  # on each side of an isolated band


class Spectrogram:
    """Frame k covers `grid.bins` samples from sample k * `grid.hop`. Bin 0 is the lowest."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.stop = 0  # frames so far
        self._points = np.empty((HISTORY, grid.bins), np.complex64)
        self._rows = np.empty((HISTORY // ROW, grid.bins), np.float32)
        # Alternating signs put 0 Hz in the middle bin.
        signs = np.tile([1, -1], grid.hop)
        self._window = np.repeat(hann(grid.bins) * signs / grid.hop, 2).astype(np.float32)

    @property
    def start(self) -> int:
        return max(0, -(-self.stop // SLAB) * SLAB - HISTORY)

    def extend(self, samples: Samples) -> list:
        """Add a slab, which these tasks fill in, in any order or side by side.

        Only the stream's last slab may be short, and its last row is filled up.
        """
        frames = sliding_window_view(samples, self.grid.bins)[:: self.grid.hop]
        if len(frames) % ROW:
            frames = np.pad(frames, ((0, -len(frames) % ROW), (0, 0)), "symmetric")
        batch = max(1, POINTS_IN_CACHE // self.grid.bins // ROW) * ROW
        start, self.stop = self.stop % HISTORY, self.stop + len(frames)
        return [
            partial(self._transform, frames[first : first + batch], start + first)
            for first in range(0, len(frames), batch)
        ]

    def _transform(self, frames: Samples, at: int) -> None:
        points = self._points[at : at + len(frames)]
        parts = points.view(np.float32)
        np.multiply(frames.view(np.float32), self._window, out=parts)
        points[:] = scipy.fft.fft(points, overwrite_x=True)
        by_row = parts.reshape(-1, ROW, parts.shape[1])
        energy = np.einsum("rfp,rfp->rp", by_row, by_row)
        self._rows[at // ROW :][: len(energy)] = (energy[:, ::2] + energy[:, 1::2]) / ROW

    def points(self, box: Box) -> Samples:
        return from_ring(self._points[:, box.low : box.high], box.start, box.stop)

    def rows(self, box: Box) -> Floats:
        """The mean power in each bin of each row that the box touches."""
        ring = self._rows[:, box.low : box.high]
        return from_ring(ring, box.start // ROW, -(-box.stop // ROW))

    def isolate(self, box: Box, points: Samples | None = None, min_bins: int = 0) -> Baseband:
        """The box as a stream of samples, from the middle of its first frame.

        `points` stand in for the box's own, if they have been cleaned.
        """
        half = scipy.fft.next_fast_len(max(box.bins + 1, min_bins) // 2 + SPARE_BINS)
        points = self.points(box) if points is None else points
        below = box.bins // 2
        frames = np.zeros((box.frames, 2 * half), np.complex64)
        frames[:, : box.bins - below] = points[:, below:]
        frames[:, 2 * half - below :] = points[:, :below]
        frames = scipy.fft.ifft(frames, norm="forward", overwrite_x=True)
        middle = box.low + below
        if (middle - self.grid.hop) % 2:  # an odd bin turns by half a cycle from frame to frame
            frames[1 - box.start % 2 :: 2] *= -1
        samples = frames[:-1, half:] + frames[1:, :half]
        return Baseband(samples.ravel(), 2 * half * self.grid.bin_hz, self.grid.frequency(middle))


def from_ring(ring: np.ndarray, start: int, stop: int) -> np.ndarray:
    at, count = start % len(ring), stop - start
    if at + count <= len(ring):
        return ring[at : at + count]
    return np.concatenate([ring[at:], ring[: at + count - len(ring)]])
