import json
import threading
import time
from contextlib import closing
from dataclasses import replace

import pmt
import pytest
import zmq
from gnuradio import blocks, gr, rfclass, zeromq
from gnuradio.rfclass.outputs.zmq import HEARTBEAT_MS, Publisher, Subscriber
from gnuradio.rfclass.pipeline.events import Event

from support.bursts import RATE, stream_of, tone
from support.flowgraphs import chain_of, publishing

ANY_PORT = "tcp://127.0.0.1:0"
SENT = ["low", "high", "middle"]


def received(subscriber):
    events = []
    while batch := subscriber.receive(0.3):
        events += batch
    return events


@pytest.mark.parametrize("name", ["classifier", "chain"])
def test_the_last_event_of_a_file_reaches_a_plain_subscriber(name, toy_model):
    chain, sink = chain_of(name, toy_model, RATE), rfclass.label_zmq_sink(endpoint=ANY_PORT)
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.rcvtimeo = 5000
        socket.subscribe("transmission/")
        socket.connect(sink.endpoint)
        publishing(stream_of(SENT, tail=0)[0][:-2000], chain, sink).run()
        frames = [socket.recv_multipart() for _ in SENT]
    assert [topic.decode() for topic, _ in frames] == [f"transmission/{x}/" for x in SENT]
    assert [json.loads(body)["label"] for _, body in frames] == SENT


def test_stopping_a_flowgraph_delivers_the_open_transmission(toy_model):
    sink = rfclass.label_zmq_sink(ANY_PORT)
    with closing(Subscriber([sink.endpoint])) as subscriber:
        chain = [blocks.throttle(8, RATE), *chain_of("classifier", toy_model, RATE)]
        flowgraph = publishing(tone(70e3, 25_000), chain, sink, repeat=True)
        flowgraph.start()
        assert subscriber.receive(10)[0].type == "start"
        flowgraph.stop()
        flowgraph.wait()
        assert [event.type for event in received(subscriber)] == ["transmission", "status"]


class Collector(gr.basic_block):
    def __init__(self):
        gr.basic_block.__init__(self, "collector", None, None)
        self.events, self.done = [], threading.Event()
        self.message_port_register_in(pmt.intern("in"))
        self.set_msg_handler(pmt.intern("in"), self.collect)

    def collect(self, message):
        self.events.append(pmt.to_python(message))
        if self.events[-1].get("final"):
            self.done.set()


@pytest.mark.parametrize("format", ["json", "pmt"])
def test_events_reach_another_flowgraph(format, toy_model):
    sink, collector = rfclass.label_zmq_sink(ANY_PORT, format=format), Collector()
    ours = format == "json"
    source = (rfclass.label_zmq_source if ours else zeromq.sub_msg_source)(sink.endpoint)
    receiver = gr.top_block()
    receiver.msg_connect(source, "events" if ours else "out", collector, "in")
    receiver.start()
    publishing(stream_of(SENT)[0], chain_of("classifier", toy_model, RATE), sink).run()
    collector.done.wait(10)
    receiver.stop()
    receiver.wait()
    assert [e["label"] for e in collector.events if e["type"] == "transmission"] == SENT


def test_the_default_is_loopback_and_a_taken_port_is_refused():
    with closing(Publisher(ANY_PORT)) as first, pytest.raises(rfclass.RfclassError, match="in use"):
        rfclass.label_zmq_sink(first.endpoint)
    assert rfclass.label_zmq_sink.__init__.__defaults__[0].startswith("tcp://127.0.0.1:")


def test_a_subscriber_that_stalls_blocks_nothing_and_learns_what_it_lost():
    event = Event("transmission", 0, 1, label="x", source="y" * 4000)
    with (
        closing(Publisher(ANY_PORT)) as publisher,
        closing(Subscriber([publisher.endpoint], ["transmission/x/"])) as subscriber,
    ):
        for number in range(20_000):
            publisher.add(replace(event, topic_seq=number))
        count = len(received(subscriber))
        publisher.add(replace(event, topic_seq=20_000))
        assert len(received(subscriber)) == 1
        assert subscriber.lost == 20_000 - count > 0


def test_a_stalled_subscriber_outlasts_its_heartbeats_and_its_sensor():
    with Publisher(ANY_PORT) as publisher:
        subscriber = Subscriber([publisher.endpoint])
        for number in range(1500):
            publisher.add(Event("gap", 0, 1, topic_seq=number))
    with closing(subscriber):
        time.sleep(2.5 * HEARTBEAT_MS / 1000)
        assert len(received(subscriber)) == 1500


def test_curve_admits_only_known_clients(tmp_path, cli):
    (tmp_path / "allowed").mkdir()
    for name in ("sensor", "allowed/friend", "stranger"):
        cli("keys", tmp_path / name)
    assert (tmp_path / "sensor.key_secret").stat().st_mode & 0o077 == 0
    assert "exists" in cli("keys", tmp_path / "sensor", fails=True).stderr
    publisher = Publisher(ANY_PORT, tmp_path / "sensor.key_secret", tmp_path / "allowed")
    subscribers = [
        Subscriber(
            [publisher.endpoint], (), tmp_path / "sensor.key", tmp_path / f"{name}.key_secret"
        )
        for name in ("allowed/friend", "stranger")
    ] + [Subscriber([publisher.endpoint])]
    publisher.add(Event("gap", 0, 1))
    assert [len(subscriber.receive(0.5)) for subscriber in subscribers] == [1, 0, 0]
    for end in (publisher, *subscribers):
        end.close()
