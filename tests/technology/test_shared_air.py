"""Rates over several scenes in which one signal could hide or double another."""

from functools import partial

import numpy as np
import pytest
from benchmarks.accuracy import lora_sigfox
from benchmarks.accuracy.technology_cases import CASES
from benchmarks.accuracy.technology_scenes import Score
from gnuradio import rfclass
from gnuradio.rfclass.signals import Air, Receiver, Waveform, random_message, random_scene
from gnuradio.rfclass.signals.lora import lora
from gnuradio.rfclass.signals.ook import ook
from gnuradio.rfclass.signals.waveform import random_bits

from support.technology import assert_all_right, events_in

STEADY_OPENINGS = ("ieee802154g", "ieee802154g", "ieee802154g", "sigfox")
SCENES = {
    "strong_neighbour": 3,
    "noise_switches_on": 3,
    "sf7_inside_sf10": 6,
    "adjacent_channels": 3,
    "at_the_mirror": 6,
    "sigfox_at_once": 1,
    "short_and_wide": 4,
    "overloaded_dongle": 12,
}


@pytest.mark.parametrize("name", CASES)
def test_nearly_all_are_right_and_few_are_extra(name):
    score = Score()
    for number in range(SCENES[name]):
        scene = CASES[name](np.random.default_rng((15, number)))
        score.add(events_in(scene), scene.boxes)
    allowed = max(score.sent.total() // 20, 1)
    assert max(len(score.missed), len(score.extra)) <= allowed, score.faults(scene.sample_rate)


def test_strong_packets_leave_no_sidebands_and_no_ramps():
    score = Score()
    for number in range(10):
        scene = random_scene((16, number), 1e6, 2.5, 8, kinds=STEADY_OPENINGS, snr_db=(35, 50))
        score.add(events_in(scene), scene.boxes)
    assert max(len(score.missed), len(score.extra)) <= score.sent.total() // 25, score.faults(1e6)


def test_a_packet_is_heard_where_a_spur_has_gone():
    rng = np.random.default_rng(17)
    air = Air(rng, 1e6, 0.6)
    air.add(lora(1e6, rng.bytes(20), 7, 500e3), 300_000, -100e3, 15)
    scene = air.received()
    scene.samples[:290_000] += 8 * np.exp(2j * np.pi * 0.1 * np.arange(290_000))
    events = rfclass.stream([scene.samples], 1e6, deep=False)
    assert [each.label for each in events if each.type == "transmission"] == ["lora_sf7"]


def test_a_packet_that_energy_shows_only_in_pieces_is_one_event():
    make = partial(lora_sigfox.packet, 250e3, 11, 125e3)
    score = lora_sigfox.scored(lora_sigfox.alone(make, 250e3, -8, seed) for seed in range(20))
    assert max(len(score.missed), len(score.extra)) <= 1, score.faults(250e3)


def test_the_clicks_of_a_strong_signal_do_not_take_its_place():
    kinds, score = ("ofdm", "tone"), Score()
    for number in range(8):
        scene = random_scene((18, number), 1e6, 1.5, 4, kinds=kinds, snr_db=(45, 65))
        score.add(events_in(scene), scene.boxes)
    assert max(len(score.missed), len(score.extra)) <= 1, score.faults(1e6)


def test_a_clipping_receiver_adds_no_sigfox():
    rng = np.random.default_rng(19)
    air = Air(rng, 250e3, 2.6)
    air.add(random_message(rng, "sigfox", 250e3)[0], 50_000, 6.2e3, 40, drift=15)
    assert_all_right(air.received(Receiver(full_scale=15, bits=8)))


def test_a_remote_control_is_heard_on_the_skirt_of_unfiltered_psk():
    rng = np.random.default_rng(20)
    air, symbols = Air(rng, 1e6, 0.4), rng.choice([-1, 1], 1000).repeat(40).astype(np.complex64)
    air.add(Waveform(symbols, 50e3), 200_000, -200e3, 34)
    air.add(ook(1e6, random_bits(rng, 40), 4e3), 209_000, 185e3, 18)
    assert_all_right(air.received())
