"""Signals for the technology model's tests, and checks of what it finds in them."""

from functools import cache

import numpy as np
from benchmarks.accuracy.technology_scenes import Score
from gnuradio import rfclass
from gnuradio.rfclass.detect.burst import Box, Burst
from gnuradio.rfclass.dsp.baseband import Baseband
from gnuradio.rfclass.signals import Air, Receiver, Scene, Waveform
from gnuradio.rfclass.signals.fsk import fsk, sun_fsk
from gnuradio.rfclass.signals.lora import lora
from gnuradio.rfclass.signals.ook import ook
from gnuradio.rfclass.signals.receiver import amplitude_for
from gnuradio.rfclass.signals.sigfox import sigfox, sigfox_frames
from gnuradio.rfclass.signals.waveform import random_bits

RATE = 1e6
KINDS = ("sf7", "sf12", "sun", "sigfox", "ook", "two tones")
CHEAP_RECEIVER = Receiver(dc=1, spurs=((0.41, 0.3), (-0.44, 0.1)), image=0.01, tilt_db=4)


@cache
def waveform(kind: str, rate: float = RATE) -> Waveform:
    rng = np.random.default_rng(7)
    return {
        "sf7": lambda: lora(rate, rng.bytes(12), 7, 125e3),
        "sf12": lambda: lora(rate, rng.bytes(1), 12, 125e3),
        "sun": lambda: sun_fsk(rate, rng.bytes(60)),
        "sigfox": lambda: sigfox(rate, sigfox_frames(rng, 0)[0]),
        "ook": lambda: ook(rate, random_bits(rng, 40), 2e3, "position"),
        "two tones": lambda: fsk(rate, random_bits(rng, 100), 2e3, 60e3),
    }[kind]()


def air_with(
    signal, frequency=130e3, snr_db=20.0, *, rate=RATE, lead=0.15, tail=0.05, seed=0
) -> Air:
    air = Air(np.random.default_rng(seed), rate, lead + len(signal.samples) / rate + tail)
    air.add(signal, round(lead * rate), frequency, snr_db)
    return air


def events_in(scene: Scene, model=None):
    return rfclass.classify(scene.samples, model, scene.sample_rate)


def assert_all_right(scene: Scene):
    """One event for each transmission, right in label, time and frequency, and no other."""
    events = events_in(scene)
    score = Score().add(events, scene.boxes)
    assert not (score.missed or score.extra), score.faults(scene.sample_rate)
    return events


def true_burst(scene: Scene, number=0) -> Burst:
    """A transmission of the scene, as a perfect detector would give it."""
    rate, truth = scene.sample_rate, scene.boxes[number]
    box = Box(truth.start / rate, truth.stop / rate, truth.lower_edge, truth.upper_edge)
    power = amplitude_for(truth.snr_db, rate) ** 2
    return Burst(box, power, 1 / rate, Baseband(scene.samples, rate))
