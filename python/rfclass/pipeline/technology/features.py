"""What the classifier is told of a transmission: its structure, and its general shape."""

from dataclasses import dataclass

import numpy as np
import scipy.fft

from ...arrays import Floats
from .baseband import Baseband
from .chirps import FACTORS, Chirps
from .dsp import in_rows, kurtosis, power_of
from .framing import Framing
from .reversals import Reversals

VERSION = 1  # a model knows only the features that it was trained on
STRUCTURES = len(FACTORS) + 2
SHAPE_SAMPLES = 8192
SPECTRUM_BANDS = 12
RHYTHM_EDGES_HZ = 125.0 * 2 ** np.arange(11)
ENVELOPE_EDGES = np.array([0, 0.1, 0.3, 0.7, 1.4, 2.5, 5, np.inf])
FEATURES = STRUCTURES + 5 + SPECTRUM_BANDS + 2 * len(RHYTHM_EDGES_HZ) + len(ENVELOPE_EDGES) - 1


@dataclass(frozen=True)
class Structure:
    chirps: Chirps | None = None
    framing: Framing | None = None
    reversals: Reversals | None = None

    @property
    def sure(self) -> Chirps | Framing | Reversals | None:
        """The structure that is beyond doubt, which then sets the edges of the box."""
        parts = self.chirps, self.framing, self.reversals
        return next((part for part in parts if part and part.sure), None)

    @property
    def kind(self) -> object:
        """Equal for two transmissions of the same technology."""
        sure = self.sure
        return sure.factor if isinstance(sure, Chirps) else type(sure)

    def features(self) -> np.ndarray:
        """One for each structure, which passes 0.5 as it becomes sure; then the preamble's fit."""
        factors, framed, keyed, fit = np.zeros(len(FACTORS)), 0.0, 0.0, 0.0
        if chirps := self.chirps:
            factors[FACTORS.index(chirps.factor)] = chirps.clearness
        if framing := self.framing:
            framed, fit = framing.clearness, framing.fit
        if reversals := self.reversals:
            keyed = reversals.clearness
        return np.append(np.clip(np.append(factors, [framed, keyed]) - 0.5, 0, 1), fit)


def has_structure(features: Floats) -> bool:
    return bool(features[:STRUCTURES].max() >= 0.5)


def describe(structure: Structure, baseband: Baseband, width: float, seconds: float) -> Floats:
    samples = baseband.samples[:SHAPE_SAMPLES]
    samples = np.pad(samples, (0, max(0, 4 * SPECTRUM_BANDS - len(samples))))
    samples = samples / (np.sqrt(power_of(samples).mean()) or np.float32(1))
    power, steps = power_of(samples), samples[1:] * samples[:-1].conj()
    scalars = (
        np.log10(width / 1e4),
        np.log10(seconds / 1e-2),
        np.log(kurtosis(samples)),
        abs(steps.mean()),
    )
    swings = (steps * np.exp(-1j * np.angle(steps.mean()))).imag
    shape = [
        scalars,
        _outline(samples),
        _rhythms(power, baseband.rate),
        _rhythms(swings, baseband.rate),
        np.sqrt(np.bincount(ENVELOPE_EDGES[1:].searchsorted(power), minlength=7) / len(power)),
    ]
    return np.concatenate([structure.features(), *shape]).astype(np.float32)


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
