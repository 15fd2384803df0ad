"""A street's worth of remotes and sensors at 433.92 MHz, none of which the table knows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .fsk import fsk
from .ook import ook
from .receiver import Receiver
from .scene import Air, Scene
from .waveform import Rng, Waveform, bits_of, manchester, random_bits

RATE, FREQUENCY = 250e3, 433.92e6
WANDER_HZ, WANDER_DB, WANDER_S = 60.0, 1.5, 0.03  # from one transmission to the next
SYNC = np.concatenate([np.tile([0, 1], 16), bits_of(0xD2B4, 16)])

Sender = Callable[[Rng, float, float], Waveform]  # from a sample rate and its own clock


def _thermometer(rng: Rng, rate: float, clock: float) -> Waveform:
    return ook(rate, random_bits(rng, 32), 2048 * clock, "position")


def _doorbell(rng: Rng, rate: float, clock: float) -> Waveform:
    return ook(rate, bits_of(0x5A3C96, 24), 3300 * clock, "width")


def _meter(rng: Rng, rate: float, clock: float) -> Waveform:
    bits = np.concatenate([SYNC, manchester(random_bits(rng, 96))])
    return fsk(rate, bits, 9600 * clock, 20e3)


@dataclass(frozen=True)
class Device:
    name: str
    send: Sender
    carrier: float  # hertz from the centre
    clock: float
    snr_db: float
    period: float  # seconds; far shorter than a real sensor's, to keep the recording short


DEVICES = (
    Device("thermometer 1", _thermometer, -58e3, 1.00002, 27, 0.83),
    Device("thermometer 2", _thermometer, -31e3, 0.99996, 24, 0.94),
    Device("thermometer 3", _thermometer, -22e3, 1.00005, 29, 1.07),
    Device("meter", _meter, 55e3, 1.00001, 25, 0.61),
    Device("doorbell", _doorbell, -88e3, 1.02, 22, 1.29),
)


def site_scene(seed: int = 0, seconds: float = 20.0, sample_rate: float = RATE) -> Scene:
    """The devices are the same for every seed, and take turns. Each box describes its sender."""
    rng = np.random.default_rng(seed)
    air = Air(rng, sample_rate, seconds)
    due = [
        (time + rng.normal(0, WANDER_S), device)
        for device in DEVICES
        for time in np.arange(0.2 + rng.uniform(0, device.period), seconds, device.period)
    ]
    free = 0.0
    for time, device in sorted(due, key=lambda each: each[0]):
        waveform = replace(device.send(rng, sample_rate, device.clock), description=device.name)
        start = max(time, free)
        free = start + len(waveform.samples) / sample_rate + 0.05
        if free < seconds:
            carrier, snr_db = rng.normal((device.carrier, device.snr_db), (WANDER_HZ, WANDER_DB))
            air.add(waveform, round(start * sample_rate), carrier, snr_db)
    return air.received(Receiver())
