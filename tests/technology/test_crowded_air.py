"""One signal, or what a receiver makes of it, must not hide or double another."""

from dataclasses import replace

import numpy as np
import pytest
from benchmarks.accuracy.technology_scenes import joined_late
from gnuradio.rfclass.signals import Air, Receiver, Scene, random_scene
from gnuradio.rfclass.signals.waveform import filtered, white_noise

from support.technology import RATE, air_with, assert_all_right, events_in, waveform

SLOPING = Receiver(dc=1, spurs=((0.35, 0.3), (0.22, 0.3)), tilt_db=6)


def test_a_start_in_mid_packet_on_a_sloping_floor_with_spurs():
    air = air_with(waveform("sf12"), 270e3, lead=0, tail=0.3)
    air.add(waveform("sun"), 900_000, 400e3, 15)
    assert_all_right(air.received(SLOPING))


def test_a_start_in_mid_packet_inside_a_passband():
    air = air_with(waveform("sf12"), 70e3, lead=0, tail=0.3)
    air.add(waveform("sun"), 900_000, -150e3, 15)
    scene = air.received(Receiver(dc=1, spurs=((-0.25, 0.3),)))
    samples = filtered(scene.samples, 0.65 * np.sinc(0.65 * np.arange(-15, 16)) * np.hanning(31))
    assert_all_right(replace(scene, samples=samples + white_noise(air.rng, len(samples), 0.01)))


@pytest.mark.parametrize("seed", [14, 26, 35])
def test_the_noise_under_the_first_packet_is_learnt_once_it_shows(seed):
    assert_all_right(joined_late(random_scene((83, seed), 250e3, 3.5, 10), 0.5))


@pytest.mark.parametrize(("kind", "frequency"), [("sun", -250e3), ("sf7", -290e3)])
def test_a_packet_under_the_image_of_a_stronger_one(kind, frequency):
    air = air_with(waveform("sf12"), 250e3, 45)
    air.add(waveform(kind), 400_000, frequency, 30)
    assert_all_right(air.received(Receiver(image=0.015)))


@pytest.mark.parametrize(
    ("seed", "snr_db"),
    [
        pytest.param((77, 44), (10, 30), id="the slow onset of Sigfox"),
        pytest.param((77, 7), (10, 30), id="an image of Sigfox that seems to begin before it"),
        pytest.param((78, 19), (25, 50), id="a burst just after Sigfox has ended"),
        pytest.param((77, 3), (10, 30), id="a spur below a LoRa channel"),
        pytest.param((77, 16), (10, 30), id="a spur above a LoRa channel"),
    ],
)
def test_a_scene_with(seed, snr_db):
    assert_all_right(random_scene(seed, RATE, 3, 10, snr_db=snr_db))


def test_the_onset_of_a_faint_sigfox_frame_that_another_packet_soon_joins():
    assert_all_right(random_scene(1))


def test_a_faint_lasting_rise_of_the_noise_hides_nothing_for_good():
    air = Air(np.random.default_rng(0), RATE, 3.2)
    packet = air.add(waveform("sf7"), 3_000_000, 0, 15)
    rise = filtered(white_noise(air.rng, 2_900_000, 0.7), 0.15 * np.sinc(0.15 * np.arange(-60, 61)))
    air.samples[300_000:] += rise
    *earlier, last = events_in(Scene(air.received().samples, RATE, []))
    assert (last.label, last.sample_start) == ("lora_sf7", pytest.approx(packet.start, abs=500))
    assert [event.label for event in earlier] == ["unknown"]
