"""Isolate a packet, and estimate between samples: what the measurements share."""

from fractions import Fraction

import numpy as np
import scipy.fft

from ...arrays import Samples

RISE_STEPS = 48


def fast_length(count: int) -> int:
    """The next length whose FFT is quick. Stored fingerprints were measured with these."""
    return min(odd << max(0, (count - 1) // odd).bit_length() for odd in (1, 3, 5, 9, 15))


def isolated(samples: Samples, centre: float, ratio: float) -> tuple[Samples, float]:
    """Mix down by about `centre` and resample by `ratio`; also the exact centre."""
    fraction = Fraction(ratio).limit_denominator(4096)
    repeats = fast_length(-(-len(samples) // fraction.denominator))
    size, new_size = repeats * fraction.denominator, repeats * fraction.numerator
    shift, half = round(centre * size), min(size, new_size) // 2
    kept = np.arange(-half, half)
    spectrum = np.zeros(new_size, np.complex64)
    spectrum[kept] = scipy.fft.fft(samples, size)[(kept + shift) % size]
    spectrum /= np.abs(spectrum).max() + 1e-30  # float32 must hold its powers at any gain
    return (scipy.fft.ifft(spectrum) * half**0.5).astype(np.complex64), shift / size


def peak(values: np.ndarray) -> float:
    """Where the largest value is, between points; the ends are neighbours."""
    top = int(np.argmax(values))
    before, at, after = values[[top - 1, top, (top + 1) % len(values)]]
    curvature = before - 2 * at + after
    return top + float((before - after) / (2 * curvature)) if curvature < 0 else top


def peak_near_zero(spectrum: np.ndarray, reach: float) -> float:
    """The peak within `reach` of 0, both in cycles a sample."""
    count = min(max(2, int(reach * len(spectrum))), len(spectrum) // 2)
    return (peak(spectrum[np.arange(-count, count)]) - count) / len(spectrum)


def rise_time(envelope: np.ndarray, steady: np.ndarray, time: np.ndarray) -> float:
    """The time constant of the exponential that best takes `envelope` up to `steady`."""
    constants = np.geomspace(0.1, time[-1], RISE_STEPS)
    curves = (1 - np.exp(np.outer(-1 / constants, np.maximum(time, 0)).astype(np.float32))) * steady
    errors = ((curves - envelope) ** 2).sum(axis=1)
    best = peak(-np.append(errors, errors[-2]))
    return float(np.interp(best, np.arange(RISE_STEPS), constants))
