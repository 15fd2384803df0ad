"""Simulated remotes and sensors, each with a new payload every time."""

import numpy as np
from gnuradio.rfclass.signals.fsk import fsk, sun_fsk
from gnuradio.rfclass.signals.lora import lora
from gnuradio.rfclass.signals.ofdm import ofdm
from gnuradio.rfclass.signals.ook import ook
from gnuradio.rfclass.signals.waveform import random_bits

from .technology import air_with, events_in

RATE = 250e3
KINDS = {
    "doorbell": lambda rng, rate: ook(rate, random_bits(rng, 40), 2e3, "width"),
    "thermometer": lambda rng, rate: ook(rate, random_bits(rng, 36), 2e3, "position"),
    "gate": lambda rng, rate: ook(rate, random_bits(rng, 64), 8e3),
    "meter": lambda rng, rate: fsk(rate, random_bits(rng, 300), 20e3, 20e3),
    "tyre": lambda rng, rate: fsk(rate, random_bits(rng, 150), 10e3, 25e3),
}
CLASSES = KINDS | {
    "link": lambda rng, rate: ofdm(rng, rate, 26, 2.5e3, 40),
    "lo7": lambda rng, rate: lora(rate, rng.bytes(10), 7, 125e3),
    "sun": lambda rng, rate: sun_fsk(rate, rng.bytes(40)),
}


def scene_with(kind, seed, rate=RATE, snr_db=None):
    """One transmission, at any frequency and level."""
    rng = np.random.default_rng([seed, *kind.encode()])
    place = rng.uniform(-50e3, 50e3), snr_db or rng.uniform(15, 30)
    signal = CLASSES[kind](rng, rate)
    return air_with(signal, *place, rate=rate, lead=0.05, seed=rng.integers(1 << 30)).received()


def write_kinds(folder, kinds, seeds=range(3)):
    """`kinds` are names, or map each folder's name to the kind that it holds."""
    for name, kind in (kinds if isinstance(kinds, dict) else {k: k for k in kinds}).items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for seed in seeds:
            scene_with(kind, seed).samples.tofile(folder / name / f"{seed}_250k.cf32")
    return folder


def labels_of(model, kind, seed=10, **how):
    scene = scene_with(kind, seed, **how)
    return [event.label for event in events_in(scene, model)]
