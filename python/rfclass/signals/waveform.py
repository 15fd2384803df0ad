"""The waveform type, and the few operations that every waveform is made of."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Samples

Rng = np.random.Generator


@dataclass(frozen=True)
class Waveform:
    """One transmission, centred on 0 Hz, with unit power while its carrier is on."""

    samples: Samples
    bandwidth: float
    label: str = "unknown"
    description: str = ""


def phasor(cycles: np.ndarray) -> Samples:
    """exp(2j pi cycles). Whole turns go first, so that the fast float32 sine loses nothing."""
    angle = (cycles - np.rint(cycles)).astype(np.float32)
    angle *= np.float32(2 * np.pi)
    samples = np.empty(angle.shape, np.complex64)
    samples.real, samples.imag = np.cos(angle), np.sin(angle)
    return samples


def shifted(
    samples: Samples, sample_rate: float, frequency: float, drift: float = 0.0, phase: float = 0.0
) -> Samples:
    """Move a signal by `frequency` Hz (at its middle), `drift` Hz a second and `phase` turns."""
    time = (np.arange(len(samples)) - len(samples) / 2) / sample_rate
    return samples * phasor((frequency + drift / 2 * time) * time + phase)


def white_noise(rng: Rng, count: int, power: float = 1.0) -> Samples:
    parts = rng.standard_normal(2 * count, dtype=np.float32)
    parts *= np.float32(np.sqrt(power / 2))
    return parts.view(np.complex64)


def symbol_clock(symbols: float, symbol_rate: float, sample_rate: float) -> np.ndarray:
    """The time of each sample of a transmission, counted in symbols."""
    step = symbol_rate / sample_rate
    return np.arange(max(1, int(symbols / step))) * step


def filtered(samples: Samples, taps: np.ndarray) -> Samples:
    """Convolve with an odd number of taps, keeping the length and the middle tap's timing."""
    delay = len(taps) // 2
    return np.convolve(samples, taps.astype(np.complex64))[delay : delay + len(samples)]


def bits_of(value: int, width: int) -> np.ndarray:
    """The bits of a number, the highest first."""
    return np.array([value >> shift & 1 for shift in reversed(range(width))], np.uint8)


def random_bits(rng: Rng, count: int) -> np.ndarray:
    return rng.integers(0, 2, count, dtype=np.uint8)


def manchester(bits: np.ndarray) -> np.ndarray:
    return np.stack([bits, 1 - bits], axis=1).ravel()


def convolved_bits(bits: np.ndarray, polynomial: tuple[int, ...]) -> np.ndarray:
    """One output of a convolutional encoder that starts empty."""
    return (np.convolve(bits, polynomial)[: len(bits)] % 2).astype(np.uint8)


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
