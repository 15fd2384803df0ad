"""A fleet of like radios, heard on different days."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..errors import RfclassError
from ..snr import SNR_BANDWIDTH
from .channel import multipath_taps
from .fsk import sun_fsk
from .lora import lora
from .ofdm import wifi
from .ook import ook
from .receiver import Receiver, amplitude_for
from .scene import Box, Scene
from .transmitter import Transmitter
from .waveform import Rng, Waveform, filtered, random_bits

UNIT, DAY, PACKETS = range(3)  # independent streams of random numbers
PACKET_JITTER = 0.1  # of the daily drift


@dataclass(frozen=True)
class Standard:
    """What the radios of a fleet have in common. Times are in seconds."""

    packet: Callable[[Rng, float], Waveform]
    sample_rate: float
    frequency: float
    ramp: float
    echo_delay: float
    pause: float


STANDARDS = {
    "lora": Standard(lambda rng, rate: lora(rate, rng.bytes(8)), 500e3, 868.1e6, 40e-6, 4e-6, 0.02),
    "fsk": Standard(
        lambda rng, rate: sun_fsk(rate, rng.bytes(32)), 500e3, 868.3e6, 40e-6, 4e-6, 0.02
    ),
    "ook": Standard(
        lambda rng, rate: ook(rate, random_bits(rng, 40), 4e3), 250e3, 433.92e6, 40e-6, 4e-6, 0.04
    ),
    "wifi": Standard(wifi, 20e6, 2.437e9, 0.3e-6, 0.2e-6, 0.5e-3),
}


@dataclass(frozen=True)
class Fleet:
    """Units are numbered from 0 without end, so a stranger is any number not trained on.

    A unit is the same for a given seed whatever else is asked for, and so is each of its days.
    """

    standard: str = "lora"
    seed: int = 0
    sample_rate: float | None = None  # None: the standard's
    centre_frequency: float | None = None  # likewise
    offset_spread: float = 7e3  # Hz either way
    drift: float = 150.0  # Hz: the deviation of a day's carrier from the unit's own
    snr_db: tuple[float, float] = (22.0, 34.0)

    def __post_init__(self) -> None:
        if self.standard not in STANDARDS:
            raise RfclassError(
                f"no fleet is called {self.standard!r}; choose from {', '.join(STANDARDS)}"
            )

    @property
    def rate(self) -> float:
        return self.sample_rate or STANDARDS[self.standard].sample_rate

    @property
    def frequency(self) -> float:
        return self.centre_frequency or STANDARDS[self.standard].frequency

    @staticmethod
    def label(unit: int) -> str:
        return f"unit_{unit:02d}"

    def transmitter(self, unit: int) -> Transmitter:
        rng = np.random.default_rng([self.seed, UNIT, unit])
        return Transmitter.random(rng, self.offset_spread, STANDARDS[self.standard].ramp)

    def weather(self, unit: int, day: int) -> tuple[float, float, np.ndarray]:
        """A unit's drift in hertz on that day, its SNR in dB, and the taps of its channel."""
        today = np.random.default_rng([self.seed, DAY, unit, day])
        drift, snr_db = today.normal(0, self.drift), today.uniform(*self.snr_db)
        return drift, snr_db, multipath_taps(today, self.rate, STANDARDS[self.standard].echo_delay)

    def record(self, unit: int, day: int, packets: int = 50, take: int = 0) -> Scene:
        """One unit's packets with pauses between. Another `take` gives others of the same day."""
        transmitter, (drift, snr_db, taps) = self.transmitter(unit), self.weather(unit, day)
        rng = np.random.default_rng([self.seed, PACKETS, unit, day, take])
        parts, boxes = [self._pause(rng)], []
        start = len(parts[0])
        for _ in range(packets):
            waveform = self._packet(rng)
            shift = drift + rng.normal(0, PACKET_JITTER * self.drift)
            sent = transmitter.send(rng, waveform.samples, self.rate, shift)
            heard = filtered(np.concatenate([sent, self._pause(rng)]), taps)
            # A wide signal is given `snr_db` over the noise in its own band.
            level_db = snr_db + 10 * math.log10(max(1.0, waveform.bandwidth / SNR_BANDWIDTH))
            gain = amplitude_for(level_db, self.rate) * np.linalg.norm(sent) / np.linalg.norm(heard)
            parts.append(heard * np.float32(gain))
            lower = transmitter.offset + shift - waveform.bandwidth / 2
            upper = lower + waveform.bandwidth
            boxes.append(Box(self.label(unit), start, start + len(sent), lower, upper, level_db))
            start += len(heard)
        return Scene(Receiver().receive(rng, np.concatenate(parts)), self.rate, boxes)

    def _packet(self, rng: Rng) -> Waveform:
        waveform = STANDARDS[self.standard].packet(rng, self.rate)
        if waveform.bandwidth > self.rate:
            raise RfclassError(
                f"{self.standard} is {waveform.bandwidth:g} Hz wide; raise the sample rate"
            )
        return waveform

    def _pause(self, rng: Rng) -> np.ndarray:
        seconds = STANDARDS[self.standard].pause * rng.uniform(1, 1.5)
        return np.zeros(int(seconds * self.rate), np.complex64)
