"""What receivers and editors do to a capture must add no event and lose none."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from benchmarks.accuracy import lora_sigfox
from gnuradio.rfclass.signals import Air, Receiver, Scene
from gnuradio.rfclass.signals.waveform import filtered, phasor, white_noise

from support.technology import (
    CHEAP_RECEIVER,
    KINDS,
    RATE,
    air_with,
    assert_all_right,
    events_in,
    waveform,
)

each_kind = pytest.mark.parametrize("kind", KINDS)


@each_kind
def test_signal_from_first_sample_to_last(kind):
    assert_all_right(air_with(waveform(kind), lead=0, tail=0).received(Receiver(dc=0.5)))


@each_kind
def test_no_noise_at_all(kind):
    air = air_with(waveform(kind))
    assert_all_right(Scene(air.samples, RATE, air.boxes))


@each_kind
def test_zeros_before_and_after(kind):
    scene, zeros = air_with(waveform(kind), lead=0.05).received(Receiver(dc=1)), 77_777
    boxes = [replace(box, start=box.start + zeros, stop=box.stop + zeros) for box in scene.boxes]
    assert_all_right(Scene(np.pad(scene.samples, zeros), RATE, boxes))


@each_kind
def test_a_filtered_capture(kind):
    scene = air_with(waveform(kind), 20e3, 25).received()
    taps = np.sinc(0.3 * np.arange(-60, 61)) * np.blackman(121)
    assert_all_right(replace(scene, samples=filtered(scene.samples, taps)))


@each_kind
def test_the_image_and_splatter_of_a_strong_signal(kind):
    assert_all_right(air_with(waveform(kind), 170e3, 60).received(Receiver(dc=1, image=0.04)))


@pytest.mark.parametrize("kind", ["sf7", "sf12", "sun"])
def test_clipping(kind):
    receiver = Receiver(dc=1, image=0.02, full_scale=8, bits=8)
    assert_all_right(air_with(waveform(kind), 110e3, 35).received(receiver))


@pytest.mark.parametrize("kind", ["sf7", "sf12", "sun", "sigfox"])
def test_on_the_dc_spike_and_at_the_edge(kind):
    signal = waveform(kind)
    for frequency in 0, 495e3 - signal.bandwidth / 2:
        assert_all_right(air_with(signal, frequency, 15).received(Receiver(dc=1)))


@pytest.mark.parametrize("gain", [0.25, 4])
def test_gain_steps_before_and_during_a_packet(gain):
    scene = air_with(waveform("sf12"), lead=0.5, tail=0.3).received(CHEAP_RECEIVER)
    scene.samples[300_000:850_000] *= gain
    assert_all_right(scene)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_scale_of_the_samples_changes_nothing(scale):
    scene = air_with(waveform("sun")).received(CHEAP_RECEIVER)
    assert_all_right(replace(scene, samples=scene.samples * np.float32(scale)))


@pytest.mark.parametrize(("kind", "pause"), [("sf7", 2_000), ("sun", 1_000), ("sf12", 10_000)])
def test_back_to_back_packets(kind, pause):
    signal = waveform(kind)
    period = len(signal.samples) + pause
    air = Air(np.random.default_rng(0), RATE, 0.2 + 2 * period / RATE)
    for number, snr_db in enumerate((25, 15)):
        air.add(signal, 150_000 + number * period, 1e5, snr_db)
    assert_all_right(air.received())


def test_sigfox_that_begins_inside_a_lora_channel_does_not_prolong_the_packet():
    air = air_with(waveform("sf12"), snr_db=15, tail=1.3)
    air.add(waveform("sigfox"), 500_000, 150e3, 15)
    assert_all_right(air.received())


@pytest.mark.parametrize("rate", [250e3, 2.048e6, 3_030_303, 61.44e6])
def test_any_sample_rate(rate):
    for kind in "sf7", "sun":
        air = air_with(waveform(kind, rate), 0.2 * rate, 15, rate=rate, lead=0.01, tail=0.01)
        assert_all_right(air.received(Receiver(dc=0.3)))


def test_noise_spurs_and_impulses_are_no_event():
    time = np.arange(5_000_000) / RATE
    samples = white_noise(np.random.default_rng(0), len(time)) * (1 + 0.3 * np.sin(time)) + 3
    samples += 3 * phasor(123e3 * time + 200 * time**2) + 0.05 * phasor(33e3 * time)
    samples += 0.3 * phasor(-222e3 * time + 300 * np.sin(time)) * (1 + 0.3 * np.sin(3 * time))
    samples += phasor(-400e3 * time) + phasor(-400.05e3 * time)
    samples[200_000::377_777] += 200
    assert events_in(Scene(samples, RATE, [])) == []


def test_one_bit_of_noise_leaves_no_copy_of_sigfox():
    for frequency in (51_234, -170_010, 303_000):
        scene = air_with(waveform("sigfox"), frequency, snr_db=26).received(Receiver(dc=0.5))
        assert_all_right(Scene(np.round(0.35 * scene.samples), RATE, scene.boxes))


def test_a_dc_offset_under_a_first_packet_is_no_transmission():
    make = partial(lora_sigfox.packet, 312.5e3, 8, 125e3)
    for seed in range(20, 30):
        assert_all_right(lora_sigfox.alone(make, 312.5e3, 10, seed))
