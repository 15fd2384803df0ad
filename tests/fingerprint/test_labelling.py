import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from benchmarks.accuracy.fingerprint_scenes import hopping_answers, judged_in_turn, outcome
from gnuradio.rfclass.dsp.baseband import Baseband
from gnuradio.rfclass.options import Options
from gnuradio.rfclass.pipeline.pipeline import Pipeline, Stream
from gnuradio.rfclass.recordings import Labelled, Recording
from gnuradio.rfclass.signals import Fleet
from gnuradio.rfclass.signals.fsk import fsk
from gnuradio.rfclass.signals.lora import lora
from gnuradio.rfclass.signals.ook import ook
from gnuradio.rfclass.signals.waveform import filtered, random_bits, shifted, white_noise
from hypothesis import given, settings
from hypothesis import strategies as st

from support.fleets import answers, fitted, recorded, share_right, transmissions


def events(model, chunks, threads=1):
    pipeline = Pipeline(model, Stream(model.card.sample_rate), Options(threads=threads))
    return [found for chunk in chunks for found in pipeline.push(chunk)] + pipeline.flush()


def heard(fleet, unit, sent, taps=(1,), quiet=9000):
    rng = np.random.default_rng(unit)
    samples = filtered(
        np.pad(fleet.transmitter(unit).send(rng, sent, fleet.rate), quiet), np.array(taps)
    )
    return samples + white_noise(rng, len(samples), 1e-3)


def test_another_days_packets_are_named(fleet, model):
    assert share_right(model, recorded(fleet, range(8), day=1, packets=3), 3) >= 0.9


def test_strangers_are_unknown(fleet, model):
    given = [label for _, label in answers(model, recorded(fleet, range(8, 28), day=1, packets=1))]
    assert given.count("unknown") >= 0.7 * 20
    assert model.card.figures["simulated_day"]["auc"] > 0.95
    assert model.card.figures["other_kinds"]["unknown"] == 1


@pytest.mark.parametrize("standard", ["fsk", "ook", "wifi"])
def test_other_signals_hold_through_a_ppm_of_drift(standard):
    fleet = Fleet(standard, seed=1)
    model = fitted(recorded(fleet, range(5), day=0, packets=10))
    outdoors = replace(fleet, drift=1e-6 * fleet.frequency)
    assert share_right(model, recorded(outdoors, range(5), day=1, packets=3), 3) >= 0.9


def test_radios_that_hop_and_overlap_are_named_with_their_technology(fleet, model):
    assert hopping_answers(model, fleet, range(8), 20).count("right") >= 19


def test_a_weak_packet_gives_one_event_and_seldom_a_wrong_name(fleet, model):
    packets, _ = judged_in_turn(model, replace(fleet, snr_db=(5, 5)), [*range(8)] * 3)
    outcomes = [outcome(unit, event.label) for unit, (event,) in packets]
    assert outcomes.count("right") >= 12 and outcomes.count("wrong") <= 1


@pytest.mark.parametrize("change", ["spreading factor", "channel", "notch", "retuned"])
def test_a_radio_is_known_whatever_it_changes(fleet, model, change):
    sent = lora(fleet.rate, b"other", 9 if change == "spreading factor" else 7).samples
    samples = heard(fleet, 3, sent, (0, 1, 0.9j * 1j**-0.7) if change == "notch" else (1,))
    shift = {"channel": 0.0, "retuned": 40e3}.get(change, 0.0)
    frequency = fleet.frequency + shift + (200e3 if change == "channel" else 0)
    recording = Recording.from_array(shifted(samples, fleet.rate, -shift), fleet.rate, frequency)
    assert [event.label for event in transmissions(model, recording)] == ["unit_03"]


def test_another_kind_of_signal_is_unknown(fleet, model):
    sent = fsk(fleet.rate, random_bits(np.random.default_rng(0), 1500), 50e3, 25e3).samples
    _, final = events(model, [heard(fleet, 3, sent)])
    assert (final.label, final.confidence) == ("unknown", 0)


def test_a_device_that_sends_other_timing_is_unknown():
    fleet, bits = Fleet("ook", seed=1), random_bits(np.random.default_rng(0), 40)
    model = fitted(recorded(fleet, [0], day=0, packets=8))
    sent = [ook(fleet.rate, bits, *timing) for timing in [(4e3,), (2e3,), (4e3, "position")]]
    labels = [events(model, [heard(fleet, 0, each.samples)])[-1].label for each in sent]
    assert labels == ["unit_00", "unknown", "unknown"]


def test_the_label_comes_early_and_again_at_the_end(fleet, model):
    sent, lead = lora(fleet.rate, bytes(100)).samples, 40_000  # the noise floor is learnt first
    early, final = events(model, [heard(fleet, 2, sent, quiet=lead)])
    assert (early.type, early.label, final.label) == ("start", "unit_02", "unit_02")
    assert early.decided_at < lead + len(sent) / 3
    assert (final.sample_start, final.sample_count) == pytest.approx((lead, len(sent)), abs=64)


@settings(max_examples=8)
@given(cuts=st.lists(st.integers(0, 50_000), max_size=30))
def test_events_depend_on_neither_the_chunks_nor_the_threads(fleet, model, cuts):
    samples = fleet.record(1, day=2, packets=3).samples
    assert events(model, np.split(samples, sorted(cuts)), threads=2) == events(model, [samples])


def test_an_endless_signal_is_cut_late_in_flat_memory(fleet, model):
    second = heard(fleet, 4, np.tile(lora(fleet.rate, bytes(9)).samples, 25))[9000:-9000]
    pipeline, found, peaks = Pipeline(model, Stream(fleet.rate)), [], []
    tracemalloc.start()
    for _ in range(42):
        found += [event for event in pipeline.push(second) if event.type == "transmission"]
        peaks.append(tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()
    assert [event.label for event in found] == ["unit_04"] * 2
    assert min(event.duration for event in found) >= 15
    assert peaks[-1] < 1.2 * peaks[21]


def test_devices_of_pure_noise_come_out_at_chance():
    def bursts(seed, count):
        rng = np.random.default_rng(seed)
        levels = np.repeat(np.float32([0, 0, 0, 1] * count + [0]), 8000)
        noise = Baseband(white_noise(rng, len(levels)), 1e6).channel(0, 300e3, 1e6, skirt=0.1)
        samples = noise.samples * levels + white_noise(rng, len(levels), 1e-3)
        return Recording.from_array(samples, 1e6)

    model = fitted([Labelled(bursts(unit, 6), f"u{unit}") for unit in range(25)])
    pairs = answers(model, [Labelled(bursts(99 + unit, 4), f"u{unit}") for unit in range(25)])
    assert len(pairs) == 100
    assert sum(true == given for true, given in pairs) <= 10


@pytest.mark.parametrize("shape", [(-1,), (-1, 1000)], ids=["continuous", "snapshots"])
def test_recordings_with_no_idle_air(shape):
    def endless(unit, seed):
        rng = np.random.default_rng([unit, seed])
        sent = fsk(250e3, random_bits(rng, 2000), 25e3, 12.5e3).samples
        samples = shifted(sent, 250e3, 3e3 * unit) + white_noise(rng, len(sent), 0.01)
        return Labelled(Recording.from_array(samples.reshape(shape), 250e3), f"u{unit}")

    model = fitted([endless(unit, 0) for unit in range(3)])
    expected = 1 if len(shape) == 1 else 20
    assert share_right(model, [endless(unit, 1) for unit in range(3)], expected) >= 0.95
