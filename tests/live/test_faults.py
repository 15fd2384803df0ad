"""The real UHD driver, with a radio that goes wrong."""

import gc
import signal
import time
from datetime import datetime

import pytest
from benchmarks.peers import random_model
from gnuradio import gr, rfclass, uhd

from support.bursts import BURST, PAUSE, RATE, TONES, labels_of, of_type, stream_of, tone
from support.fake_n210 import GPS_AHEAD_S, FakeN210
from support.flowgraphs import chain_of, events_of
from support.sensor import PACKET, live

PERIOD = BURST + PAUSE


def whole_bursts(sensor, count=3):
    """The next few, each of which must bear the label of the tone that it is."""
    found = [
        sensor.until(lambda e: e["type"] == "transmission" and e["sample_count"] >= BURST)
        for _ in range(count)
    ]
    for event in found:
        assert (
            event["freq_lower_edge"] < 433.92e6 + TONES[event["label"]] < event["freq_upper_edge"]
        )
    return found


def samples_off(event):
    """How far the event lies from the nearest burst of its label in the looped file."""
    expected, loop = PAUSE + list(TONES).index(event["label"]) * PERIOD, len(TONES) * PERIOD
    return abs((event["sample_start"] - expected + loop / 2) % loop - loop / 2)


def seconds_off_utc(event):
    stamp = datetime.fromisoformat(event["time"].replace("Z", "+00:00")).timestamp()
    return abs(time.time() - stamp)


def test_losses_that_the_driver_reports_are_exact(toy_radio, toy_model):
    with live(toy_radio, RATE, "--model", toy_model) as sensor:
        whole_bursts(sensor)
        for fault, lost in [
            (lambda: toy_radio.drop(3), 3 * PACKET),
            (lambda: toy_radio.overflow(0.05), 0.05 * RATE),
        ]:
            fault()
            gap = sensor.next("gap")
            assert (gap["sample_count"], gap["estimated"], gap["cause"]) == (lost, False, "radio")
            assert all(samples_off(event) <= 32 for event in whole_bursts(sensor))
        sensor.end(signal.SIGINT)
    assert sensor.events[-1]["lost"] == 3 * PACKET + 0.05 * RATE


def test_a_loss_that_the_driver_misses_is_estimated(toy_radio, toy_model):
    with live(toy_radio, RATE, "--model", toy_model) as sensor:
        sensor.next("status")
        toy_radio.drop(32)
        gap = sensor.next("gap")
    assert gap["estimated"]
    assert gap["sample_count"] == pytest.approx(32 * PACKET, abs=2 * PACKET)


def test_the_run_outlasts_a_halt_a_mute_and_a_pulled_cable(toy_radio, toy_model):
    with live(toy_radio, RATE, "--model", toy_model) as sensor:
        whole_bursts(sensor)
        toy_radio.mute(0.5)
        assert sensor.next("gap")["sample_count"] == pytest.approx(0.5 * RATE, abs=3 * PACKET)
        whole_bursts(sensor)
        for fault, least_s in [(toy_radio.halt, 0), (lambda: toy_radio.unplug(4), 4)]:
            fault()
            assert sensor.next("gap")["sample_count"] > least_s * RATE
            assert seconds_off_utc(whole_bursts(sensor)[-1]) < 0.5
        assert "reopening" in sensor.end(signal.SIGTERM)
    assert any(status["sample_count"] == 0 for status in of_type(sensor.events, "status"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_flushes_the_open_transmission(play, toy_model, number):
    with play(tone(70e3, 25_000) / 2) as radio, live(radio, RATE, "--model", toy_model) as sensor:
        sensor.next("start")
        sensor.end(number)
    assert labels_of(sensor.events) == ["high"] and sensor.events[-1]["final"]


def test_a_coerced_rate_is_used_and_resampled(play, toy_model):
    rate = 100e6 / 33
    with (
        play(stream_of(list(TONES), rate=rate)[0]) as radio,
        live(radio, 3e6, "--model", toy_model) as sensor,
    ):
        whole_bursts(sensor)
        assert "3030303" in sensor.end(signal.SIGINT)
    assert sensor.events[-1]["rate"] == pytest.approx(rate)


@pytest.mark.parametrize(("gps", "ahead_s"), [("locked", GPS_AHEAD_S), ("unlocked", 0)])
def test_a_gpsdo_gives_the_time_if_it_has_a_fix(tmp_path, gps, ahead_s):
    stream_of(["low"])[0].tofile(tmp_path / "air.cf32")
    with (
        FakeN210(tmp_path / "air.cf32", loop=True, gps=gps) as radio,
        live(radio, RATE, "--clock-source", "gpsdo") as sensor,
    ):
        sensor.next("status")
        assert seconds_off_utc(sensor.next("transmission")) == pytest.approx(ahead_s, abs=0.9)
        assert ("no fix" in sensor.end(signal.SIGINT)) == (gps == "unlocked")


def test_a_retune_moves_the_events(toy_radio, toy_model):
    source = rfclass.radio_source(toy_radio.args, 433.92e6, RATE)
    classifier, flowgraph = rfclass.classifier(toy_model, source.sample_rate), gr.top_block()
    flowgraph.connect(source, classifier)
    with events_of(flowgraph, classifier) as next_event:
        before = next_event(lambda event: event.type == "transmission")
        source.set_frequency(868e6)
        after = next_event(lambda e: e.freq_lower_edge > 800e6 and e.sample_count >= BURST)
    assert before.freq_lower_edge < 434e6
    assert after.freq_lower_edge < 868e6 + TONES[after.label] < after.freq_upper_edge
    assert samples_off(after.fields()) <= 32


@pytest.mark.parametrize("name", ["classifier", "chain"])
def test_a_model_too_slow_skips_and_every_sample_is_accounted_for(name, play, tmp_path):
    model = random_model(tmp_path / "slow.pt", sample_rate=RATE).path
    chain = chain_of(name, model, RATE, engine="torchscript")
    with play(tone(10e3, 25_000) / 2) as radio:
        source, flowgraph = uhd.usrp_source(radio.args, uhd.stream_args("fc32")), gr.top_block()
        source.set_samp_rate(RATE)
        flowgraph.connect(source, *chain)
        with events_of(flowgraph, chain[-1]) as next_event:
            next_event(lambda event: event.cause == "overload")
            radio.drop(5)
            next_event(lambda event: event.cause == "radio")
            chain[0].finish()
            sent = source.nitems_written(0) + 5 * PACKET
            status = next_event(lambda event: event.final)
        del source, flowgraph  # the driver must close the radio while it still answers
        gc.collect()
    assert status.lost == 5 * PACKET and status.skipped > 0 and status.classified > 0
    assert status.classified + status.skipped + status.lost == pytest.approx(sent, abs=20 * PACKET)
    assert status.queue_peak < 3 * RATE
