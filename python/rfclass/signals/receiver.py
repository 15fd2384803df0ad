"""What a receiver adds: noise, a DC spike, spurs, IQ imbalance, clipping and rounding."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Samples
from ..snr import SNR_BANDWIDTH
from .waveform import Rng, filtered, phasor, white_noise

TILT_TAPS = 33


def amplitude_for(snr_db: float, sample_rate: float) -> float:
    """The amplitude that is `snr_db` over the part of unit-power noise that lies in 125 kHz."""
    return float(np.sqrt(10 ** (snr_db / 10) * SNR_BANDWIDTH / sample_rate))


def with_image(samples: Samples, image: complex) -> Samples:
    """IQ imbalance: a share of the signal appears mirrored about 0 Hz."""
    return samples + np.complex64(image) * samples.conj()


def random_phasor(rng: Rng, low_db: float, high_db: float) -> complex:
    return complex(10 ** (rng.uniform(low_db, high_db) / 20) * np.exp(2j * np.pi * rng.random()))


@dataclass(frozen=True)
class Receiver:
    """The default adds white noise of unit power, and nothing else."""

    dc: complex = 0j  # amplitudes are relative to the whole band's noise
    spurs: tuple[tuple[float, complex], ...] = ()  # cycles a sample, and amplitude
    image: complex = 0j
    tilt_db: float = 0.0  # gain at the band's upper edge, less that at its lower
    full_scale: float | None = None  # I and Q clip here, and the output is scaled to +-1
    bits: int | None = None  # needs a full scale

    @classmethod
    def random(cls, rng: Rng, *, spurs: int = 3) -> "Receiver":
        """A cheap receiver, but for its converter, whose full scale depends on the signal."""
        return cls(
            dc=random_phasor(rng, -15, 10),
            spurs=tuple(
                (rng.uniform(-0.48, 0.48), random_phasor(rng, -30, -5)) for _ in range(spurs)
            ),
            image=random_phasor(rng, -55, -35),
            tilt_db=rng.uniform(-6, 6),
        )

    def receive(self, rng: Rng, air: Samples) -> Samples:
        samples = air + white_noise(rng, len(air))
        if self.tilt_db:
            gains = 10 ** (self.tilt_db * np.fft.fftfreq(TILT_TAPS) / 20)
            samples = filtered(samples, np.fft.fftshift(np.fft.ifft(gains)) * np.hanning(TILT_TAPS))
        for frequency, amplitude in self.spurs:
            samples += np.complex64(amplitude) * phasor(frequency * np.arange(len(samples)))
        if self.image:
            samples = with_image(samples, self.image)
        samples += np.complex64(self.dc)
        if self.full_scale is None:
            return samples
        return digitised(samples, self.full_scale, self.bits)


def digitised(samples: Samples, full_scale: float, bits: int | None = None) -> Samples:
    """Scale `full_scale` to 1, clip I and Q there, and round them to `bits`."""
    parts = np.clip(samples.view(np.float32) / np.float32(full_scale), -1, 1)
    if bits:
        steps = np.float32(2 ** (bits - 1) - 0.5)
        parts = (np.floor(parts * steps) + np.float32(0.5)) / steps
    return parts.view(np.complex64)
