"""Find a 0101 FSK preamble, and from it the carrier, the bit clock and the deviation."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.fft
from scipy import ndimage

from ...arrays import Samples
from ...dsp.arrays import mixed, moving_sum, power_of
from .baseband import Baseband

SPB = 8  # samples a bit
FIT_BITS = 32
INDICES = np.concatenate([np.arange(0.25, 1.2, 0.04), np.arange(1.2, 4.2, 0.1)])
MAX_DEVIATION = 130e3
HARMONICS = np.arange(-SPB + 1, SPB)
PADDING = 4
CARRIERS_TRIED = 8
MIN_RHYTHM = 0.2
MAX_CARRIER = 0.975  # of the fitted power; more is a plain tone


@dataclass(frozen=True)
class Preamble:
    fit: float  # the share of the power that it explains
    offset: float  # of the carrier, in cycles a sample
    index: float  # the modulation index, if the tones are not smoothed
    delay: int  # samples to the start of a one


def first_alternation(channel: Baseband, bit_rate: float, bits: int) -> float | None:
    """The time at which the frequency first clearly alternates at `bit_rate`."""
    swings = (channel.samples[1:] * channel.samples[:-1].conj()).imag
    length = round(bits * channel.rate / bit_rate)
    if len(swings) < length or not swings.any():
        return None
    tone = power_of(moving_sum(mixed(swings, bit_rate / 2 / channel.rate), length))
    if 2 * tone.max() < MIN_RHYTHM * length**2 * swings.var():
        return None
    first = int(np.argmax(tone > 0.6 * tone.max()))
    return (first + int(np.argmax(tone[first : first + length // 2]))) / channel.rate


def fit_preamble(samples: Samples, bit_rate: float) -> Preamble:
    """The best match to at most FIT_BITS of samples. Only its harmonics are compared."""
    size = PADDING * FIT_BITS * SPB
    spacing = size // (2 * SPB)
    offsets = np.arange(-spacing - spacing // 4, spacing + spacing // 4)
    lines = scipy.fft.fft(samples, size)[offsets[:, None] + spacing * HARMONICS]
    # Any line may be the carrier, so the strongest few are tried in each role.
    likely = np.argsort(power_of(lines).sum(1))[-CARRIERS_TRIED:]
    patterns = _lines()[: INDICES.searchsorted(2 * MAX_DEVIATION / bit_rate)]
    fits = power_of(patterns.reshape(-1, len(HARMONICS)) @ lines[likely].T)
    index, delay, offset = np.unravel_index(np.argmax(fits), (len(patterns), 2 * SPB, len(likely)))
    fit = float(fits.max()) / (float(power_of(samples).sum()) * len(samples) or 1.0)
    if power_of(lines[:, SPB - 1]).max() >= MAX_CARRIER * fits.max():
        fit = 0.0
    return Preamble(fit, offsets[likely[offset]] / size, float(INDICES[index]), int(delay))


def waveform(tones: np.ndarray, index: np.ndarray | float, shape: float = 0.0) -> Samples:
    """FSK with tones of -1 and 1. `shape` is the Gaussian filter's BT, or 0 for none."""
    frequency = np.repeat(tones, SPB, axis=-1).astype(float)
    if shape:
        sigma = SPB * np.sqrt(np.log(2)) / (2 * np.pi * shape)
        frequency = ndimage.gaussian_filter1d(frequency, sigma, mode="nearest")
    phase = np.pi * index * (np.cumsum(frequency, -1) - frequency / 2) / SPB
    return np.exp(1j * phase).astype(np.complex64)


@cache
def _lines() -> Samples:
    """The conjugate harmonics of one period of 10, for each index and delay."""
    periods = waveform(np.array([1, -1]), INDICES[:, None])
    delayed = np.stack([np.roll(periods, delay, 1) for delay in range(2 * SPB)], axis=1)
    return np.ascontiguousarray(scipy.fft.fft(delayed, norm="forward")[..., HARMONICS].conj())
