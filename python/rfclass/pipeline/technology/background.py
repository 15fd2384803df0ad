"""A first estimate of each bin's idle power, from a stretch that may be full of signals."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import scipy.fft
from scipy import ndimage

from ...arrays import Floats
from ...dsp.arrays import hann, in_rows, power_of, quantile
from .grid import LOOKS_A_POINT, ROW, SLAB, WARM_UP_FRAMES, Box, Grid
from .noise_test import is_noise, noise_among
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
SPUR_PEDESTAL = 2.0  # a tone that stands on more than this belongs to a signal
WORST_GUESS = 4.0  # of the noise under a signal: too low by this much
NOISELESS = 1e-6
DYNAMIC_RANGE = 1e-8  # the least noise, against the strongest bin
LEAST_POWER = 1e-36


def idle_power(spectrogram: Spectrogram) -> tuple[Floats, np.ndarray]:
    """Also which bins had a signal all along, so that their power is a guess."""
    rows = spectrogram.rows(Box(0, spectrogram.stop, 0, spectrogram.grid.bins))
    mean = _quiet_mean(_rows_with_noise(rows))
    mean = np.maximum(mean, max(rows.max() * DYNAMIC_RANGE, LEAST_POWER))
    return mean, _remove_humps(spectrogram, mean, _mark_tones(spectrogram, mean))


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


def _remove_humps(spectrogram: Spectrogram, mean: Floats, tones: np.ndarray) -> np.ndarray:
    """What was on the air all along is a hump. So is a receiver's passband, but that is noise.

    Lowers `mean` under the signals, and returns their bins.
    """
    grid, bins = spectrogram.grid, np.arange(len(mean))
    whole = Box(0, spectrogram.stop, 0, grid.bins)
    if tones.all():
        return ~tones
    plain = np.minimum(mean, np.interp(bins, bins[~tones], mean[~tones])).astype(np.float32)
    weights, ground = np.sqrt(plain / mean), _ground(grid, plain)
    signal = np.zeros(len(mean), bool)
    for hump in _humps(plain / ground):
        if not is_noise(spectrogram, replace(whole, low=hump.start, high=hump.stop), weights):
            signal[max(0, hump.start - 2) : hump.stop + 2] = True
    kept = tones & (np.abs(bins - grid.hop) <= 1) & (mean > FLUTTER * plain)  # the DC spike
    if spectrogram.stop >= WARM_UP_FRAMES:  # else it may be a capture cropped to its signal
        # A hump may be a passband or a slope, with a signal on a part of it.
        signal &= ~noise_among(spectrogram, whole, signal, plain, weights)
        if not signal.all():
            ground = np.maximum(ground, np.interp(bins, bins[~signal], plain[~signal]))
        kept |= tones & (plain < SPUR_PEDESTAL * ground)
    mean[signal & ~kept] = ground[signal & ~kept]
    return signal


def _ground(grid: Grid, plain: Floats) -> Floats:
    """The spectrum with all cut off that is narrow enough to be a signal."""
    width = int(min(WIDEST_SIGNAL_HZ / grid.bin_hz, 0.8 * grid.bins))
    return ndimage.grey_opening(ndimage.median_filter(plain, MIN_HUMP_BINS + 1), width, mode="wrap")


def _humps(heights: Floats) -> Iterator[slice]:
    raised = ndimage.binary_closing(np.pad(heights > HUMP_MARGIN, 1))[1:-1]
    for (hump,) in ndimage.find_objects(ndimage.label(raised)[0]):
        if hump.stop - hump.start >= MIN_HUMP_BINS or heights[hump].max() >= STRONG_LINE:
            yield hump


def uncovered(
    spectrogram: Spectrogram, slab: Box, guessed: np.ndarray, level: Floats
) -> np.ndarray:
    """The bins that show their noise in this slab, of those whose `level` had to be guessed."""
    power = np.maximum(spectrogram.rows(slab).mean(0), np.float32(LEAST_POWER))
    plain = np.minimum(power, ndimage.median_filter(power, LINE_BINS, mode="nearest"))
    wanted = guessed & (plain < WORST_GUESS * level)
    return wanted & noise_among(spectrogram, slab, wanted, plain, np.sqrt(plain / power))
