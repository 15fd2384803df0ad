"""A first estimate of each bin's idle power, from a stretch that may be full of signals."""

import numpy as np
import scipy.fft
from scipy import ndimage

from ...arrays import Floats
from ..dsp import hann, in_rows, kurtosis, power_of, quantile
from .grid import LOOKS_A_POINT, ROW, SLAB, Box
from .spectrogram import Spectrogram

BLOCK_ROWS = 4
QUIET_BINS = (5, 25)  # a block must be quiet on each of these scales
QUIET_SIGMAS = 6.0  # over the quietest block
LINE_BINS = 25  # a line stands out among this many
STRONG_LINE = 3.0
TONE_LINES, TONE_SHARE = 10, 0.8  # in a slab, 300 Hz of a bin hold this share of a tone
STEADY_LOW = 0.6
TONE_REACH = 4  # bins to each side that a tone leaks into
FLUTTER = 8.0
MIN_HUMP_BINS = 8
WIDEST_SIGNAL_HZ = 700e3
HUMP_MARGIN = 1.3
NOISE_KURTOSIS = (1.93, 2.25)
STEADY_SUM = 0.7  # the variance of a band against that of its bins; about 2 for noise
KEYED_LOW = 0.14  # the lowest fifth of noise reaches 0.22 of its mean; half-duty keying, less
NOISELESS = 1e-6
DYNAMIC_RANGE = 1e-8  # the least noise, against the strongest bin
LEAST_POWER = 1e-36


def idle_power(spectrogram: Spectrogram) -> Floats:
    rows = spectrogram.rows(Box(0, spectrogram.stop, 0, spectrogram.grid.bins))
    mean = _quiet_mean(_rows_with_noise(rows))
    mean = np.maximum(mean, max(rows.max() * DYNAMIC_RANGE, LEAST_POWER))
    _remove_humps(spectrogram, mean, _mark_tones(spectrogram, mean))
    return mean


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
    length = min(BLOCK_ROWS, -(-len(rows) // 16))
    blocks = in_rows(rows, length).mean(1)
    relative = blocks / np.maximum(blocks.mean(0), LEAST_POWER)
    quiet, loudnesses = np.ones(blocks.shape, bool), []
    for width in QUIET_BINS:
        loudnesses.append(ndimage.convolve1d(relative, np.ones(width)))
        margin = 1 + QUIET_SIGMAS / np.sqrt(LOOKS_A_POINT * length * ROW * width)
        quiet &= loudnesses[-1] <= margin * loudnesses[-1].min(0)
    quiet[loudnesses[0].argmin(0), np.arange(blocks.shape[1])] |= ~quiet.any(0)
    return ((blocks * quiet).sum(0) / quiet.sum(0)).astype(np.float32)


def _mark_tones(spectrogram: Spectrogram, mean: Floats) -> np.ndarray:
    """The bins of steady tones. Their `mean` is raised from the quietest to the usual power."""
    around = ndimage.percentile_filter(mean, 25, LINE_BINS, mode="nearest")
    peaks = np.flatnonzero(
        (mean > STRONG_LINE * around) & (mean == ndimage.maximum_filter1d(mean, 3))
    )
    points = spectrogram.points(Box(0, spectrogram.stop, 0, len(mean)))
    sounding = np.flatnonzero(points[:, 0])
    tones = np.zeros(len(mean), bool)
    if len(sounding) < ROW:
        return tones
    slabs = in_rows(points[:, peaks][sounding], min(SLAB, len(sounding))).T.swapaxes(1, 2)
    spectra = np.sort(power_of(scipy.fft.fft(slabs * hann(slabs.shape[-1]), norm="forward")))
    narrow = spectra[..., -min(TONE_LINES, spectra.shape[-1] // 4) :].sum(-1)
    signal = spectra.sum(-1) * (1 - around[peaks] / mean[peaks])[:, None]
    tones[peaks] = (narrow > TONE_SHARE * signal).any(1)
    # Under another signal a tone is no longer pure, but it still never goes out.
    tones[peaks] |= quantile(power_of(points[:, peaks][sounding]).T, 0.2) > STEADY_LOW * mean[peaks]
    tones = ndimage.binary_dilation(tones, iterations=TONE_REACH)
    strong = tones & (mean > STRONG_LINE * around)
    usual = quantile(power_of(points[:, strong][sounding]).T, 0.5)
    mean[strong] = np.clip(usual, mean[strong], FLUTTER * mean[strong])
    return tones


def _remove_humps(spectrogram: Spectrogram, mean: Floats, tones: np.ndarray) -> None:
    """What was on the air all along is a hump. So is a receiver's passband, but that is noise."""
    grid, bins = spectrogram.grid, np.arange(len(mean))
    if tones.all():
        return
    plain = np.minimum(mean, np.interp(bins, bins[~tones], mean[~tones])).astype(np.float32)
    width = int(min(WIDEST_SIGNAL_HZ / grid.bin_hz, 0.8 * grid.bins))
    ground = ndimage.grey_opening(
        ndimage.median_filter(plain, MIN_HUMP_BINS + 1), width, mode="wrap"
    )
    humps, _ = ndimage.label(ndimage.binary_closing(np.pad(plain > HUMP_MARGIN * ground, 1))[1:-1])
    dc_spike = tones & (np.abs(bins - grid.hop) <= 1) & (mean > FLUTTER * plain)
    for (hump,) in ndimage.find_objects(humps):
        slight = (
            hump.stop - hump.start < MIN_HUMP_BINS and (plain / ground)[hump].max() < STRONG_LINE
        )
        if not slight and not _is_noise(spectrogram, hump, np.sqrt(plain / mean)[hump]):
            wider = slice(max(0, hump.start - 2), hump.stop + 2)
            mean[wider] = np.where(dc_spike, mean, ground)[wider]


def _is_noise(spectrogram: Spectrogram, bins: slice, weights: Floats) -> bool:
    """Judged in the quietest slab, with the spurs weighed down."""
    starts = range(0, max(spectrogram.stop - SLAB, 0) + 1, SLAB // 2)
    boxes = [Box(at, min(at + SLAB, spectrogram.stop), bins.start, bins.stop) for at in starts]
    powers = [spectrogram.rows(box).mean(1) for box in boxes]
    box = boxes[np.argmin([power.mean() if power.all() else np.inf for power in powers])]
    sounding = spectrogram.rows(box).any(1).repeat(ROW)
    points = spectrogram.points(box)
    power = power_of(points).astype(float)
    if power.sum(1).var() < STEADY_SUM * power.var(0).sum():
        return False  # the bins make up for each other, as under a constant envelope
    samples = spectrogram.isolate(box, points * weights).normalised().samples
    samples = samples.reshape(box.frames - 1, -1)[sounding[1:]]
    error = 3 / np.sqrt(max(samples.size, 1))
    if not NOISE_KURTOSIS[0] - error < kurtosis(samples) < NOISE_KURTOSIS[1] + 2 * error:
        return False
    power = power_of(samples).ravel()
    return not power.size or bool(quantile(power, 0.2) > KEYED_LOW * power.mean())
