import json
from dataclasses import replace

import numpy as np
import pytest
from gnuradio import rfclass
from gnuradio.rfclass.outputs.totals import Summary
from gnuradio.rfclass.pipeline.events import Event
from gnuradio.rfclass.pipeline.pipeline import Pipeline, Stream
from hypothesis import given
from hypothesis import strategies as st

from support.bursts import BURST, RATE, stream_of, tone
from support.chunks import chunk_sizes, cut

SENT = ["low", "high", "middle", "high"]


@pytest.fixture(scope="module")
def model(toy_model):
    return rfclass.load_model(toy_model)


def transmissions(events):
    return [event for event in events if event.type == "transmission"]


@given(sizes=chunk_sizes, rate=st.sampled_from([RATE, 100e6 / 333]))
def test_events_do_not_depend_on_the_chunks_and_come_with_their_deciding_sample(model, sizes, rate):
    samples, _ = stream_of(SENT, rate=rate, tail=0)
    whole, pieces = Pipeline(model, Stream(rate)), Pipeline(model, Stream(rate))
    events = []
    for chunk in cut(samples, sizes):
        found = pieces.push(chunk)
        assert all(0 < pieces.position - event.decided_at <= len(chunk) for event in found)
        events += found
    assert events + pieces.flush() == whole.push(samples) + whole.flush()


@pytest.mark.parametrize("rate", [RATE, 1e6, 100e6 / 33])
@pytest.mark.parametrize("gain", [1e-3, 30_000])
def test_neither_rate_nor_gain_changes_a_label_or_its_place(model, rate, gain):
    samples, starts = stream_of(SENT, rate=rate)
    found = rfclass.classify(samples * gain, model, sample_rate=rate, frequency=868e6)
    assert [event.label for event in found] == SENT
    assert [event.sample_start for event in found] == pytest.approx(starts, abs=40 * rate / RATE)
    assert found[0].freq_lower_edge < 868e6 - 60e3 < found[0].freq_upper_edge


def test_the_band_that_a_model_was_trained_on_is_picked_out_of_a_wider_stream(model):
    trained = replace(model, card=replace(model.card, centre_frequency=433.92e6))
    samples, _ = stream_of(SENT, rate=1e6)
    found = rfclass.classify(samples * tone(-280e3, len(samples), 1e6), trained, 1e6, 434.2e6)
    assert [event.label for event in found] == SENT
    assert found[0].freq_lower_edge < 433.86e6 < found[0].freq_upper_edge


def test_a_narrower_rate_is_refused(model):
    with pytest.raises(rfclass.RfclassError, match="trained at 250000 S/s"):
        Pipeline(model, Stream(200e3))


def test_a_gap_ends_a_transmission_and_is_counted(model):
    samples, starts = stream_of(["low", "high"])
    pipeline, middle = Pipeline(model, Stream(RATE, start_time=1e9)), starts[0] + BURST // 2
    events = pipeline.push(samples[:middle]) + pipeline.gap(BURST, "radio")
    events += pipeline.push(samples[middle + BURST :]) + pipeline.finish()
    first, second = transmissions(events)
    assert first.sample_start + first.sample_count == middle
    assert second.sample_start == pytest.approx(starts[1], abs=32)
    assert second.time == pytest.approx(1e9 + second.sample_start / RATE, abs=1e-6)
    assert (events[-1].classified, events[-1].lost) == (len(samples) - BURST, BURST)
    assert [event.seq for event in events] == list(range(len(events)))


def test_invalid_samples_are_counted_and_cost_no_label(model):
    samples, starts = stream_of(SENT)
    samples[[5, starts[0] + 900, starts[1] + 10]] = np.nan, np.inf, 1e30
    events = list(rfclass.stream([samples], RATE, model))
    assert [event.label for event in transmissions(events)] == SENT
    assert events[-1].invalid == 3


def test_a_doubtful_transmission_is_unknown(model):
    samples, [start] = stream_of(["low"])
    samples[start : start + BURST // 2] = 0.3 * tone(70e3, BURST // 2)
    strict = rfclass.load_model(model, threshold=0.8)
    assert [event.label for event in rfclass.classify(samples, strict, RATE)] == ["unknown"]


@pytest.mark.parametrize(
    ("length", "stride", "rate"), [(50, 1, RATE), (128, 1, RATE), (500, 100, RATE), (4096, 7, 1e6)]
)
def test_snapshots_together_give_the_events_of_each_alone(model, length, stride, rate):
    samples, starts = stream_of(SENT, rate=rate)
    samples[starts[0] + 9] = np.nan
    places = [start + shift for start in starts for shift in (-5000, -length // 2, 0)]
    snapshots = [samples[place : place + length] for place in places]
    classes, model = ([], []), rfclass.load_model(model, stride=stride)
    together, alone = (Pipeline(model, Stream(rate), on_windows=own.extend) for own in classes)
    expected = [event for each in snapshots for event in alone.push(each) + alone.flush()]
    assert together.push_snapshots(snapshots) == expected
    assert classes[0] == classes[1]
    assert len(expected) >= 8 or length < model.card.window
    assert together.status().invalid == alone.status().invalid == 2


def test_overlapping_transmissions_count_once_in_the_duty_cycle():
    summary = Summary()
    for _recording in range(2):
        for start, count in [(0, 4), (7, 1), (2, 4)]:
            summary.add(Event("transmission", start, count, label="a"), 1)
        summary.add(Event("status", 0, 10, classified=10, final=True), 1)
    assert summary.rows() == [("a", "6", "18.000 s", "70.00%")]


def test_an_event_survives_json():
    event = Event("transmission", 5, 9, label="é/x", time=1798884001.200345, confidence=0.5)
    fields = json.loads(event.to_json())
    assert fields["time"] == "2027-01-02T10:00:01.200345Z"
    assert Event.from_fields(fields | {"later": 1}) == event
    assert not replace(event, label="x13").topic.startswith(replace(event, label="x1").topic)


@pytest.mark.parametrize("junk", [[], 3, {"type": "gap"}, {"type": "new"}, {"type": []}])
def test_what_is_no_event_is_refused(junk):
    with pytest.raises(ValueError, match="not an event"):
        Event.from_fields(junk)
