"""Sigfox is known by its preamble and what follows it, at its baud rate."""

import numpy as np
import pytest
from gnuradio.rfclass.dsp.baseband import Baseband
from gnuradio.rfclass.protocols.sigfox import Sigfox
from gnuradio.rfclass.protocols.sigfox.frame import SPS, find_frame
from gnuradio.rfclass.protocols.sigfox.preamble import FALSE_ALARMS, STRIDE, PreambleScan
from gnuradio.rfclass.recordings import open_recording
from gnuradio.rfclass.signals import Air, Receiver, Waveform
from gnuradio.rfclass.signals.fsk import fsk
from gnuradio.rfclass.signals.ook import ook
from gnuradio.rfclass.signals.sigfox import FRAME_TYPES, sigfox, sigfox_frames
from gnuradio.rfclass.signals.waveform import bits_of, phasor, random_bits, white_noise

from support.searches import is_of, sightings_in
from support.technology import air_with

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
RATE = 24e3


def found_in(scene, dc=0j):
    rate = scene.sample_rate
    return sightings_in(Sigfox().search(rate, None), scene.samples, rate, dc=dc)


def right_of(scene, found):
    """How many frames were found. Nothing else may be."""
    right = sum(any(is_of(each, box, scene.sample_rate) for each in found) for box in scene.boxes)
    assert len(found) == right
    return right


def frame(rng, rate=RATE, **options):
    bits = sigfox_frames(rng, 0)[rng.integers(3)]
    return sigfox(rate, bits, smoothing=rng.uniform(0.1, 1), **options)


@pytest.mark.parametrize("size", FRAME_TYPES)
def test_each_repeat_is_found_early_and_has_the_length_of_its_type(size):
    rng = np.random.default_rng(size)
    air = Air(rng, RATE, 6.8)
    for repeat, bits in enumerate(sigfox_frames(rng, size)):
        air.add(sigfox(RATE, bits), round(repeat * 2.2 * RATE), 3e3, 0, drift=20)
    scene = air.received()
    for found, box in zip(found_in(scene), scene.boxes, strict=True):
        times = box.start / RATE, box.stop / RATE
        assert (found.box.start, found.box.stop) == pytest.approx(times, abs=0.005)
        assert found.found_at < times[0] + 0.42
        assert 10 * np.log10(found.power * RATE / 125e3) == pytest.approx(0, abs=1)


@pytest.mark.parametrize("snr_db", [-18, 40])
def test_a_frame_of_unknown_type_is_followed_to_its_end(snr_db):
    bits = np.concatenate([bits_of(0xAAAAA490, 32), random_bits(np.random.default_rng(0), 99)])
    scene = air_with(sigfox(RATE, bits), 3e3, snr_db, rate=RATE, tail=1).received()
    [found] = found_in(scene)
    assert found.box.stop == pytest.approx(scene.boxes[0].stop / RATE, abs=0.03)


@pytest.mark.parametrize(("snr_db", "least"), [(-20, 37), (60, 40)])
def test_faint_and_strong_frames(snr_db, least):
    rng = np.random.default_rng(0)
    air = Air(rng, RATE, 52)
    for number in range(40):
        start = round((1.28 * number + rng.uniform(0, 0.1)) * RATE)
        air.add(frame(rng), start, rng.uniform(-1e4, 1e4), snr_db, drift=rng.uniform(-20, 20))
    scene = air.received()
    assert right_of(scene, found_in(scene)) >= least


def test_a_hundred_at_once():
    rng, rate = np.random.default_rng(0), 80e3
    air = Air(rng, rate, 1.5)
    for channel in range(-50, 50):
        start = round(rng.uniform(0, 0.3) * rate)
        air.add(frame(rng, rate), start, 700 * channel, rng.uniform(-5, 15))
    scene = air.received()
    assert right_of(scene, found_in(scene)) >= 95


@pytest.mark.parametrize("missed_s", [0.03, 0.08, 0.13])
def test_a_stream_that_begins_inside_the_preamble(missed_s):
    for seed in range(5):
        air = Air(np.random.default_rng(seed), RATE, 1.3)
        box = air.add(frame(air.rng), -round(missed_s * RATE), 3e3, 0)
        [found] = found_in(air.received())
        assert (found.box.start, found.box.stop) == pytest.approx((0, box.stop / RATE), abs=0.005)


def test_on_the_dc_offset():
    air = air_with(frame(np.random.default_rng(0)), 10, -10, rate=RATE)
    scene = air.received(Receiver(dc=3))
    assert right_of(scene, found_in(scene, dc=3)) == 1


def test_in_a_wide_band():
    rate, bits = 4e6, sigfox_frames(np.random.default_rng(0), 0)[0][:45]
    scene = air_with(sigfox(rate, bits), -1.234e6, -15, rate=rate, lead=0.02, tail=0).received()
    assert right_of(scene, found_in(scene)) == 1


@pytest.mark.parametrize("snr_db", [-10, 50])
def test_600_baud(snr_db):
    for seed in range(10):
        packet = frame(np.random.default_rng(seed), 48e3, baud=600)
        scene = air_with(packet, 9e3, snr_db, rate=48e3, lead=0.003 * seed, seed=seed).received()
        [found], [box] = found_in(scene), scene.boxes
        times = box.start / 48e3, box.stop / 48e3
        assert (found.recognition.label, found.recognition.symbol_rate) == ("sigfox", 600)
        assert (found.box.start, found.box.stop) == pytest.approx(times, abs=2e-3)
        assert found.recognition.edges == pytest.approx((8400, 9600), abs=60)


def look_alikes(rng, baud):
    count, framed = round(130 / baud * RATE), sigfox_frames(rng, 0)[0]
    beat = np.sqrt(2) * phasor(baud / 4 / RATE * np.arange(count)).real
    yield Waveform(np.ones(count, np.complex64), baud)
    yield Waveform(beat.astype(np.complex64), baud)
    yield sigfox(RATE, random_bits(rng, 130), baud=baud)
    yield sigfox(RATE, framed, baud=1.25 * baud)
    yield ook(RATE, framed, baud, "manchester")
    for index in 0.5, 1.0:
        yield fsk(RATE, framed, baud, index * baud / 2, bt=0.5)


@pytest.mark.parametrize("snr_db", [-10, 10, 40])
@pytest.mark.parametrize("baud", [100, 600])
def test_what_is_like_it_gets_no_label(baud, snr_db):
    for number, signal in enumerate(look_alikes(np.random.default_rng(0), baud)):
        scene = air_with(signal, 2e3, snr_db, rate=RATE).received()
        assert found_in(scene) == [], number


def test_real_remotes_and_sensors_give_none(real_recordings):
    paths = sorted((real_recordings / "ism" / "mislabelled").glob("*.cu8"))
    assert paths
    for path in paths:
        recording = open_recording(path)
        samples = recording.read(0, recording.sample_count)
        assert sightings_in(Sigfox().search(250e3, None), samples, 250e3) == [], path.name


def test_the_scans_rate_of_false_alarms():
    seconds = 200
    noise = Baseband(white_noise(np.random.default_rng(0), round(seconds * RATE)), RATE)
    stated = seconds * 100 / STRIDE * FALSE_ALARMS
    assert 0.1 * stated < len(PreambleScan(100, RATE, 0).advance(noise)) < 1.5 * stated


def test_noise_has_no_signature_even_if_it_is_taken_for_loud():
    for noise in white_noise(np.random.default_rng(0), 500 * 800).reshape(500, -1):
        assert find_frame(Baseband(noise, SPS * 100), 1e-9) is None
