"""From a packet's first sample reaching the Classifier to its `start` event at a subscriber."""

import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from gnuradio import gr, rfclass
from gnuradio.rfclass.models.file import Model
from gnuradio.rfclass.signals import TECHNOLOGIES, Fleet, Scene, random_scene

from ..harness import Row
from ..peers import random_model

RATE = 1e6
BATCH = 500  # samples that the radio hands over at a time
SUBSCRIBER = """
import json, sys, time, zmq
socket = zmq.Context().socket(zmq.SUB)
socket.connect(sys.argv[1])
socket.subscribe("")
print(flush=True)
heard = []
while not (event := json.loads(socket.recv_multipart()[1])).get("final"):
    heard.append([time.monotonic(), event])
json.dump(heard, sys.stdout)
"""


class PacedSource(gr.sync_block):
    """Hands each sample over no sooner than a radio could."""

    def __init__(self, samples: np.ndarray) -> None:
        gr.sync_block.__init__(self, "paced", None, [np.complex64])
        self._samples, self.began = samples, 0.0
        self.handed_over = np.zeros(len(samples) // BATCH + 1)  # when, for each batch

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        self.began = self.began or time.monotonic()
        start = self.nitems_written(0)
        chunk = self._samples[start : start + min(BATCH, len(output_items[0]))]
        time.sleep(max(self.began + (start + len(chunk)) / RATE - time.monotonic(), 0))
        output_items[0][: len(chunk)] = chunk
        self.handed_over[-(-start // BATCH) : -(-(start + len(chunk)) // BATCH)] = time.monotonic()
        return len(chunk) or -1


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        model = random_model(Path(name, "cvnn.pt"), sample_rate=RATE)
    delays = _delays_ms(Fleet("fsk", sample_rate=RATE).record(0, 0, packets=1000), model)
    yield _row("CVNN", [delay for group in delays.values() for delay in group])
    delays = defaultdict(list)
    for seed in range(4):
        for label, group in _delays_ms(random_scene(seed, RATE, 12, 32), None).items():
            delays[label] += group
    yield from (_row(label, delays[label]) for label in TECHNOLOGIES if delays[label])


def _row(what: str, delays: list[float]) -> Row:
    what = f"{what}, {len(delays)} packets: median {np.median(delays):.1f} ms, p99"
    return Row(what, float(np.percentile(delays, 99)), "ms")


def _delays_ms(scene: Scene, model: Model | None) -> dict[str, list[float]]:
    source, flowgraph = PacedSource(scene.samples), gr.top_block()
    classifier = rfclass.classifier(model, RATE, live=True)
    sink = rfclass.label_zmq_sink("tcp://127.0.0.1:0")
    flowgraph.connect(source, classifier)
    flowgraph.msg_connect(classifier, "events", sink, "events")
    command = [sys.executable, "-c", SUBSCRIBER, sink.endpoint]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as subscriber:
        subscriber.stdout.readline()
        time.sleep(0.3)  # to join
        flowgraph.run()
        heard = json.load(subscriber.stdout)
    delays = defaultdict(list)
    for box in scene.boxes:
        for when, event in heard:
            if (
                event["type"] == "start"
                and (model or event["label"] == box.label)
                and abs(event["sample_start"] - box.start) < (box.stop - box.start) / 4
                and event["freq_lower_edge"] < box.upper_edge
                and event["freq_upper_edge"] > box.lower_edge
            ):
                delays[box.label].append(1e3 * (when - source.handed_over[box.start // BATCH]))
                break
    return delays
