"""Whether a stretch of the band holds only noise, whatever its level."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...dsp.arrays import kurtosis, power_of, quantile
from .grid import ROW, SLAB, Box
from .spectrogram import Spectrogram

PART_BINS, PART_STEP = 16, 8
FLAT = 1.5  # in a flat part, nearly all bins are within this ratio
NOISE_KURTOSIS = (1.93, 2.25)
STEADY_SUM = 0.7  # the variance of a band against that of its bins; about 2 for noise
KEYED_LOW = 0.14  # the lowest fifth of noise reaches 0.22 of its mean; half-duty keying, less


def noise_among(
    spectrogram: Spectrogram, time: Box, wanted: np.ndarray, plain: Floats, weights: Floats
) -> np.ndarray:
    """The bins of the flat and noisy parts of the band, of those parts that have `wanted` bins.

    `plain` is each bin's power without the spurs, which `weights` take down to it.
    """
    noise = np.zeros(len(wanted), bool)
    last = len(wanted) - PART_BINS
    for low in np.unique(np.minimum(np.flatnonzero(wanted) // PART_STEP * PART_STEP, last)):
        part = slice(low, low + PART_BINS)
        if quantile(plain[part], 0.9) < FLAT * quantile(plain[part], 0.1):
            noise[part] |= is_noise(spectrogram, replace(time, low=low, high=part.stop), weights)
    return noise


def is_noise(spectrogram: Spectrogram, whole: Box, weights: Floats) -> bool:
    """Judged in the box's quietest slab, with the spurs weighed down."""
    starts = range(whole.start, max(whole.stop - SLAB, whole.start) + 1, SLAB // 2)
    boxes = [replace(whole, start=at, stop=min(at + SLAB, whole.stop)) for at in starts]
    powers = [spectrogram.rows(box).mean(1) for box in boxes]
    box = boxes[np.argmin([power.mean() if power.all() else np.inf for power in powers])]
    sounding = spectrogram.rows(box).any(1).repeat(ROW)
    points = spectrogram.points(box)
    power = power_of(points).astype(float)
    if power.sum(1).var() < STEADY_SUM * power.var(0).sum():
        return False  # the bins make up for each other, as under a constant envelope
    samples = spectrogram.isolate(box, points * weights[box.low : box.high]).normalised().samples
    samples = samples.reshape(box.frames - 1, -1)[sounding[1:]]
    error = 3 / np.sqrt(max(samples.size, 1))
    if not NOISE_KURTOSIS[0] - error < kurtosis(samples) < NOISE_KURTOSIS[1] + 2 * error:
        return False
    power = power_of(samples).ravel()
    return not power.size or bool(quantile(power, 0.2) > KEYED_LOW * power.mean())
