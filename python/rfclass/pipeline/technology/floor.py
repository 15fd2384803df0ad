"""The background of the band: its noise, whatever the slope, and the spurs that stand on it."""

import numpy as np
from scipy import ndimage

from ...arrays import Floats
from .background import DYNAMIC_RANGE, LEAST_POWER, idle_power, uncovered
from .gain import common_gains
from .grid import HISTORY, ROW, WARM_UP_FRAMES, Box
from .spectrogram import Spectrogram, from_ring

SPUR_BINS = 21  # a spur is under half as wide as this
SPUR_MARGIN = 1.2
SPUR_WANDER = 2.0  # a spur may rise by this much, or move by a bin, and still be no signal
SPUR_MEMORY = 0.98  # overload hides a spur for a while, and its return is no event
MEMORY_SLABS = 32
MAX_RISE = 1.5  # of a bin in one slab, as far as the mean takes it in
SUDDEN_FALL = 0.6
UNEVEN = 4.0  # a slab with a gain step or an impulse in it says little about each bin
MIN_FREE_SHARE = 0.2
SMOOTH_EVERY = 4  # slabs


class Floor:
    """`level` is the mean power of each idle bin, and `noise` the same without the spurs.

    A power p is an excess of (p - level) * weight: zero on average in idle air, and in units of
    the noise except on a spur, which is trusted less.
    """

    level: Floats
    noise: Floats
    weight: Floats

    def __init__(self, spectrogram: Spectrogram) -> None:
        self._spectrogram, self._slabs = spectrogram, 0
        self._mean, self._guessed = idle_power(spectrogram)
        self._least = LEAST_POWER
        self._recent_spurs = np.zeros_like(self._mean)
        self._gains, self._slab_gain = np.ones(HISTORY // ROW, np.float32), 1.0
        self._steady_since = 0  # the frame from which every gain is 1
        self._smooth()

    def hear(self, slab: Box) -> None:
        """Take the measure of a new slab, before anything is sought in it."""
        least = float(self._spectrogram.rows(slab).max()) * DYNAMIC_RANGE
        self._least = max(least, self._least / 2, LEAST_POWER)
        if self._least > 2 * self.noise.min():  # there is next to no noise
            self._smooth()
        if self._guessed.any() and slab.start >= WARM_UP_FRAMES:
            self._correct_guesses(slab)
        self._slab_gain, gains = common_gains(self._spectrogram, slab, self.level, self.noise)
        self._slab_gain = max(self._slab_gain, self._least / float(self.noise.max()))
        if (gains != 1).any():
            self._steady_since = slab.stop
        at = slab.start % HISTORY // ROW
        self._gains[at : at + len(gains)] = gains

    def gains(self, box: Box, step: int) -> Floats | None:
        """The whole band's gain at every `step` frames of the box; None if it is 1 throughout."""
        if box.start >= self._steady_since:
            return None
        gains = from_ring(self._gains, box.start // ROW, -(-box.stop // ROW))
        if (gains == 1).all():
            return None
        return gains if step == ROW else gains.repeat(ROW)[box.start % ROW :][: box.frames]

    def excess(self, power: Floats, box: Box, step: int) -> Floats:
        """Of the box's `power`, which has a line for every `step` frames."""
        level = self.level[box.low : box.high]
        if (gains := self.gains(box, step)) is not None:
            level = level * np.maximum(gains, 1)[:, None]
        excess = power - level
        return np.multiply(excess, self.weight[box.low : box.high], out=excess)

    def learn(self, slab: Box, free: np.ndarray, unclaimed_share: float) -> None:
        """Take in the last slab heard, in the bins that are `free` of signals."""
        rows = self._spectrogram.rows(slab)
        if not rows.any(1).all():  # digital silence says nothing about the noise
            return
        stepped = self._slab_gain != 1 and unclaimed_share > MIN_FREE_SHARE
        if stepped:
            self._step(self._slab_gain)
        gains = self.gains(slab, ROW)
        if gains is not None and gains.max() > UNEVEN * gains.min():
            free = np.zeros_like(free)
        power = rows.mean(0)
        fallen = (power < SUDDEN_FALL * self._mean) & (free | (self._mean > 2 * self.noise))
        self._slabs += 1
        change = np.minimum(power, MAX_RISE * self.level) - self._mean
        self._mean += change * np.where(fallen, 1, free / min(self._slabs + 4, MEMORY_SLABS))
        if stepped or fallen.any() or self._slabs % SMOOTH_EVERY == 0:
            self._smooth()

    def admit(self, box: Box) -> None:
        """Take what is in the box for a spur."""
        self._mean[box.low : box.high] = self._spectrogram.rows(box).mean(0)
        self._smooth()

    def _correct_guesses(self, slab: Box) -> None:
        shown = uncovered(self._spectrogram, slab, self._guessed, self.level)
        if shown.any() and (rows := self._spectrogram.rows(slab)).any(1).all():
            self._mean[shown] = rows.mean(0)[shown]
            self._guessed &= ~shown
            self._smooth()

    def _step(self, gain: float) -> None:
        spurs = self.level - self.noise
        # A DC spike does not fall with the gain; whatever did fall is seen as a sudden fall.
        self._mean = self.level = self.noise * gain + spurs * max(gain, 1)
        self._gains /= np.float32(gain)
        self._steady_since = self._spectrogram.stop

    def _smooth(self) -> None:
        mean = np.maximum(self._mean, np.float32(self._least))
        self.noise = ndimage.median_filter(mean, SPUR_BINS, mode="nearest")
        spurs = np.where(mean > SPUR_MARGIN * self.noise, mean - self.noise, np.float32(0))
        self._recent_spurs = np.maximum(spurs, SPUR_MEMORY * self._recent_spurs)
        self.level = self.noise + spurs
        doubt = SPUR_WANDER * ndimage.maximum_filter1d(self._recent_spurs, 3)
        self.weight = 1 / (self.noise + doubt)
