import logging
from dataclasses import replace

import numpy as np
import pytest
from benchmarks.accuracy import isolation as users
from gnuradio import rfclass
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.pipeline.isolation import isolate
from gnuradio.rfclass.signals import Air

from support.bursts import labels_of, noise, stream_of
from support.flowgraphs import run
from support.technology import air_with, true_burst, waveform

RATE = users.RATE


def shared_band(rng, sent, rate=RATE, symbol_rate=20e3):
    """`sent` maps labels to offsets. They are on the air together, 1 ms apart."""
    air = Air(rng, rate, 0.2)
    for number, (label, offset) in enumerate(sent.items()):
        signal = users.modulated(rng, label, rate, symbol_rate)
        air.add(signal, round((0.1 + number / 1000) * rate), offset, rng.uniform(15, 25))
    return air.received().samples


def in_order(events):
    return [event.label for event in sorted(events, key=lambda event: event.sample_start)]


@pytest.mark.parametrize(("label", "error"), [("bpsk", 1e-3), ("qpsk", 1e-3), ("fsk", 0.03)])
@pytest.mark.parametrize("rate", [None, 100e3])
def test_a_burst_comes_centred_at_unit_power_and_at_its_rate(label, error, rate):
    sent = users.modulated(np.random.default_rng(1), label, RATE, 20e3)
    burst = true_burst(air_with(sent, 123e3, 30).received())
    burst.box = replace(burst.box, lower=burst.box.lower + 3e3)
    samples, starts = isolate(burst, rate, 128)
    assert len(samples) / users.SYMBOLS == pytest.approx(5 if rate else 4, rel=0.01)
    assert len(starts) == len(samples) - 127
    assert np.mean(np.abs(samples) ** 2) == pytest.approx(1, abs=0.02)
    if label == "fsk":
        turns = np.angle(samples[1:] * samples[:-1].conj()) / (2 * np.pi)
        offset = np.quantile(turns, [0.1, 0.9]).mean()
    else:
        offset = np.fft.fftfreq(1 << 16)[np.abs(np.fft.fft(samples**4, 1 << 16)).argmax()] / 4
    assert abs(offset) * len(samples) / users.SYMBOLS < error  # of the symbol rate


def test_pauses_have_no_vote_and_a_short_burst_fills_a_window():
    burst = true_burst(air_with(waveform("ook"), snr_db=30).received())
    samples, starts = isolate(burst, 200e3, 16)
    assert 0.1 < len(starts) / len(samples) < 0.6
    assert np.mean(np.abs(samples[starts + 8]) ** 2) == pytest.approx(1, abs=0.1)
    samples, starts = isolate(burst, 200e3, 1 << 16)
    assert (len(samples), starts.tolist()) == (1 << 16, [0])


def test_a_users_network_labels_signals_at_any_offset_level_and_symbol_rate(tmp_path):
    model, rng = users.users_network(tmp_path / "mine.pt", steps=300), np.random.default_rng(2)
    for label in users.LABELS * 3:
        assert users.labels_in(users.scene_of(rng, label, 25), model) == [label]
    samples = shared_band(rng, {"qpsk": -300e3, "fsk": 100e3, "bpsk": 200e3})
    events = run(samples, [rfclass.classifier(model, RATE, isolate=True, threads=2)]).events
    assert sorted(labels_of(events)) == sorted(users.LABELS)
    assert {event["technology"] for event in events if "label" in event} == {"unknown"}


def test_a_cvnn_trained_to_isolate_does_so_by_itself_in_any_band(tmp_path):
    rng, rates = np.random.default_rng(3), {"slow": 10e3, "fast": 25e3}
    for label, symbol_rate in rates.items():
        (folder := tmp_path / "set" / label).mkdir(parents=True)
        for take in range(3):
            samples = shared_band(rng, {"fsk": 50e3}, 250e3, symbol_rate)
            samples.tofile(folder / f"{take}_250k.cf32")
    report = rfclass.train(tmp_path / "set", tmp_path / "m.pt", isolate=True, epochs=8)
    assert report["accuracy"] == 1
    air = Air(rng, RATE, 0.2)
    air.add(users.modulated(rng, "fsk", RATE, rates["fast"]), 100_000, -310e3, 15)
    air.add(users.modulated(rng, "fsk", RATE, rates["slow"]), 105_000, 220e3, 30)
    assert in_order(rfclass.classify(air.received().samples, tmp_path / "m.pt", RATE)) == [
        "fast",
        "slow",
    ]

    (folder := tmp_path / "set" / "idle").mkdir()
    noise(50_000, rng).tofile(folder / "0_250k.cf32")
    with pytest.raises(RfclassError, match="no transmission found to train 'idle'"):
        rfclass.train(tmp_path / "set", tmp_path / "m.pt", isolate=True)


def test_a_model_that_hears_part_of_a_stream_says_which_once(toy_model, caplog):
    model = rfclass.load_model(toy_model)
    model = replace(model, card=replace(model.card, name="part", centre_frequency=868.1e6))
    with caplog.at_level(logging.WARNING):
        rfclass.classify(stream_of(["low"])[0], model, 250e3, 868.1e6)
        rfclass.classify(np.zeros(9999, np.complex64), model, RATE, 868.3e6, isolate=True)
        assert not caplog.messages
        for _ in range(2):
            rfclass.classify(np.zeros(9999, np.complex64), model, RATE, 868.3e6)
    [message] = caplog.messages
    assert "part hears only 867.975 to 868.225 MHz" in message
