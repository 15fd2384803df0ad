"""What the classifier is told of a transmission: its structure, and its general shape."""

import numpy as np
import numpy.typing as npt
import scipy.fft

from ...arrays import Floats
from ...dsp.arrays import in_rows, kurtosis, padded, power_of
from .baseband import Baseband
from .chirps import FACTORS
from .structure import Structure

VERSION = 1  # a model knows only the features that it was trained on
STRUCTURES = len(FACTORS) + 2
SHAPE_SAMPLES = 8192
SPECTRUM_BANDS = 12
RHYTHM_EDGES_HZ = 125.0 * 2 ** np.arange(11)
ENVELOPE_STEPS = np.array([0.1, 0.3, 0.7, 1.4, 2.5, 5])  # of the mean power
SCALARS = 5
FEATURES = (
    STRUCTURES + SCALARS + SPECTRUM_BANDS + 2 * len(RHYTHM_EDGES_HZ) + len(ENVELOPE_STEPS) + 1
)


def describe(structure: Structure, baseband: Baseband, width: float) -> Floats:
    """`baseband` is the transmission's first stretch, and `width` its bandwidth."""
    seconds = max(len(baseband.samples), 1) / baseband.rate
    samples = baseband.samples[:SHAPE_SAMPLES]
    samples = padded(samples, 0, max(0, 4 * SPECTRUM_BANDS - len(samples)))
    samples = samples / (np.sqrt(power_of(samples).mean()) or np.float32(1))
    power, steps = power_of(samples), samples[1:] * samples[:-1].conj()
    swings = (steps * np.exp(-1j * np.angle(steps.mean()))).imag
    fit = structure.framing.fit if structure.framing else 0
    envelope = np.bincount(ENVELOPE_STEPS.searchsorted(power), minlength=len(ENVELOPE_STEPS) + 1)
    parts: list[npt.ArrayLike] = [
        _clearness(structure),
        [fit, np.log10(width / 1e4), np.log10(seconds / 1e-2)],
        [np.log(kurtosis(samples)), abs(steps.mean())],
        _outline(samples),
        _rhythms(power, baseband.rate),
        _rhythms(swings, baseband.rate),
        np.sqrt(envelope / len(power)),
    ]
    return np.hstack(parts).astype(np.float32)


def has_structure(features: Floats) -> bool:
    return bool(features[:STRUCTURES].max() >= 0.5)


def _clearness(structure: Structure) -> np.ndarray:
    """From 0 to 1 for each structure, passing 0.5 as that structure becomes sure."""
    factors = np.zeros(len(FACTORS))
    if structure.chirps:
        factors[FACTORS.index(structure.chirps.factor)] = structure.chirps.clearness
    others = [part.clearness if part else 0 for part in (structure.framing, structure.reversals)]
    return np.clip(np.append(factors, others) - 0.5, 0, 1)


def _outline(samples: np.ndarray) -> np.ndarray:
    """The spectrum across the signal's own band."""
    spectrum = power_of(scipy.fft.fft(in_rows(samples, SPECTRUM_BANDS))).mean(0)
    return np.sqrt(spectrum / (spectrum.sum() or 1))


def _rhythms(values: np.ndarray, rate: float) -> np.ndarray:
    """The amplitude of the changes in each octave of speed."""
    size = scipy.fft.next_fast_len(len(values), real=True)
    spectrum = power_of(scipy.fft.rfft(values - values.mean(), size)) / (size * len(values))
    octaves = RHYTHM_EDGES_HZ[1:].searchsorted(np.arange(len(spectrum)) * rate / size)
    return np.minimum(2 * np.sqrt(np.bincount(octaves, spectrum, len(RHYTHM_EDGES_HZ))), 3)
