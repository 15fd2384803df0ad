"""Each class in its variants, and what must not pass for one."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from benchmarks.accuracy.technology_scenes import Score, busy_scene
from gnuradio import rfclass
from gnuradio.rfclass.recordings import find_labelled
from gnuradio.rfclass.signals import Air, Waveform, random_scene
from gnuradio.rfclass.signals.fsk import fsk, sun_fsk
from gnuradio.rfclass.signals.lora import lora
from gnuradio.rfclass.signals.sigfox import sigfox, sigfox_frames
from gnuradio.rfclass.signals.waveform import bits_of, random_bits

from support.technology import CHEAP_RECEIVER, RATE, air_with, assert_all_right, events_in, waveform

PAYLOAD = bytes(range(40))


@pytest.mark.parametrize("bandwidth", [125e3, 250e3, 500e3])
@pytest.mark.parametrize("factor", range(7, 13))
def test_lora_gets_its_true_factor_and_channel(factor, bandwidth):
    packet = lora(RATE, b"a", factor, bandwidth, downlink=factor % 2 == 0)
    scene = air_with(packet, 93e3, 12).received(CHEAP_RECEIVER)
    [event], [box] = assert_all_right(scene), scene.boxes
    edges = event.freq_lower_edge, event.freq_upper_edge
    assert edges == pytest.approx((box.lower_edge, box.upper_edge), abs=0.05 * bandwidth)
    assert (event.sample_start, event.sample_count) == pytest.approx(
        (box.start, box.stop - box.start), abs=500
    )
    assert event.snr_db == pytest.approx(12, abs=1)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(
    ("bit_rate", "index", "bt", "preamble_bytes", "delimiter"),
    [
        (50e3, 1.0, None, 4, 0x904E),
        (50e3, 0.5, 0.5, 8, 0x6F4E),
        (50e3, 3.2, None, 8, 0x904E),
        (100e3, 0.5, 0.5, 2, 0x7A0E),
        (150e3, 0.5, 1.0, 64, 0x632D),
        (200e3, 1.0, 2.0, 8, 0x904E),
    ],
)
def test_sun_fsk_modes(bit_rate, index, bt, preamble_bytes, delimiter, mirrored):
    frame = sun_fsk(
        RATE, PAYLOAD, bit_rate, index, bt=bt, preamble_bytes=preamble_bytes, delimiter=delimiter
    )
    if mirrored:
        frame = Waveform(frame.samples.conj(), frame.bandwidth, frame.label)
    assert_all_right(air_with(frame, -210e3).received(CHEAP_RECEIVER))


@pytest.mark.parametrize("sync_word", [0xD391, 0x2DD4, 0x0F4E, 0x904F])
def test_fsk_with_another_sync_word_is_unknown(sync_word):
    bits = [np.tile([0, 1], 32), bits_of(sync_word, 16), random_bits(np.random.default_rng(1), 400)]
    assert_all_right(air_with(fsk(RATE, np.concatenate(bits), 50e3, 25e3)).received())


@pytest.mark.parametrize("kind", ["ook", "two tones"])
def test_a_foreign_signal_in_pieces_is_one_unknown_event(kind):
    assert_all_right(air_with(waveform(kind)).received(CHEAP_RECEIVER))


def test_a_tone_burst_is_not_sigfox():
    tone = Waveform(np.ones(900_000, np.complex64), 100)
    assert_all_right(air_with(tone).received(CHEAP_RECEIVER))


def test_each_sigfox_repeat_is_its_own_event_even_on_one_frequency():
    rng, rate = np.random.default_rng(2), 250e3
    air = Air(rng, rate, 4.0)
    for repeat, (bits, frequency) in enumerate(
        zip(sigfox_frames(rng, 0), (31e3, 31e3, 32e3), strict=True)
    ):
        air.add(sigfox(rate, bits), round((0.2 + 1.2 * repeat) * rate), frequency, 10, drift=20)
    assert len(assert_all_right(air.received(CHEAP_RECEIVER))) == 3


@pytest.mark.parametrize(
    ("kind", "snr_db"), [("sigfox", -18), ("sf12", -8), ("sf7", -4), ("sun", 2)]
)
def test_weak_signals(kind, snr_db):
    assert_all_right(air_with(waveform(kind), snr_db=snr_db, tail=0.2).received(CHEAP_RECEIVER))


def test_random_scenes():
    score = Score()
    for seed in range(4):
        scene = random_scene((41, seed), RATE, 3, 8)
        score.add(events_in(scene), scene.boxes)
    assert score.sent.total() > 25
    assert len(score.missed) + len(score.extra) <= 1


def test_four_that_begin_together():
    assert_all_right(busy_scene(41, 4e6, 0.8, 4))


def test_real_recordings_get_their_folders_label(real_recordings):
    items = find_labelled(real_recordings / "technology")
    assert len(items) >= 15
    for item in items:
        airtime = Counter()
        for event in rfclass.classify(item.recording):
            airtime[event.label] += event.sample_count
        name = Path(item.recording.name).name
        label = next((each for each in ("wmbus", "zwave") if name.startswith(each)), item.label)
        assert airtime.most_common(1)[0][0] == label, name
        assert set(airtime) <= {label, "unknown"}, name
