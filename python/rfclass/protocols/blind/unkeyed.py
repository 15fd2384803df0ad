"""Tests for the modulations that a slicer can't read. Rates are in symbols a sample."""

import numpy as np

from ...arrays import Samples
from ...dsp.arrays import kurtosis, power_of
from ...dsp.fft import fast_size, fft, ifft, rfft

MOST_SAMPLES = 8192
CHIRP_LAGS = (2, 3, 5, 8, 12, 18, 28, 44, 68, 105, 160)
CHIRPED = 0.3
LINE_NATS = 9.0  # a spectral line of noise passes for real once in e to this power
FLOOR_BINS = 64
TONE_SHARE = 0.6  # of the power
STEADY = 0.85
NOISE_LIKE = 1.65  # kurtosis
PSK_LIKE, TWIN_LINE = 1.75, 0.3
LONGEST_SYMBOL = 1.55  # of OFDM, with its prefix against without


def is_chirped(samples: Samples) -> bool:
    """A sweep turns the second difference of the phase one way; keying turns it both ways."""
    samples = samples[: MOST_SAMPLES // 4]
    for lag in CHIRP_LAGS:
        if 8 * lag > len(samples):
            break
        steps = samples[lag:] * samples[:-lag].conj()
        turn = np.vdot(steps[:-lag], steps[lag:]).imag
        if abs(turn) > max(CHIRPED, 4 / len(steps) ** 0.5) * np.vdot(steps, steps).real:
            return True
    return False


def is_tone(samples: Samples) -> bool:
    """Its phase holds for as long as it takes to be sure, though the carrier may drift."""
    samples = samples[:MOST_SAMPLES]
    size = min(max(len(samples) // 4, 16), 256)
    spectra = power_of(fft(samples[: len(samples) // size * size].reshape(-1, size)))
    near = spectra + np.roll(spectra, 1, 1) + np.roll(spectra, -1, 1)
    return bool(near.max(1).sum() > TONE_SHARE * spectra.sum())


def is_steady(samples: Samples) -> bool:
    """For too few samples to show a spectrum: each follows from the one before."""
    steps = samples[1:] * samples[:-1].conj()
    return bool(abs(steps.mean()) ** 2 > STEADY * power_of(steps).mean())


def psk_rate(samples: Samples) -> float | None:
    """Its square or fourth power has a carrier that it lacks, and its envelope a symbol clock."""
    samples = samples[:MOST_SAMPLES]
    if kurtosis(samples) > PSK_LIKE:
        return None
    size, squared = fast_size(2 * len(samples)), samples * samples
    own, *raised = (
        power_of(fft(each, size)) / np.vdot(each, each).real
        for each in (samples, squared, squared * squared)
    )
    lines = max(raised, key=np.max)
    lines = np.roll(lines, -int(np.argmax(lines)))
    if lines[0] < max(1.5 * own.max(), 2 * (LINE_NATS + np.log(size))):
        return None
    apart = size // 64 + 4
    if lines[apart:-apart].max() > TWIN_LINE * lines[0]:  # those of MSK come in pairs
        return None
    return _line(power_of(samples))


def envelope_rate(samples: Samples) -> float | None:
    """The symbol clock of any linear modulation, such as QAM."""
    samples = samples[:MOST_SAMPLES]
    return _line(power_of(samples)) if kurtosis(samples) < PSK_LIKE else None


def ofdm_rate(samples: Samples) -> float | None:
    """It is like noise, but repeats after one lag, for the length of each cyclic prefix."""
    samples = samples[: 4 * MOST_SAMPLES]
    count = len(samples)
    if count < 256 or kurtosis(samples) < NOISE_LIKE:
        return None
    echoes = power_of(ifft(power_of(fft(samples, fast_size(count + count // 4)))))[: count // 4]
    lag = 16 + int(np.argmax(echoes[16:]))
    if echoes[lag] < (LINE_NATS + np.log(count) - 4) * 1.44 * np.median(echoes[16 : 2 * lag + 32]):
        return None
    prefixes = samples[lag:] * samples[:-lag].conj()
    size = fast_size(4 * count)
    clock = power_of(rfft((prefixes * prefixes.sum().conj()).real, size))
    first = int(size / (LONGEST_SYMBOL * lag))
    line = first + int(np.argmax(clock[first : int(size / lag) + 1]))
    clear = clock[line] > LINE_NATS * np.median(clock[first // 2 : 4 * first + 2])
    return line / size if clear else None


def _line(values: np.ndarray) -> float | None:
    """The frequency of the strongest line in their spectrum, or of that line's fundamental."""
    size = fast_size(2 * len(values))
    spectrum = power_of(rfft(values - values.mean(), size))
    rows = spectrum[: len(spectrum) // FLOOR_BINS * FLOOR_BINS].reshape(-1, FLOOR_BINS)
    if not rows.size:
        return None
    floors = 1.44 * np.sort(rows)[:, FLOOR_BINS // 2] + 1e-4 * spectrum.max() + 1e-30
    floors[1:] = np.maximum(floors[1:], floors[:-1])  # on a slope, a row begins above its median
    heights = (rows / floors[:, None]).ravel()
    heights[: size // 64] = 0  # fading
    lines = np.flatnonzero(heights > LINE_NATS + np.log(size))
    if not len(lines):
        return None
    best = lines[np.argmax(spectrum[lines])]
    harmonic = next((n for n in (3, 2) if (np.abs(lines - best / n) <= 1).any()), 1)
    return float(best / harmonic / size)
