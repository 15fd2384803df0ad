"""Measures of a transmitter that need no knowledge of its signal.

Each suits some modulations and is noise for others. Training finds out which to trust.
"""

import numpy as np
import scipy.fft

from ...arrays import Samples
from ...dsp.arrays import mixed, power_of
from ...models.fingerprint import Measurement
from . import envelope
from .estimates import fast_length, peak_near_zero
from .ripple import leak_and_image

CARRIERS = ("centre", "centre_squared", "centre_fourth", "between_tones", "leak_line")
FEATURES = (
    *CARRIERS,
    *("deviation", "width", "skirts"),
    *("leak", "image", "image_i", "image_q"),
    *("ripple", "ramp", "pulse", "off_leak_i", "off_leak_q"),
)
MIN_CARRIER, MAX_SAMPLES = 64, 1 << 17
MAX_FITTED = 1 << 13  # samples of carrier that the costlier measures use
COARSE_BINS = 256
RESOLVED_BINS = 8  # the width of a narrower signal tells only where it falls between bins
MIN_PASSBAND = 0.03  # cycles a sample on either side; keeps the edges of pulses


def measure(samples: Samples, sample_rate: float) -> Measurement | None:
    samples = samples[:MAX_SAMPLES]
    if np.count_nonzero(samples) < MIN_CARRIER:
        return None
    samples = samples / np.abs(samples).max()
    loud = envelope.carrier_mask(samples)
    if loud.sum() < MIN_CARRIER:
        return None
    centre, width, skirts, noise_share = _band(samples[loud])
    narrow = _narrowed(samples, centre, width)
    on = envelope.carrier_mask(narrow)  # now free of most noise, and of other senders
    if on.sum() < MIN_CARRIER:
        return None
    step = max(1, int(0.1 / max(width, MIN_PASSBAND)))  # the signal changes little over it
    kept = on & (np.cumsum(on) <= MAX_FITTED * step)
    extent = np.flatnonzero(kept)[[0, -1]]
    signal = (narrow * kept)[extent[0] : extent[1] + 1 : step]
    reach = max(width / 6, 2 / COARSE_BINS) * step  # how far off `centre` may be
    centres = [_mirror_centre(signal, order, reach) for order in (1, 2, 4)]
    resolved = width > RESOLVED_BINS / COARSE_BINS
    between, deviation = _tones(signal) if resolved else (np.nan, np.nan)
    line, leak, image = leak_and_image(signal, width * step, -centre * step)
    carriers = (centre + np.array([*centres, between, line]) / step) * sample_rate
    off_leak = envelope.off_leak(mixed(samples, -carriers[0] / sample_rate), on)
    values = [
        *carriers,
        deviation / step * sample_rate,
        *((np.log(width), skirts) if resolved else (np.nan, np.nan)),
        *(leak, abs(image), image.real, image.imag),
        envelope.ripple(signal),
        *np.log([envelope.ramp(samples, on), envelope.pulse_length(on)]),
        *(off_leak.real, off_leak.imag),
    ]
    return Measurement(np.array(values), noise_share / on.sum())


def _band(carrier: Samples) -> tuple[float, float, float, float]:
    """Centre and width in cycles a sample, the skirts' extent, and the noise's share of power."""
    size = min(COARSE_BINS, len(carrier))
    rows = np.lib.stride_tricks.sliding_window_view(carrier[:MAX_FITTED], size)[:: size // 2]
    spectrum = scipy.fft.fftshift(power_of(scipy.fft.fft(rows * np.hanning(size))).mean(axis=0))
    floor = np.quantile(spectrum, 0.1)
    total = np.cumsum(np.maximum(spectrum - 2 * floor, 1e-3 * spectrum + 1e-30))
    edges = scipy.fft.fftshift(scipy.fft.fftfreq(size)) + 0.5 / size
    lowest, low, high, highest = np.interp([0.02, 0.1, 0.9, 0.98], total / total[-1], edges)
    width = max(high - low, 1 / size)
    return (
        (low + high) / 2,
        width,
        np.log1p((highest - lowest) / width),
        floor / (spectrum.mean() + 1e-30),
    )


def _narrowed(samples: Samples, centre: float, width: float) -> Samples:
    """The signal at 0 Hz, without what lies far from it."""
    size = fast_length(len(samples))
    distance = np.abs(scipy.fft.fftfreq(size)) / max(width, MIN_PASSBAND)
    gain = np.clip(3 - 2 * distance, 0, 1).astype(np.float32)
    spectrum = scipy.fft.fft(mixed(samples, -centre), size) * gain
    return scipy.fft.ifft(spectrum)[: len(samples)].astype(np.complex64)


def _mirror_centre(signal: Samples, order: int, reach: float) -> float:
    """The frequency about which the spectrum of a power of the signal is most symmetric.

    Squaring draws lines out of BPSK and FSK, and the fourth power out of QPSK.
    """
    spectrum = power_of(scipy.fft.fft(signal**order, fast_length(2 * len(signal)))).astype(float)
    symmetry = scipy.fft.irfft(scipy.fft.rfft(spectrum) ** 2, len(spectrum))
    return peak_near_zero(symmetry, 2 * order * reach) / (2 * order)


def _tones(signal: Samples) -> tuple[float, float]:
    """The middle of the two tones of FSK, and their distance from it."""
    turns = signal[1:] * signal[:-1].conj()
    frequency = np.angle(turns[turns != 0]) / (2 * np.pi)
    high = frequency > 0
    settled = (high[2:] == high[1:-1]) & (high[:-2] == high[1:-1])
    tones = [frequency[1:-1][settled & (high[1:-1] == side)] for side in (False, True)]
    if min(map(len, tones)) < 8:
        return np.nan, np.nan
    low_tone, high_tone = (_trimmed_mean(tone) for tone in tones)
    return (high_tone + low_tone) / 2, (high_tone - low_tone) / 2


def _trimmed_mean(values: np.ndarray) -> float:
    deviations = np.abs(values - np.median(values))
    return float(values[deviations <= 5 * np.median(deviations)].mean())
