"""WiFi and 802.15.4 at 2.4 GHz, whose recognisers also find each frame's start and stop."""

from dataclasses import replace

import numpy as np
import pytest
from gnuradio import rfclass
from gnuradio.rfclass.protocols.oqpsk import Oqpsk
from gnuradio.rfclass.protocols.wifi import Wifi, synchronise
from gnuradio.rfclass.signals import Air, Waveform
from gnuradio.rfclass.signals.fsk import fsk
from gnuradio.rfclass.signals.ofdm import ofdm, wifi
from gnuradio.rfclass.signals.oqpsk import chips_of, oqpsk
from gnuradio.rfclass.signals.waveform import random_bits, shifted, white_noise

from support.frames import recognised, scene_of
from support.technology import true_burst

FRAMES = {
    "wifi": lambda rng, rate: wifi(rng, rate, int(rng.integers(3, 60))),
    "ieee802154": lambda rng, rate: oqpsk(rate, rng.bytes(int(rng.integers(5, 30)))),
}


def test_the_chips_are_those_of_the_standard():
    table = {
        1: "11101101100111000011010100100010",
        7: "10011100001101010010001011101101",
        10: "01111011100011001001011000000111",
    }
    assert {symbol: "".join(map(str, chips_of(symbol))) for symbol in table} == table
    assert np.abs(oqpsk(8e6, bytes(3)).samples[4:-4]) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    ("label", "rate"), [("wifi", 20e6), ("wifi", 56e6), ("ieee802154", 4e6), ("ieee802154", 25e6)]
)
def test_a_frame_is_found_in_a_rough_box(label, rate):
    scene = scene_of(FRAMES[label](np.random.default_rng(0), rate), rate, 15)
    burst, [truth] = true_burst(scene), scene.boxes
    box, off = burst.box, 0.11 * burst.box.width
    burst.box = replace(box, start=box.start + 2e-5, lower=box.lower + 2 * off)
    found = (Wifi() if label == "wifi" else Oqpsk()).recognise(burst)
    assert found.label == label
    assert (found.start, found.stop) == pytest.approx((box.start, box.stop), abs=2e-6)
    assert found.edges == pytest.approx((truth.lower_edge, truth.upper_edge), abs=30e3)


@pytest.mark.parametrize(
    ("label", "rate", "pause"), [("wifi", 20e6, 16e-6), ("ieee802154", 4e6, 192e-6)]
)
def test_frames_back_to_back_are_an_event_each(label, rate, pause):
    rng = np.random.default_rng(1)
    air, start = Air(rng, rate, 0.05), round(0.02 * rate)
    for number in range(8):
        box = air.add(FRAMES[label](rng, rate), start, 2e5, 42 - 8 * (number % 2))
        start = box.stop + round(pause * rate)
    scene = air.received()
    events = rfclass.classify(scene.samples, sample_rate=rate)
    assert [event.label for event in events] == [label] * 8
    for event, box in zip(events, scene.boxes, strict=True):
        times = event.sample_start, event.sample_start + event.sample_count
        assert times == pytest.approx((box.start, box.stop), abs=3e-6 * rate)


@pytest.mark.parametrize(
    ("label", "rate", "in_band_db"), [("wifi", 20e6, 2), ("ieee802154", 4e6, 0)]
)
def test_a_frame_as_weak_as_the_noise_is_named(label, rate, in_band_db):
    frames = [FRAMES[label](np.random.default_rng(seed), rate) for seed in range(20)]
    found = [recognised(scene_of(each, rate, in_band_db, k, 4000)) for k, each in enumerate(frames)]
    assert sum(bool(each and each.label == label) for each in found) >= 19


def test_a_frame_that_is_still_on_the_air_is_awaited():
    scene = scene_of(wifi(np.random.default_rng(0), 20e6, 200), 20e6, 15)
    burst = true_burst(replace(scene, samples=scene.samples[:45_000]))
    burst.box, burst.ended = replace(burst.box, stop=burst.air.stop), False
    assert Wifi().recognise(burst) is None
    assert Wifi().patience(burst) > 5e-3


def test_a_frame_of_40_mhz_or_one_slowed_to_the_radio_is_wifi():
    frame = wifi(np.random.default_rng(0), 56e6).samples
    both = shifted(frame, 56e6, -10e6) + 1j * shifted(frame, 56e6, 10e6)
    assert recognised(scene_of(Waveform(both, 36.6e6), 56e6, 15)).label == "wifi"
    slow = replace(wifi(np.random.default_rng(0), 20e6), bandwidth=4.14e6)
    assert recognised(scene_of(slow, 5e6, 15)).symbol_rate == 62_500


def test_no_training_field_in_a_million_samples_of_noise_tones_or_other_ofdm():
    rng = np.random.default_rng(2)
    comb = np.tile(white_noise(rng, 16), 250)
    for _ in range(50):
        others = comb, np.ones(4000, np.complex64), ofdm(rng, 20e6, 52, 312.5e3, 50).samples[:4000]
        samples = np.concatenate([*others, np.zeros(8000, np.complex64)])
        assert synchronise(samples + white_noise(rng, len(samples), 0.1)) is None


def test_no_oqpsk_header_in_random_chips_at_the_same_rate():
    for seed in range(100):
        waveform = fsk(4e6, random_bits(np.random.default_rng(seed), 1500), 2e6, 500e3)
        assert Oqpsk().recognise(true_burst(scene_of(waveform, 4e6, 15, seed, 1000))) is None
