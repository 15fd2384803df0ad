import time

import numpy as np
import pytest
from benchmarks.air import meters
from gnuradio import blocks, gr, rfclass
from gnuradio.rfclass.blocks import backlog as limits
from gnuradio.rfclass.blocks.backlog import Backlog, Data, Gap, Skip, Tag

PIECE = 100


@pytest.fixture
def backlog(monkeypatch):
    """Live, with room for 20 pieces."""
    monkeypatch.setattr(limits, "LIVE_BYTES", 20 * 8 * PIECE)
    made = Backlog()
    made.live = True
    return made


def data(number, age_s=0.0):
    samples = np.full(PIECE, number, np.complex64)
    return Data(samples, samples, [Tag(1, number, None, None)], time.monotonic() - age_s)


def drained(backlog):
    return list(iter(lambda: backlog.take(10**9, 0), None))


def test_it_asks_for_haste_before_it_skips_and_then_skips_only_the_oldest(backlog):
    depths = []
    for number in range(21):
        backlog.put(data(number))
        depths.append(backlog.deep)
    assert depths == [False] * 10 + [True] * 11
    skip, rest = drained(backlog)
    assert skip == Skip(6 * PIECE, 6 * PIECE, [Tag(n * PIECE + 1, n, None, None) for n in range(6)])
    assert rest.samples[::PIECE].tolist() == list(range(6, 21))
    assert not backlog.deep


def test_if_haste_does_not_help_it_skips_enough_for_bursts_to_be_judged_again(backlog):
    for number in range(28):
        backlog.put(data(number))
    assert not backlog.deep and backlog.count


def test_late_data_is_skipped_and_a_gap_keeps_its_place(backlog):
    backlog.put(data(0, age_s=3), Gap(7, "radio"), data(1, age_s=2.5), data(2, age_s=0.1))
    assert [type(piece) for piece in drained(backlog)] == [Skip, Gap, Skip, Data]


def test_a_deep_backlog_costs_the_judging_of_bursts_and_no_sample(monkeypatch):
    samples, hurried = meters(1e6, 2, 30).samples, []
    monkeypatch.setattr(limits, "LIVE_BYTES", 1.1 * samples.nbytes)
    monkeypatch.setattr(limits, "LIVE_DELAY_S", 1e9)
    classifier, flowgraph, events = rfclass.classifier(None, 1e6, live=True), gr.top_block(), []
    push = classifier.pipeline.push

    def stalled_push(chunk):
        while not classifier.backlog.ended:
            time.sleep(0.01)
        hurried.append(classifier.pipeline.hurried)
        return push(chunk)

    classifier.pipeline.push = stalled_push
    classifier.listeners.append(events.append)
    flowgraph.connect(blocks.vector_source_c(samples), classifier)
    flowgraph.run()
    assert any(hurried) and not hurried[-1]
    assert (events[-1].classified, events[-1].skipped) == (len(samples), 0)
    judged = [event for event in events if event.topic == "transmission/ieee802154g/"]
    assert judged and events[-1].dropped
    assert len(judged) + events[-1].dropped >= 30  # an unjudged burst may count in pieces
