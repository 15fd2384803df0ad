"""LoRa below the noise, and inside another packet."""

from dataclasses import replace

import numpy as np
import pytest
from benchmarks.accuracy.lora_sigfox import FLOOR_DB
from gnuradio.rfclass.dsp.baseband import Baseband
from gnuradio.rfclass.protocols.lora import Lora, Mode
from gnuradio.rfclass.protocols.lora.interference import without_packet
from gnuradio.rfclass.protocols.lora.preamble import CHEAP_CHIPS, FALSE_ALARMS, STRIDE, PreambleScan
from gnuradio.rfclass.recordings import open_recording
from gnuradio.rfclass.signals import Air, Receiver, random_message
from gnuradio.rfclass.signals.lora import lora
from gnuradio.rfclass.signals.waveform import white_noise

from support.searches import is_of, sightings_in
from support.technology import air_with, true_burst

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
RATE = 200e3


def found_in(scene, deep=None, hosts=()):
    """`hosts` are the numbers of the packets that energy shows."""
    bursts = [true_burst(scene, number) for number in hosts]
    for burst in bursts:
        opening = replace(burst.box, stop=burst.box.start + burst.box.duration / 3)
        burst.recognition = Lora().recognise(replace(burst, box=opening, ended=False))

    def heard(now):
        return [
            replace(
                each, box=replace(each.box, stop=min(each.box.stop, now)), ended=each.box.stop < now
            )
            for each in bursts
            if each.box.start < now < each.box.stop + 0.1
        ]

    return sightings_in(
        Lora().search(scene.sample_rate, deep), scene.samples, scene.sample_rate, heard
    )


@pytest.mark.parametrize("factor", FLOOR_DB)
def test_at_the_demodulators_floor(factor):
    rng, count = np.random.default_rng(factor), 10 if factor < 11 else 5
    packets = [lora(RATE, b"a", factor, downlink=downlink) for downlink in (False, True)]
    period = round(1.6 * len(packets[0].samples))
    air = Air(rng, RATE, (count + 0.2) * period / RATE)
    for number in range(count):
        start = number * period + int(rng.integers(period // 8))
        air.add(packets[number % 2], start, rng.uniform(-3e4, 3e4), FLOOR_DB[factor])
    scene = air.received(Receiver(dc=2, spurs=((0.13, 1),)))
    found = found_in(scene)
    assert all(any(is_of(each, box, RATE) for box in scene.boxes) for each in found)
    assert 0.9 * count <= len(found) <= count
    snr_db = 10 * np.log10(np.median([each.power for each in found]) * RATE / 125e3)
    assert snr_db == pytest.approx(FLOOR_DB[factor], abs=1.5)


@pytest.mark.parametrize(("factor", "bandwidth"), [(7, 250e3), (9, 250e3), (8, 500e3), (11, 500e3)])
def test_wider_modes_get_their_own_label(factor, bandwidth):
    scene = air_with(lora(1e6, b"ab", factor, bandwidth), 90e3, -2, lead=0.02).received()
    [found] = found_in(scene)
    assert is_of(found, scene.boxes[0], 1e6)


@pytest.mark.parametrize(
    ("rate", "deep", "count"), [(3e6, None, 0), (3e6, True, 1), (1e6, False, 0)]
)
def test_the_rate_sets_the_default_and_deep_overrules(rate, deep, count):
    scene = air_with(lora(rate, b"a", 7), 1e5, -5, rate=rate, lead=0.01, tail=0.01).received()
    assert len(found_in(scene, deep)) == count


@pytest.mark.parametrize(("host", "guest"), [(10, 7), (9, 8)])
@pytest.mark.parametrize("louder_db", [-20, 0, 25])
def test_a_packet_inside_another(host, guest, louder_db):
    air = air_with(lora(RATE, bytes(range(30)), host), 20e3, 25, rate=RATE, lead=0.01)
    air.add(lora(RATE, b"ab", guest), 35_000, 22e3, 25 + louder_db)
    scene = air.received()
    [found] = found_in(scene, deep=False, hosts=[0])
    assert is_of(found, scene.boxes[1], RATE)


@pytest.mark.parametrize("factor", [7, 8, 10])
def test_a_strong_packet_and_its_image_give_no_sighting(factor):
    air = air_with(lora(5e5, b"abcd", factor), 130e3, 45, rate=5e5, lead=0.03)
    assert found_in(air.received(Receiver(image=0.003)), hosts=[0]) == []


def test_strong_foreign_signals_and_spurs_give_none():
    rng = np.random.default_rng(0)
    air = Air(rng, RATE, 4)
    for number, kind in enumerate(("ook", "fsk", "ofdm", "ieee802154g", "sigfox") * 3):
        air.add(random_message(rng, kind, RATE)[0], number * 45_000, 0, rng.uniform(10, 60))
    assert found_in(air.received(Receiver.random(rng))) == []


def test_real_remotes_and_sensors_give_none(real_recordings):
    paths = sorted((real_recordings / "ism" / "mislabelled").glob("*.cu8"))
    assert paths
    for path in paths:
        recording = open_recording(path)
        samples = recording.read(0, recording.sample_count)
        assert sightings_in(Lora().search(250e3, None), samples, 250e3) == [], path.name


def test_the_scans_rate_of_false_alarms():
    mode, seconds = Mode(7, 125e3), 5
    noise = Baseband(white_noise(np.random.default_rng(0), seconds * 10**6), 1e6)
    looks = 2 * 8 * seconds / (STRIDE * mode.period)  # in two directions and eight bandwidths
    stated = looks * FALSE_ALARMS * CHEAP_CHIPS / mode.chips
    assert 0.1 * stated < len(PreambleScan(mode, 1e6, 0).advance(noise)) < 1.5 * stated
    assert sightings_in(Lora().search(1e6, None), noise.samples, 1e6) == []


def test_a_fast_packet_is_taken_out_of_a_narrower_channel():
    samples = white_noise(np.random.default_rng(0), 4096)
    left = without_packet(Baseband(samples, 62.5e3), Mode(7, 125e3), Mode(5, 500e3))
    assert left.samples.std() == pytest.approx(samples.std(), rel=0.3)
