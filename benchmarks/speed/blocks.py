"""The other blocks in a flowgraph, on one core, beside what GNU Radio offers for the job."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pmt
import zmq
from gnuradio import blocks, gr, pdu, rfclass, zeromq
from gnuradio.rfclass.blocks.messages import to_pmt
from gnuradio.rfclass.outputs.zmq import JOIN_S, Publisher
from gnuradio.rfclass.pipeline.events import Event
from numpy.lib.stride_tricks import sliding_window_view

from ..harness import Row, best_seconds, flowgraph_seconds, on_cores
from ..peers import carrier, random_model, torchscript_rate

RATE, ANY_PORT = 20e6, "tcp://127.0.0.1:0"
SMALL, MIDDLING, LARGE = 1 << 17, 1 << 21, 1 << 25
EVENT, EVENT_COUNT = Event("transmission", 0, 1, label="lora_sf7", time=time.time()), 900


class PlainSlicer(gr.sync_block):
    """The stride-1 slicer that a user would write."""

    def __init__(self, window: int) -> None:
        gr.sync_block.__init__(self, "plain_slicer", [np.complex64], [(np.complex64, window)])
        self.set_history(window)

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        count, window = output_items[0].shape
        output_items[0][:] = sliding_window_view(input_items[0], window)[:count]
        return count


def measure() -> Iterator[Row]:
    with on_cores(1), tempfile.TemporaryDirectory() as name:
        carrier(LARGE).tofile(file := Path(name, "busy.cf32"))
        yield from _slicers(file)
        model = random_model(Path(name, "cvnn.pt"), sample_rate=RATE)
        baseline = torchscript_rate(model)
        for engine, count in (("auto", MIDDLING), ("torchscript", SMALL)):
            classifier = rfclass.torchscript_classifier(model, RATE, engine=engine)
            ours = _rate(file, count, rfclass.window_slicer(model=model), classifier)
            what = f"Slicer and TorchScript Classifier, engine {engine}"
            yield Row(what, ours * 1e6, "windows/s", "TorchScript", baseline)
        yield _display(file)
        yield from _zmq()


def _rate(file: Path, count: int, *chain: object) -> float:
    return count / flowgraph_seconds(file, count, chain) / 1e6


def _slicers(file: Path) -> Iterator[Row]:
    for window, stride, count, peer, name in (
        (100, 1, MIDDLING, PlainSlicer(100), "a plain Python block"),
        (500, 500, LARGE, blocks.stream_to_vector(8, 500), "Stream to Vector"),
    ):
        ours, peers = (
            _rate(file, count, slicer, blocks.null_sink(8 * window))
            for slicer in (rfclass.window_slicer(window, stride), peer)
        )
        yield Row(f"Window Slicer, {window} by {stride}", ours, "MS/s", name, peers)


def _display(file: Path) -> Row:
    """Without the drawing, which the screen paces."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from gnuradio import qtgui
    from PyQt5.QtWidgets import QApplication

    _application = QApplication([])
    ours = _rate(file, LARGE, rfclass.label_display(RATE))
    peers = _rate(file, LARGE, qtgui.waterfall_sink_c(512, 0, 0, RATE, "", 1, None))
    return Row("Label Display", ours, "MS/s", "QT GUI Waterfall Sink", peers)


def _zmq() -> Iterator[Row]:
    fields = EVENT.fields()
    with closing(Publisher(ANY_PORT)) as ours, zmq.Context().socket(zmq.PUB) as bare:
        seconds = best_seconds(lambda: [ours.add(EVENT) for _ in range(EVENT_COUNT)])
        peers = best_seconds(lambda: [bare.send_json(fields) for _ in range(EVENT_COUNT)])
    yield Row("publishing", EVENT_COUNT / seconds, "events/s", "send_json", EVENT_COUNT / peers)
    sink, stock = rfclass.label_zmq_sink(ANY_PORT), zeromq.pub_msg_sink(ANY_PORT)
    ours = _relayed(sink, "events", rfclass.label_zmq_source(sink.endpoint), "events")
    peers = _relayed(stock, "in", zeromq.sub_msg_source(stock.last_endpoint()), "out")
    yield Row("Label ZMQ Sink to Source", ours, "events/s", "ZMQ PUB to SUB Message", peers)


def _relayed(sink: gr.basic_block, into: str, source: gr.basic_block, out_of: str) -> float:
    flowgraph, store = gr.top_block(), blocks.message_debug()
    idle = pdu.pdu_remove(pmt.PMT_NIL)
    flowgraph.msg_connect(idle, "pdus", sink, into)  # a block with no connection never runs
    flowgraph.msg_connect(source, out_of, store, "store")
    flowgraph.start()
    time.sleep(2 * JOIN_S)
    messages, port = [to_pmt(EVENT)] * EVENT_COUNT, pmt.intern(into)
    began = time.perf_counter()
    for message in messages:
        sink.to_basic_block()._post(port, message)
    while store.num_messages() < EVENT_COUNT and time.perf_counter() < began + 10:
        time.sleep(0.002)
    rate = store.num_messages() / (time.perf_counter() - began)
    flowgraph.stop()
    flowgraph.wait()
    return rate
