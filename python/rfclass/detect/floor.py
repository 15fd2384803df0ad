"""What the band holds when nobody sends: noise, spurs, and the receiver's gain at each moment."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Floats
from ..dsp.arrays import quantile
from ..dsp.kernels import native
from .grid import COLUMN, HISTORY, ROW, Patch
from .spectrogram import Spectrogram, from_ring

LEAST_POWER = 1e-30
GAIN_QUANTILE, GAIN_QUANTILE_OF_NOISE = 0.3, 0.745  # signals may fill the rest of the band
GAIN_COLUMNS = 128
ROW_SCATTER = 2.6  # a row's gain over the root of its columns, as noise alone makes it at times
GAIN_STEP = 1.25  # a smaller change of the whole band is learnt as noise
SILENT_GAIN, MOST_GAIN = 1e-6, 1e12
LEARNING_RATE = 1 / 12  # a block
RISE, FALL = 1.6, 0.5  # a bin that rises more holds a signal; one that falls more held one
SMOOTH_BINS, SPUR_RATIO = 9, 1.5
SPLIT_EVERY = 4  # blocks


class Floor:
    """A bin holds `noise` times the gain, and `spurs`, which a fall of the gain may not touch."""

    def __init__(self, level: np.ndarray) -> None:
        self.gain = 1.0  # the usual one, of late
        self.steady_since = self._heard_to = 0  # the frame from which it has been just that
        self.gain_ring = np.ones(HISTORY, np.float32)
        self._pending, self._blocks = np.zeros(len(level)), 0
        count = len(level) // COLUMN
        self._columns = np.arange(0, count, -(-count // GAIN_COLUMNS), dtype=np.int32)
        self._row_step = 1 + ROW_SCATTER / len(self._columns) ** 0.5
        self.set(level)

    @property
    def level(self) -> np.ndarray:
        return self.noise * self.gain + self.spurs

    def set(self, level: np.ndarray) -> None:
        level = np.maximum(level, LEAST_POWER)
        smooth = running_median(level, SMOOTH_BINS)
        noise = np.where(level > SPUR_RATIO * smooth, smooth, level)
        self.noise, self.spurs = noise / self.gain, level - noise
        self.total_noise = float(self.noise.sum())
        self._into_cells()

    def _into_cells(self) -> None:
        self.noise_cells, self.spur_cells = (
            ((each[::2] + each[1::2]) / 2).astype(np.float32) for each in (self.noise, self.spurs)
        )
        self._level_cells = self.noise_cells + self.spur_cells / np.float32(self.gain)

    def hear(self, cells: Floats, start: int) -> Floats:
        """Measure the gain of each row of a block, and keep it where it is not the usual one."""
        measured = native.row_quantiles(cells, self._level_cells, self._columns, GAIN_QUANTILE)
        self._measured = measured = np.minimum(measured, MOST_GAIN) / np.float32(
            GAIN_QUANTILE_OF_NOISE
        )
        usual = (measured < self.gain * self._row_step) & (measured > self.gain / self._row_step)
        gains = np.where(usual | (measured < SILENT_GAIN * self.gain), self.gain, measured)
        # A row in which the gain changes holds frames of the higher one.
        beside = np.minimum(gains, self.gain)
        gains[1:] = np.maximum(gains[1:], beside[:-1])
        gains[:-1] = np.maximum(gains[:-1], beside[1:])
        self.gain_ring[start % HISTORY :][: ROW * len(gains)] = gains.repeat(ROW)
        self._heard_to = start + ROW * len(gains)
        changed = not start or (gains != np.float32(self.gain)).any()
        self.steady_since = self._heard_to if changed else self.steady_since
        return gains

    def gains(self, start: int, stop: int) -> Floats:
        return from_ring(self.gain_ring, start, stop)

    def spur_gains(self, gains: Floats) -> Floats:
        return np.maximum(gains / np.float32(self.gain), 1)

    def follow_gain(self) -> bool:
        """Make the last block's gain the usual one, if it has stepped."""
        gain = float(quantile(self._measured, 0.5))
        if 1 / GAIN_STEP < gain / self.gain < GAIN_STEP or gain < SILENT_GAIN * self.gain:
            return False
        self.spurs = self.spurs * max(gain / self.gain, 1)
        self.gain, self.steady_since = gain, self._heard_to
        self._into_cells()
        return True

    def learn(self, spectrogram: Spectrogram, block: Patch, free: np.ndarray) -> None:
        """From the `free` bins of the block that was last heard."""
        if self._measured.min() < SILENT_GAIN * self.gain:
            return
        if free.mean() > 1 - GAIN_QUANTILE and self.follow_gain():
            return
        gains = self.gains(block.start, block.stop)
        usual = (gains == np.float32(self.gain)).astype(np.float32)
        if (count := float(usual.sum())) < block.frames / 2:
            return
        ratio = (usual @ spectrogram.power(block)) / (count * self.level)
        change = np.where(ratio < FALL, 0.5, LEARNING_RATE * free) * (np.minimum(ratio, RISE) - 1)
        self._pending += change
        self._blocks += 1
        if self._blocks % SPLIT_EVERY == 0 or ratio.min() < FALL:
            self.set(self.level * np.exp(self._pending))
            self._pending[:] = 0

    def admit(self, spectrogram: Spectrogram, patch: Patch) -> None:
        """What stays becomes the floor."""
        level = self.level
        level[patch.low : patch.high] = spectrogram.power(patch).mean(0)
        self.set(level)


def running_median(values: np.ndarray, length: int) -> np.ndarray:
    half = length // 2
    mirrored = np.concatenate([values[half:0:-1], values, values[-2 : -half - 2 : -1]])
    return np.sort(sliding_window_view(mirrored, length))[:, half]
