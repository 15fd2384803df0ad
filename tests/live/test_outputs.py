"""Readers that stall, and sensors that vanish."""

import fcntl
import os
import select
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import pytest
from gnuradio import blocks, gr, rfclass
from gnuradio.rfclass.outputs.zmq import Publisher, Subscriber
from gnuradio.rfclass.pipeline.events import Event

from support.bursts import RATE
from support.sensor import RFCLASS, free_endpoint, live, running

SENSOR = """
import itertools, sys, time
from gnuradio.rfclass.outputs.zmq import Publisher
from gnuradio.rfclass.pipeline.events import Event
publisher = Publisher(sys.argv[1])
for number in itertools.count():
    publisher.add(Event("transmission", 0, 1, topic_seq=number, label=sys.argv[2]))
    time.sleep(0.05)
"""


@pytest.mark.parametrize("ending", ["seconds", signal.SIGINT])
def test_a_blocked_terminal_holds_up_neither_the_run_nor_its_end(toy_radio, ending):
    reading, writing = os.pipe()
    os.write(writing, bytes(fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)))
    endpoint = free_endpoint()
    command = [RFCLASS, "live", "--args", toy_radio.args, "--freq", "433.92M", "--rate", RATE]
    command += ["--json", "--zmq", endpoint, "--seconds", 2.5 if ending == "seconds" else 600]
    errors = writing if ending == signal.SIGINT else subprocess.PIPE
    events = []
    with (
        closing(Subscriber([endpoint], ["status/"])) as subscriber,
        subprocess.Popen(list(map(str, command)), stdout=writing, stderr=errors) as sensor,
    ):
        try:
            events += subscriber.receive(60)
            toy_radio.mute(1)  # which makes it write a warning too
            if ending != "seconds":
                events += subscriber.receive(30) + subscriber.receive(30)
                sensor.send_signal(ending)
            assert sensor.wait(20) == 0
        finally:
            sensor.kill()
            os.close(reading)
            os.close(writing)
        while more := subscriber.receive(0.1):
            events += more
        assert not sensor.stderr or b"lines were not printed" in sensor.stderr.read()
    assert events[-1].final and events[-1].classified > RATE / 2 and not events[-1].skipped


def test_a_reader_that_leaves_ends_the_run_quietly(toy_radio):
    tuning = ["--args", toy_radio.args, "--freq", "433.92M", "--rate", RATE]
    with running("live", *tuning, "--json") as sensor:
        sensor.next("status")
        sensor.process.stdout.close()
        assert sensor.process.wait(20) == 1 and not sensor.process.stderr.read()


def test_listen_stores_the_listening_time_of_topics_that_it_does_not_print(tmp_path):
    heard = {"source": "roof", "time": 1.8e9, "rate": 1e6, "frequency": 868e6, "duration": 0.01}
    options = ["--topic", "transmission/a/", "--store", tmp_path / "site.db", "--json"]
    with (
        Publisher("tcp://127.0.0.1:0") as sensor,
        running("listen", sensor.endpoint, *options) as listener,
    ):
        seconds = 0
        while not select.select([listener.process.stdout], [], [], 0.2)[0]:
            assert listener.process.poll() is None
            common = heard | {"time": heard["time"] + seconds, "topic_seq": seconds}
            for label in "ab":
                sensor.add(Event("transmission", seconds * 10**6, 10**4, label=label, **common))
            sensor.add(Event("status", seconds * 10**6, 10**6, **common))
            seconds += 1
        listener.end(signal.SIGINT)
    assert {(event["type"], event["label"]) for event in listener.events} == {("transmission", "a")}
    with closing(sqlite3.connect(tmp_path / "site.db")) as store:
        assert store.execute("SELECT DISTINCT label FROM transmissions").fetchall() == [("a",)]
        assert store.execute("SELECT DISTINCT frequency FROM listening").fetchall() == [(868e6,)]


@contextmanager
def sensor_at(path, label):
    """On leaving its `with` block it is killed; until then the test may freeze it."""
    with subprocess.Popen([sys.executable, "-c", SENSOR, f"ipc://{path}", label]) as process:
        try:
            yield process
        finally:
            process.kill()


def test_subscribers_find_a_sensor_again_after_it_lost_power(tmp_path_factory, caplog):
    """A frozen process, like a computer with no power, leaves its connections open and silent."""
    path = tmp_path_factory.mktemp("z") / "s"
    source, store = rfclass.label_zmq_source(f"ipc://{path}"), blocks.message_debug()
    flowgraph = gr.top_block()
    flowgraph.msg_connect(source, "events", store, "store")

    def block_hears(label):
        deadline = time.monotonic() + 30
        while not (count := store.num_messages()) or label not in str(store.get_message(count - 1)):
            assert time.monotonic() < deadline
            time.sleep(0.05)

    flowgraph.start()
    try:
        with (
            running("listen", f"ipc://{path}", "--json", "--seconds", 90) as listener,
            sensor_at(path, "before") as first,
        ):
            listener.next("transmission")
            block_hears("before")
            first.send_signal(signal.SIGSTOP)
            with sensor_at(path, "after"):
                listener.until(lambda event: event["label"] == "after")
                block_hears("after")
                said = listener.end(signal.SIGTERM)
    finally:
        flowgraph.stop()
        flowgraph.wait()
    for text in (said, caplog.text):
        assert 0 <= text.index("Lost the connection") < text.index(f"Reconnected to ipc://{path}")


def test_a_first_run_prints_only_events(toy_radio, tmp_path, monkeypatch):
    for name in ("HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("GR_CONF_LOG_LOG_FILE", "GR_CONF_LOG_LOG_LEVEL"):
        monkeypatch.delenv(name, raising=False)
    with live(toy_radio, RATE, "--seconds", 0.5) as sensor:
        assert "vmcircbuf" not in sensor.end()
    assert sensor.events[-1]["final"]
