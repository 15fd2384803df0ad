"""What a receiver adds: noise, DC, spurs, IQ imbalance, gain control, clipping and rounding."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Samples
from ..snr import SNR_BANDWIDTH
from .waveform import Rng, filtered, phasor, white_noise

TILT_TAPS = 33
AGC_STEP, AGC_RELEASE = 32, 0.1  # samples between its updates, and how far each lets the gain rise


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
    agc: float | None = None  # the gain falls to keep the amplitude below this
    dc_pull: complex = 0j  # the DC offset moves by this share of the signal's amplitude
    settling: tuple[complex, float] = (
        0j,
        1.0,
    )  # a first DC offset, and its time constant in samples
    gain_steps: tuple[
        tuple[float, float], ...
    ] = ()  # from this share of the stream on, this factor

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

    @classmethod
    def overloaded(cls, rng: Rng) -> "Receiver":
        """An 8-bit dongle, as recordings of remote controls and sensors show it."""
        full_scale = rng.uniform(6, 30)
        return replace(
            cls.random(rng),
            full_scale=full_scale,
            bits=8,
            agc=rng.uniform(0.7, 3) * full_scale if rng.random() < 0.5 else None,
            dc_pull=random_phasor(rng, -45, -25),
            settling=(random_phasor(rng, -10, 10), rng.uniform(500, 5000)),
            gain_steps=((rng.random(), 10 ** (rng.uniform(-6, 6) / 20)),),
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
        for share, factor in self.gain_steps:
            samples[round(share * len(samples)) :] *= np.float32(factor)
        if self.agc:
            samples = _gain_controlled(samples, self.agc)
        if self.dc_pull:
            samples += np.complex64(self.dc_pull) * np.abs(samples)
        if self.settling[0]:
            samples += self.settling[0] * np.exp(-np.arange(len(samples)) / self.settling[1])
        samples += np.complex64(self.dc)
        if self.full_scale is None:
            return samples
        return digitised(samples, self.full_scale, self.bits)


def _gain_controlled(samples: Samples, limit: float) -> Samples:
    """The gain falls at once and rises slowly, so the noise dips under a strong signal."""
    starts = np.arange(0, len(samples), AGC_STEP)
    over = np.log(np.maximum(np.maximum.reduceat(np.abs(samples), starts) / limit, 1))
    release = AGC_RELEASE * np.arange(len(over))
    fall = np.maximum.accumulate(over + release) - release
    return samples * np.exp(-np.interp(np.arange(len(samples)), starts, fall)).astype(np.float32)


def digitised(samples: Samples, full_scale: float, bits: int | None = None) -> Samples:
    """Scale `full_scale` to 1, clip I and Q there, and round them to `bits`."""
    parts = np.clip(samples.view(np.float32) / np.float32(full_scale), -1, 1)
    if bits:
        steps = np.float32(2 ** (bits - 1) - 0.5)
        parts = (np.floor(parts * steps) + np.float32(0.5)) / steps
    return parts.view(np.complex64)
