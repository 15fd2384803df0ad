"""The background of the band: its noise, whatever the slope, and the spurs that stand on it."""

import numpy as np
from scipy import ndimage

from ...arrays import Floats
from .dsp import in_rows, kurtosis
from .grid import ROW, SLAB, Box
from .spectrogram import Spectrogram

BLOCK_ROWS = 4
QUIET_BINS = 5
QUIET_MARGIN = 1.7  # a block counts as quiet within this factor of the quietest
SPUR_BINS = 15  # a spur is under half as wide as this
SPUR_MARGIN = 1.2
SPUR_WANDER = 2.0  # a spur may rise by this much, or move by a bin, and still be no signal
WIDEST_SIGNAL_HZ = 700e3
HUMP_MARGIN = 1.3
NOISE_KURTOSIS = (1.9, 2.25)
DYNAMIC_RANGE = 1e-7  # the least noise, against the strongest bin of a noiseless stream
NOISELESS = 1e-6
LEAST_POWER = 1e-36
MEMORY_SLABS = 32
MAX_RISE = 1.5  # of a bin in one slab, as far as the mean takes it in
SUDDEN_FALL = 0.6
GAIN_STEP = 1.08
MIN_FREE_SHARE = 0.2
SMOOTH_EVERY = 4  # slabs


class Floor:
    """`level` is the mean power of each idle bin, and `noise` the same without the spurs.

    A power p is an excess of (p - level) * weight: zero on average in idle air, and in units of
    the noise except on a spur, which is trusted less.
    """

    def __init__(self, spectrogram: Spectrogram) -> None:
        self._spectrogram, self._slabs = spectrogram, 0
        rows = spectrogram.rows(Box(0, spectrogram.stop, 0, spectrogram.grid.bins))
        rows = _rows_with_noise(rows)
        self._least = max(float(rows.mean(0).max()) * DYNAMIC_RANGE, LEAST_POWER)
        self._mean = _quiet_mean(rows)
        self._smooth()
        self._remove_signals()
        self._smooth()

    def update(self, rows: Floats, free: np.ndarray) -> None:
        """Learn from a slab, in the bins that no transmission has claimed."""
        if not rows[:, 0].all():  # digital silence says nothing about the noise
            return
        power = rows.mean(0)
        stepped = self._follow_gain(power, free)
        fallen = power < SUDDEN_FALL * self._mean
        self._slabs += 1
        change = np.minimum(power, MAX_RISE * self.level) - self._mean
        self._mean += change * np.where(fallen, 1, free / min(self._slabs + 4, MEMORY_SLABS))
        if stepped or fallen.any() or self._slabs % SMOOTH_EVERY == 0:
            self._smooth()

    def _follow_gain(self, power: Floats, free: np.ndarray) -> bool:
        if free.mean() < MIN_FREE_SHARE:
            return False
        low, gain = np.quantile((power / self.level)[free], [0.2, 0.5])
        if 1 / GAIN_STEP < gain and low < GAIN_STEP:
            return False
        gain = min(gain, low * GAIN_STEP)
        spurs = self.level - self.noise
        # A DC spike does not fall with the gain; whatever did fall is seen in the next slab.
        self._mean = (self._mean - spurs) * np.float32(gain) + spurs * np.float32(max(gain, 1))
        self.level = np.maximum(self._mean, self._least)
        return True

    def _smooth(self) -> None:
        mean = np.maximum(self._mean, np.float32(self._least))
        self.noise: Floats = ndimage.median_filter(mean, SPUR_BINS, mode="nearest")
        spurs = np.where(mean > SPUR_MARGIN * self.noise, mean - self.noise, np.float32(0))
        self.level: Floats = self.noise + spurs
        self.weight: Floats = 1 / (self.noise + SPUR_WANDER * ndimage.maximum_filter1d(spurs, 3))

    def _remove_signals(self) -> None:
        """What was on the air all along is a hump. So is a receiver's passband, but that is noise."""
        grid = self._spectrogram.grid
        width = int(min(WIDEST_SIGNAL_HZ / grid.bin_hz, 0.8 * grid.bins))
        ground = ndimage.grey_opening(np.pad(self.noise, width, "edge"), width)[width:-width]
        hollow = ndimage.grey_opening(self.noise, width, mode="wrap")
        humps, _ = ndimage.label(self.noise > HUMP_MARGIN * np.minimum(ground, hollow))
        for (hump,) in ndimage.find_objects(humps):
            if not self._is_noise(hump.start, hump.stop):
                wider = slice(max(0, hump.start - 2), hump.stop + 2)
                self._mean[wider] = np.minimum(ground, hollow)[wider]

    def _is_noise(self, low: int, high: int) -> bool:
        """Judged in the quietest slab, and without the spurs."""
        stop = self._spectrogram.stop
        starts = range(0, max(stop - SLAB, 0) + 1, SLAB // 2)
        boxes = [Box(start, min(start + SLAB, stop), low, high) for start in starts]
        powers = [self._spectrogram.rows(box).mean(1) for box in boxes]
        box = boxes[np.argmin([power.mean() if power.all() else np.inf for power in powers])]
        sounding = self._spectrogram.rows(box).any(1).repeat(ROW)
        points = self._spectrogram.points(box) * np.sqrt(self.weight * self.noise)[low:high]
        samples = self._spectrogram.isolate(box, points).normalised().samples
        samples = samples.reshape(box.frames - 1, -1)[sounding[1:]]
        error = 6 / np.sqrt(max(samples.size, 1))
        return NOISE_KURTOSIS[0] - error < kurtosis(samples) < NOISE_KURTOSIS[1] + error


def _rows_with_noise(rows: Floats) -> Floats:
    """Zeros that pad a capture are left out. Around a noiseless signal they are its floor."""
    silent = ~rows.any(1)
    sounding = rows[~ndimage.binary_dilation(silent)]
    if not silent.any() or not len(sounding):
        return rows
    noiseless = np.quantile(sounding, 0.25) < NOISELESS * sounding.mean(0).max()
    return rows[silent] if noiseless else sounding


def _quiet_mean(rows: Floats) -> Floats:
    """The mean power of each bin over the time in which it was quiet."""
    blocks = in_rows(rows, min(BLOCK_ROWS, -(-len(rows) // 8))).mean(1)
    loudness = ndimage.uniform_filter1d(
        blocks / np.maximum(blocks.mean(0), LEAST_POWER), QUIET_BINS
    )
    quiet = loudness <= QUIET_MARGIN * np.abs(loudness).min(0)
    return ((blocks * quiet).sum(0) / quiet.sum(0)).astype(np.float32)
