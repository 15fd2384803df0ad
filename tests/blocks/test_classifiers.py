import gc
from dataclasses import replace

import numpy as np
import pytest
import torch
from gnuradio import blocks, gr, rfclass

from support.bursts import BURST, RATE, labels_of, of_type, stream_of, tone
from support.flowgraphs import chain_of, run, tag

SENT = ["low", "high", "middle"]
each_chain = pytest.mark.parametrize(
    "name", ["classifier", "chain", "plain slicer", "scripted chain"]
)


@each_chain
def test_a_file_that_ends_in_mid_burst_gives_the_events_of_the_command(name, toy_model):
    samples = stream_of(SENT, tail=0)[0][:-4000]
    outcome = run(samples, chain_of(name, toy_model, RATE))
    expected = rfclass.classify(samples, toy_model, RATE)
    assert labels_of(outcome.events) == labels_of(outcome.events, "start") == SENT
    for event, wanted in zip(of_type(outcome.events), expected, strict=True):
        assert event["sample_start"] == wanted.sample_start
        assert event["sample_count"] == wanted.sample_count
        assert event["snr_db"] == pytest.approx(wanted.snr_db, abs=0.2)
    assert [value for _, _, value in outcome.tags] == of_type(outcome.events, "start")
    assert outcome.events[-1]["classified"] == len(samples)


@pytest.mark.parametrize("most_a_call", [100, 10**7])
def test_samples_pass_through_and_a_tag_sits_where_its_label_was_decided(toy_model, most_a_call):
    samples, _ = stream_of(SENT)
    chain, own = chain_of("classifier", toy_model, RATE), [tag(77, "mine", 1)]
    outcome = run(samples, chain, own, keep_items=True, most_a_call=most_a_call)
    starts = [e for e in rfclass.stream([samples], RATE, toy_model) if e.type == "start"]
    np.testing.assert_array_equal(outcome.items, samples)
    assert [found[:2] for found in outcome.tags] == [(77, "mine")] + [
        (event.decided_at, "rfclass") for event in starts
    ]


@each_chain
def test_radio_tags_give_gaps_frequency_rate_and_time(name, toy_model):
    samples, starts = stream_of(SENT, rate=2 * RATE)
    lost_at, lost, retuned_at = starts[0] + 2 * BURST + 500, 1234, starts[2] - 7001
    tags = [
        tag(0, "rx_time", 1.8e9),
        tag(0, "rx_rate", 2 * RATE),
        tag(0, "rx_freq", 433e6),
        tag(lost_at, "rx_time", 1.8e9 + (lost_at + lost) / (2 * RATE)),
        tag(retuned_at, "rx_freq", 868e6),
    ]
    events = run(
        np.delete(samples, slice(lost_at, lost_at + lost)), chain_of(name, toy_model, RATE), tags
    ).events
    [gap], found = of_type(events, "gap"), of_type(events)
    assert (gap["sample_start"], gap["sample_count"], gap["estimated"]) == (lost_at, lost, False)
    assert labels_of(events) == SENT
    assert [event["sample_start"] for event in found] == pytest.approx(starts, abs=80)
    assert [round(event["freq_lower_edge"] / 1e6) for event in found] == [433, 433, 868]
    assert found[2]["time"] == pytest.approx(1.8e9 + starts[2] / (2 * RATE), abs=2e-4)
    assert events[-1]["classified"] + events[-1]["lost"] == len(samples)


def test_the_class_of_every_window_is_a_stream(toy_model):
    samples, starts = stream_of(SENT)
    flowgraph, sink = gr.top_block(), blocks.vector_sink_s()
    classifier = rfclass.classifier(model=toy_model, sample_rate=RATE, windows=True)
    flowgraph.connect(blocks.vector_source_c(samples), classifier)
    flowgraph.connect((classifier, 1), sink)
    flowgraph.run()
    labels = np.array(rfclass.load_model(toy_model).card.labels)[sink.data()]
    assert len(labels) == len(samples) - 99
    assert [set(labels[start + 99 : start + BURST - 199]) for start in starts] == [
        {x} for x in SENT
    ]


class Rotation(torch.nn.Module):
    def forward(self, x):
        turn = (x[:, 0, :-1] * x[:, 1, 1:] - x[:, 1, :-1] * x[:, 0, 1:]).mean(1)
        return torch.stack([-turn, turn], 1)


@pytest.mark.parametrize("stride", [1, 7, 64, 100, None])
@pytest.mark.parametrize("engine", ["auto", "torchscript"])
def test_any_torchscript_model_runs_at_any_stride(tmp_path, stride, engine):
    torch.jit.script(Rotation()).save(tmp_path / "mine.pt")
    samples, starts = stream_of(["low", "high"])
    slicer = rfclass.window_slicer(64, stride) if stride else blocks.stream_to_vector(8, 64)
    classifier = rfclass.torchscript_classifier(
        tmp_path / "mine.pt", RATE, labels=["below", "above"], window=64, engine=engine
    )
    events = run(samples, [slicer, classifier]).events
    assert labels_of(events) == ["below", "above"]
    assert [event["sample_start"] for event in of_type(events)] == pytest.approx(starts, abs=128)


def test_an_exception_ends_an_endless_run_with_its_message(toy_model, caplog):
    classifier = rfclass.classifier(model=toy_model, sample_rate=RATE)
    flowgraph, narrower = gr.top_block(), [tag(5000, "rx_rate", RATE / 2)]
    flowgraph.connect(blocks.vector_source_c([0] * 9999, True, 1, narrower), classifier)
    flowgraph.run()
    assert "was trained at" in str(classifier.error) and "was trained at" in caplog.text


def test_blocks_that_nothing_refers_to_survive(toy_model):
    flowgraph, debug = gr.top_block(), blocks.message_debug()
    chain = chain_of("chain", toy_model, RATE)
    flowgraph.connect(blocks.vector_source_c(stream_of(["low"])[0]), *chain)
    flowgraph.msg_connect(chain[-1], "events", debug, "store")
    del chain
    gc.collect()
    flowgraph.run()
    assert debug.num_messages() == 3


def test_a_flowgraph_runs_again(toy_model):
    source = blocks.vector_source_c(stream_of(SENT)[0])
    classifier, flowgraph, events = rfclass.classifier(toy_model, RATE), gr.top_block(), []
    classifier.listeners.append(lambda event: events.append(event.fields()))
    flowgraph.connect(source, classifier)
    for _ in range(2):
        flowgraph.run()
        source.rewind()
    assert labels_of(events) == SENT * 2


def test_model_and_threshold_change_while_running(toy_model, tmp_path):
    model = rfclass.load_model(toy_model)
    other = replace(model, card=replace(model.card, name="other"))
    classifier, flowgraph, seen = rfclass.classifier(model, RATE), gr.top_block(), []
    samples, [start] = stream_of(["low"])
    samples[start : start + BURST // 3] = 0.3 * tone(70e3, BURST // 3)

    def steer(event):
        if event.type == "transmission":
            seen.append((event.model, event.label))
            if len(seen) == 1:
                assert not classifier.set_model(tmp_path / "absent.pt")
                assert classifier.set_model(other)
            elif seen[-1] == ("other", "low"):
                classifier.set_threshold(0.9)
            elif seen[-1] == ("other", "unknown"):
                classifier.finish()

    classifier.listeners.append(steer)
    flowgraph.connect(blocks.vector_source_c(samples, True), classifier)
    flowgraph.run()
    assert classifier.error is None
    assert seen[0] == ("toy", "low") and ("other", "unknown") in seen
