"""The flaws that one radio keeps for life."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Samples
from .receiver import random_phasor, with_image
from .waveform import Rng, log_uniform, phasor


@dataclass(frozen=True)
class Transmitter:
    offset: float  # Hz
    image: complex  # from IQ imbalance
    leak: complex  # carrier leak, relative to the signal
    saturation: float  # the amplifier's limit, relative to the signal's RMS (Rapp's model)
    am_to_pm: float  # radians at the signal's RMS
    linewidth: float  # Hz, of the oscillator's random walk in phase
    ramp: float  # seconds: the time constant of turning on

    @classmethod
    def random(cls, rng: Rng, offset_spread: float, typical_ramp: float) -> "Transmitter":
        gain_error, phase_error = rng.uniform(-0.04, 0.04), np.radians(rng.uniform(-3, 3))
        return cls(
            offset=rng.uniform(-offset_spread, offset_spread),
            image=complex(gain_error, phase_error) / 2,
            leak=random_phasor(rng, -45, -30),
            saturation=rng.uniform(1.5, 3.0),
            am_to_pm=rng.uniform(-0.05, 0.05),
            linewidth=log_uniform(rng, 0.5, 5.0),
            ramp=typical_ramp * log_uniform(rng, 0.4, 2.5),
        )

    def send(self, rng: Rng, samples: Samples, sample_rate: float, drift: float = 0.0) -> Samples:
        """What leaves the antenna when the oscillator is `drift` Hz from its usual place."""
        count = np.arange(len(samples))
        signal = with_image(samples, self.image) + np.complex64(self.leak)
        signal *= -np.expm1(-(count + 1).astype(np.float32) / np.float32(self.ramp * sample_rate))
        power = np.abs(signal) ** 2
        signal /= (1 + (power / np.float32(self.saturation**2)) ** 2) ** 0.25
        step = np.sqrt(self.linewidth / (2 * np.pi * sample_rate))
        wander = np.cumsum(rng.standard_normal(len(samples))) * step
        carrier = (self.offset + drift) / sample_rate * count + rng.random()
        return signal * phasor(carrier + wander + self.am_to_pm / (2 * np.pi) * power)
