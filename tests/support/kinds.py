"""Simulated remotes and sensors, each with a new payload every time."""

import numpy as np
from gnuradio.rfclass.signals.fsk import fsk
from gnuradio.rfclass.signals.ook import ook
from gnuradio.rfclass.signals.waveform import random_bits

from .technology import air_with

RATE = 250e3
KINDS = {
    "doorbell": lambda rng, rate: ook(rate, random_bits(rng, 40), 2e3, "width"),
    "thermometer": lambda rng, rate: ook(rate, random_bits(rng, 36), 2e3, "position"),
    "gate": lambda rng, rate: ook(rate, random_bits(rng, 64), 8e3),
    "meter": lambda rng, rate: fsk(rate, random_bits(rng, 300), 20e3, 20e3),
    "tyre": lambda rng, rate: fsk(rate, random_bits(rng, 150), 10e3, 25e3),
}


def scene_with(kind, seed, rate=RATE, snr_db=None):
    """One transmission, at any frequency and level."""
    rng = np.random.default_rng([seed, *kind.encode()])
    place = rng.uniform(-50e3, 50e3), snr_db or rng.uniform(15, 30)
    signal = KINDS[kind](rng, rate)
    return air_with(signal, *place, rate=rate, lead=0.05, seed=rng.integers(1 << 30)).received()
