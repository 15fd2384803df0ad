"""Scenes: transmissions placed in time and frequency, with the truth about each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Samples
from .catalogue import TECHNOLOGIES, random_message
from .channel import multipath_taps
from .receiver import Receiver, amplitude_for
from .waveform import Rng, Waveform, filtered, shifted

USABLE_BAND = 0.9
GUARD_HZ, GUARD_SECONDS = 25e3, 0.03  # kept clear around each transmission
SIGFOX_BAND = 192e3
SIGFOX_PAUSE_SECONDS = (0.3, 0.6)
MAX_DRIFT = 20.0  # Hz a second
MAX_ECHO_DELAY = 2e-6
PLACING_TRIES = 50


@dataclass(frozen=True)
class Box:
    """Where a transmission truly is: samples `start` to `stop`, and Hz from the centre."""

    label: str
    start: int
    stop: int
    lower_edge: float
    upper_edge: float
    snr_db: float  # signal power over the noise in 125 kHz
    description: str = ""


@dataclass(frozen=True)
class Scene:
    samples: Samples
    sample_rate: float
    boxes: list[Box]


class Air:
    """A stretch of band to put transmissions in, and then to receive."""

    def __init__(self, rng: Rng, sample_rate: float, seconds: float) -> None:
        self.rng, self.sample_rate = rng, sample_rate
        self.samples = np.zeros(round(seconds * sample_rate), np.complex64)
        self.boxes: list[Box] = []

    def add(
        self,
        waveform: Waveform,
        start: int,
        frequency: float,
        snr_db: float,
        *,
        drift: float = 0.0,
        echo_delay: float = 0.0,
    ) -> Box:
        """Put a transmission at sample `start`. What falls outside the scene is cut off."""
        samples = waveform.samples[max(0, -start) : max(0, len(self.samples) - start)]
        start = max(0, start)
        if echo_delay:
            echoed = filtered(samples, multipath_taps(self.rng, self.sample_rate, echo_delay))
            samples = echoed * (np.linalg.norm(samples) / np.linalg.norm(echoed))
        samples = shifted(samples, self.sample_rate, frequency, drift, self.rng.random())
        stop = start + len(samples)
        self.samples[start:stop] += samples * np.float32(amplitude_for(snr_db, self.sample_rate))
        edges = frequency - waveform.bandwidth / 2, frequency + waveform.bandwidth / 2
        self.boxes.append(Box(waveform.label, start, stop, *edges, snr_db, waveform.description))
        return self.boxes[-1]

    def is_free(self, waveform: Waveform, start: int, frequency: float) -> bool:
        pause, reach = GUARD_SECONDS * self.sample_rate, waveform.bandwidth / 2 + GUARD_HZ
        return not any(
            box.start - pause - len(waveform.samples) < start < box.stop + pause
            and box.lower_edge - reach < frequency < box.upper_edge + reach
            for box in self.boxes
        )

    def add_anywhere(self, message: Sequence[Waveform], snr_db: float) -> bool:
        """Put a message whole where it meets no other. False if there is no such place."""
        for _ in range(PLACING_TRIES):
            places = self._random_places(message)
            if places and all(self.is_free(*place) for place in places):
                drift = self.rng.uniform(-MAX_DRIFT, MAX_DRIFT)
                for place in places:
                    delay = min(MAX_ECHO_DELAY, 1 / place[0].bandwidth)
                    self.add(*place, snr_db, drift=drift, echo_delay=delay)
                return True
        return False

    def _random_places(self, message: Sequence[Waveform]) -> list[tuple[Waveform, int, float]]:
        """Repeats follow each other, on frequencies of their own, as far as the scene lasts."""
        rng, margin = self.rng, int(GUARD_SECONDS * self.sample_rate)
        pause = int(rng.uniform(*SIGFOX_PAUSE_SECONDS) * self.sample_rate)
        ends = np.cumsum([len(waveform.samples) + pause for waveform in message]) - pause
        ends = ends[ends < len(self.samples) - 2 * margin]
        if not len(ends):
            return []
        first = rng.integers(margin, len(self.samples) - margin - ends[-1])
        reach = max(0.0, USABLE_BAND * self.sample_rate - message[0].bandwidth) / 2
        hop = min(reach, SIGFOX_BAND / 2) if len(message) > 1 else 0.0
        centre = rng.uniform(hop - reach, reach - hop)
        return [
            (waveform, int(first + end) - len(waveform.samples), centre + rng.uniform(-hop, hop))
            for waveform, end in zip(message, ends, strict=False)
        ]

    def received(self, receiver: Receiver | None = None) -> Scene:
        samples = (receiver or Receiver()).receive(self.rng, self.samples)
        return Scene(samples, self.sample_rate, sorted(self.boxes, key=lambda box: box.start))


def random_scene(
    seed: int | Sequence[int],
    sample_rate: float = 1e6,
    seconds: float = 4.0,
    count: int = 8,
    *,
    kinds: Sequence[str] = TECHNOLOGIES,
    snr_db: tuple[float, float] = (10.0, 30.0),
    receiver: Receiver | None = None,
) -> Scene:
    """`count` messages, going round `kinds`. One that finds no free place is left out.

    With no `receiver`, a random one is used.
    """
    rng = np.random.default_rng(seed)
    air = Air(rng, sample_rate, seconds)
    for kind in np.resize(rng.permutation(list(kinds)), count):
        message = random_message(rng, str(kind), sample_rate, USABLE_BAND * sample_rate)
        air.add_anywhere(message, rng.uniform(*snr_db))
    return air.received(receiver or Receiver.random(rng))
