"""What the Classifier gives beside its events: PDUs and short tags, and its filter."""

from dataclasses import replace

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, rfclass
from gnuradio.rfclass.blocks.messages import from_pmt, to_pmt
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.pipeline.events import Event
from gnuradio.rfclass.pipeline.within import Within

from support import bursts
from support.bursts import labels_of, of_type
from support.flowgraphs import run, tag
from support.technology import RATE, air_with, waveform

CENTRE = 868e6


@pytest.fixture(scope="module")
def scene():
    """Two transmissions that begin together."""
    air = air_with(waveform("sf7"), -250e3, 25, tail=0.1)
    air.add(waveform("sun"), air.boxes[0].start + 500, 200e3, 25)
    return air.received()


def pdus_of(samples, classifier):
    flowgraph, debug = gr.top_block(), blocks.message_debug()
    flowgraph.connect(blocks.vector_source_c(samples), classifier)
    flowgraph.msg_connect(classifier, "bursts", debug, "store")
    flowgraph.run()
    pdus = [debug.get_message(index) for index in range(debug.num_messages())]
    assert all(map(pmt.is_pdu, pdus))
    return [(pmt.to_python(pmt.car(pdu)), pmt.to_python(pmt.cdr(pdu))) for pdu in pdus]


@pytest.mark.parametrize("rate", [None, 400e3])
def test_a_pdu_holds_one_transmission_alone(scene, rate):
    classifier = rfclass.classifier(None, RATE, frequency=CENTRE, burst_rate=rate)
    pdus = {
        about["label"]: (about, samples) for about, samples in pdus_of(scene.samples, classifier)
    }
    assert set(pdus) == {box.label for box in scene.boxes}
    for box in scene.boxes:
        about, samples = pdus[box.label]
        assert about["rate"] == rate if rate else about["rate"] < RATE
        middle = (box.lower_edge + box.upper_edge) / 2
        assert about["centre"] - CENTRE == pytest.approx(middle, abs=10e3)
        times = (about["signal_start"] + np.arange(len(samples)) / about["rate"]) * RATE
        envelope = np.abs(samples[(times > box.start + 200) & (times < box.stop - 200)])
        assert len(envelope) > 0.9 * (box.stop - box.start) / RATE * about["rate"]
        assert envelope.std() < 0.1 * envelope.mean()  # with its neighbour, it would beat


def test_tags_of_bursts_lie_where_they_should_on_any_number_of_threads(scene):
    starts = [event for event in rfclass.stream([scene.samples], RATE) if event.type == "start"]
    classifier = rfclass.classifier(None, RATE, threads=2)
    tags = run(scene.samples, [classifier], most_a_call=4000).tags
    assert [at for at, *_ in tags] == sorted(event.decided_at for event in starts)
    tags = run(scene.samples, [rfclass.classifier(None, RATE, tags="short")]).tags
    found = {(key, label): at for at, key, label in tags}
    for box in scene.boxes:
        edges = found["start", box.label], found["end", box.label]
        assert edges == pytest.approx((box.start, box.stop), abs=0.0005 * RATE)


def test_two_models_in_one_classifier_name_technology_and_device(scene, toy_model):
    shipped = rfclass.load_model()
    knows_none = replace(shipped, card=replace(shipped.card, settings={}))
    for technology, wanted in ((shipped, {"lora_sf7", "ieee802154g"}), (knows_none, {"unknown"})):
        classifier = rfclass.classifier([toy_model, technology], RATE, isolate=True)
        events = of_type(run(scene.samples, [classifier]).events)
        assert {event["technology"] for event in events} == wanted
        assert all(event["label"] == event["device"] in bursts.TONES for event in events)


def test_a_whole_band_model_gives_pdus_too(toy_model):
    samples, _ = bursts.stream_of(list(bursts.TONES))
    pdus = pdus_of(samples, rfclass.classifier(toy_model, bursts.RATE))
    assert [about["device"] for about, _ in pdus] == list(bursts.TONES)
    for about, signal in pdus:
        assert about["centre"] == pytest.approx(bursts.TONES[about["label"]], abs=1e3)
        assert np.median(np.abs(signal)) == pytest.approx(bursts.LEVEL, rel=0.05)


@pytest.mark.parametrize("style", ["short", "both"])
def test_short_tags_lie_on_the_first_and_last_sample(toy_model, style):
    sent, rate, lost_at, lost = ["low", "high"], bursts.RATE, 18000, 777
    samples, starts = bursts.stream_of(sent)
    clock = [tag(0, "rx_time", 5.0), tag(lost_at, "rx_time", 5 + (lost_at + lost) / rate)]
    chain = [rfclass.classifier(toy_model, rate, tags=style)]
    outcome = run(samples, chain, clock, keep_items=True, most_a_call=500)
    np.testing.assert_array_equal(outcome.items, samples)
    assert of_type(outcome.events, "gap")
    for key, offset in (("start", 0), ("end", bursts.BURST)):
        found = [(at, label) for at, name, label in outcome.tags if name == key]
        assert [label for _, label in found] == sent
        assert [at - offset for at, _ in found] == pytest.approx(starts, abs=64)
    assert any(name == "rfclass" for _, name, _ in outcome.tags) == (style == "both")


@pytest.mark.parametrize("wrong", [{"tags": "long"}, {"burst_rate": -1.0}])
def test_wrong_arguments_are_refused(wrong):
    with pytest.raises(RfclassError):
        rfclass.classifier(None, RATE, **wrong)


@pytest.mark.parametrize("upstream", [0, 1])
def test_within_keeps_one_technology_with_or_without_a_classifier_upstream(scene, upstream):
    chain = [rfclass.classifier(None, RATE) for _ in range(upstream)]
    events = run(scene.samples, [*chain, rfclass.classifier(None, RATE, within="lora_*")]).events
    assert labels_of(events) == labels_of(events, "start") == ["lora_sf7"]
    assert [event["seq"] for event in events] == [0, 1, 2]


def test_a_classifier_upstream_vouches_for_a_model_that_knows_no_technology():
    within, own = Within("lora_*"), Event("transmission", 5000, 9000, label="unit_1")
    assert within.filter([own], RATE) == []
    within.add_upstream(Event("start", 50000, 4000, label="lora_sf7"), RATE)
    within.add_upstream(Event("start", 5000, 4000, label="sigfox"), RATE)
    assert within.filter([], RATE) == []
    within.add_upstream(Event("start", 5100, 4000, label="lora_sf7"), RATE)
    assert within.filter([], RATE) == [own]


@pytest.mark.parametrize("fields", [{}, {"device": "é", "symbol_rate": 50e3, "time": 1.8e9}])
def test_an_event_survives_pmt_and_only_names_become_symbols(fields):
    event = Event("transmission", 2**40, 9, label="a", technology="b", modulation="fsk", **fields)
    message = pmt.deserialize_str(pmt.serialize_str(to_pmt(event)))
    assert from_pmt(message) == event
    texts = {name for name, value in pmt.to_python(message).items() if isinstance(value, str)}
    assert texts <= {"type", "source", "label", "model", "technology", "device", "modulation"}
