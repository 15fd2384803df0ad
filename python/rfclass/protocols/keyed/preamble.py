"""Fit a repeating FSK preamble in noise, for the carrier, the chip clock and the deviation."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...arrays import Samples
from ...dsp.arrays import power_of
from ...dsp.fft import fft

STEPS = 8  # samples a chip
SIZE = 1024  # of the FFT, which takes 64 chips at most
MOST_OFFSET = 0.65  # of the chip rate, between the box's centre and the carrier
COMBS_TRIED = 4
INDEX_STEP, WIDE_INDEX = 0.06, 1.3  # wider swings are tried in steps three times as long
SMOOTHED_SWING = 0.65  # of the deviation, is what a Gaussian filter may leave of 0101
MOST_INDEX = 5.0


@dataclass(frozen=True)
class Rhythm:
    """What a preamble may look like."""

    period: str  # its chips until it repeats
    least_index: float
    most_index: float


@dataclass(frozen=True)
class Preamble:
    first: int  # the sample at which a period begins
    offset: float  # of the carrier, in cycles a sample
    index: float  # the modulation index, if the tones are not smoothed
    amplitude: float
    residue: float  # the power that it leaves unexplained
    sidebands: float  # the power that it explains and a steady tone would not


def fit_preamble(samples: Samples, rhythm: Rhythm, chips: int, starts: range) -> Preamble:
    """The best fit to `chips` chips from one of `starts`. Only its spectral lines are compared."""
    length = chips * STEPS
    windows = np.zeros((len(starts), SIZE), np.complex64)
    for window, start in zip(windows, starts, strict=True):
        window[:length] = samples[start : start + length]
    offsets, bins, indices, patterns = _lines(rhythm)
    spectra = fft(windows)
    combs = power_of(spectra).reshape(len(starts), -1, len(bins)).sum(1).ravel()
    # Any line of the strongest few combs may be the carrier.
    which, teeth = np.divmod(combs.argpartition(-COMBS_TRIED)[-COMBS_TRIED:], len(bins))
    lines = spectra[which[:, None, None], bins[teeth]].reshape(-1, len(patterns))
    fits = power_of(lines @ patterns)
    best, rest = divmod(int(fits.argmax()), fits.shape[1])
    index, delay = divmod(rest, len(rhythm.period) * STEPS)
    comb, carrier = divmod(best, bins.shape[1])
    amplitude, window = float(fits[best, rest]) ** 0.5 / length, windows[which[comb]]
    residue = float(np.vdot(window, window).real) / length - amplitude**2
    first = starts[which[comb]] + delay
    sidebands = amplitude**2 - (float(np.abs(lines[best]).max()) / length) ** 2
    offset = float(offsets[teeth[comb], carrier]) / SIZE
    return Preamble(first, offset, float(indices[index]), amplitude, residue, sidebands)


@lru_cache(maxsize=1024)
def _lines(rhythm: Rhythm) -> tuple[np.ndarray, np.ndarray, np.ndarray, Samples]:
    """Offsets [comb, carrier], the bins of their lines, the indices, and [line, index * delay]."""
    low, high = rhythm.least_index, min(rhythm.most_index, MOST_INDEX)
    indices = np.arange(SMOOTHED_SWING * low, high + INDEX_STEP, INDEX_STEP)
    indices = indices[(indices < WIDE_INDEX) | (np.arange(len(indices)) % 3 == 0)]
    tones = np.repeat([2 * int(chip) - 1 for chip in rhythm.period], STEPS)
    periods = np.exp(1j * np.pi * indices[:, None] * (np.cumsum(tones) - tones / 2) / STEPS)
    delayed = np.stack([np.roll(periods, delay, 1) for delay in range(len(tones))], axis=1)
    reach = min(round(len(rhythm.period) * (high / 2 + 0.5)), len(tones) // 2 - 1)
    harmonics = np.arange(-reach, reach + 1)
    lines = np.fft.fft(delayed, norm="forward")[..., harmonics].reshape(-1, len(harmonics))
    spacing = SIZE // len(tones)
    side = math.ceil(MOST_OFFSET * SIZE / STEPS / spacing - 0.5)
    teeth = (np.arange(spacing) + spacing // 2) % spacing - spacing // 2
    offsets = teeth[:, None] + spacing * np.arange(-side, side + 1)
    bins = (offsets[..., None] + spacing * harmonics) % SIZE
    return offsets, bins, indices, np.ascontiguousarray(lines.T.conj(), np.complex64)
