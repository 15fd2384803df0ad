"""Fit a repeating FSK preamble in noise, for the carrier, the chip clock and the deviation."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...arrays import Samples
from ...dsp.fft import fft
from ...protocol_row import Row

STEPS = 8  # samples a chip
SIZE = 1024  # of the FFT, which takes 64 chips at most
MOST_OFFSET = 0.65  # of the chip rate, between the box's centre and the carrier
CARRIERS_TRIED = 8
INDEX_STEP = 0.06
SMOOTHED_SWING = 0.65  # of the deviation, is what a Gaussian filter may leave of 0101
MOST_INDEX = 5.0


@dataclass(frozen=True)
class Preamble:
    first: int  # the sample at which a period begins
    offset: float  # of the carrier, in cycles a sample
    index: float  # the modulation index, if the tones are not smoothed
    amplitude: float
    residue: float  # the power that it leaves unexplained


def fit_preamble(samples: Samples, row: Row, chips: int, starts: range) -> Preamble:
    """The best fit to `chips` chips from one of `starts`. Only its spectral lines are compared."""
    length = chips * STEPS
    windows = np.zeros((len(starts), SIZE), np.complex64)
    for window, start in zip(windows, starts, strict=True):
        window[:length] = samples[start : start + length]
    offsets, bins, indices, patterns = _lines(row)
    spectra = fft(windows)
    combs = (spectra.real**2 + spectra.imag**2)[:, bins].sum(-1).ravel()
    # Any line may be the carrier, so the strongest few combs are tried.
    which, carriers = np.divmod(
        np.argpartition(combs, -CARRIERS_TRIED)[-CARRIERS_TRIED:], len(bins)
    )
    fits = np.abs(spectra[which[:, None], bins[carriers]] @ patterns)
    best, rest = divmod(int(fits.argmax()), fits.shape[1])
    index, delay = divmod(rest, row.period * STEPS)
    amplitude, window = float(fits[best, rest]) / length, windows[which[best]]
    residue = float(np.vdot(window, window).real) / length - amplitude**2
    first = starts[which[best]] + delay
    return Preamble(first, offsets[carriers[best]] / SIZE, indices[index], amplitude, residue)


def can_fit(row: Row) -> bool:
    """FSK whose preamble soon repeats, with as many ones as zeros."""
    ones = row.preamble[: row.period].count("1")
    narrow = 0 < 2 * row.deviation_limits[0] / row.rate < MOST_INDEX
    return narrow and row.period in (2, 4, 8) and 2 * ones == row.period and row.least_preamble > 4


@lru_cache(maxsize=1024)
def _lines(row: Row) -> tuple[np.ndarray, np.ndarray, np.ndarray, Samples]:
    """The carriers to try, the bins of each one's lines, the indices, and [line, index * delay]."""
    low, high = (2 * deviation / row.rate for deviation in row.deviation_limits)
    high = min(high, MOST_INDEX)
    indices = np.arange(SMOOTHED_SWING * low, high + INDEX_STEP, INDEX_STEP)
    tones = np.repeat([2 * int(chip) - 1 for chip in row.preamble[-row.period :]], STEPS)
    periods = np.exp(1j * np.pi * indices[:, None] * (np.cumsum(tones) - tones / 2) / STEPS)
    delayed = np.stack([np.roll(periods, delay, 1) for delay in range(len(tones))], axis=1)
    reach = min(round(row.period * (high / 2 + 0.5)), len(tones) // 2 - 1)
    harmonics = np.arange(-reach, reach + 1)
    lines = np.fft.fft(delayed, norm="forward")[..., harmonics].reshape(-1, len(harmonics))
    most = round(MOST_OFFSET * SIZE / STEPS)
    offsets = np.arange(-most, most + 1)
    bins = (offsets[:, None] + SIZE // len(tones) * harmonics) % SIZE
    return offsets, bins, indices, np.ascontiguousarray(lines.T.conj(), np.complex64)
