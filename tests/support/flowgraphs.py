"""Run samples through real flowgraphs."""

import queue
from contextlib import contextmanager
from dataclasses import dataclass

import pmt
from gnuradio import blocks, gr, rfclass


def tag(offset, key, value, srcid="test"):
    fields = {"offset": offset, "key": pmt.intern(key), "srcid": pmt.intern(srcid)}
    if key == "rx_time":
        value = pmt.make_tuple(pmt.from_uint64(int(value)), pmt.from_double(value % 1))
    else:
        value = pmt.to_pmt(value)
    return gr.tag_utils.python_to_tag(fields | {"value": value})


def chain_of(name, model, rate, **options):
    """The blocks of one of the ways to classify, in order."""
    if name == "classifier":
        return [rfclass.classifier(model=model, sample_rate=rate, **options)]
    slicer = rfclass.window_slicer(model=None if name == "plain slicer" else model)
    if name == "scripted chain":
        options["engine"] = "torchscript"
    return [slicer, rfclass.torchscript_classifier(model=model, sample_rate=rate, **options)]


def publishing(samples, chain, sink, repeat=False):
    flowgraph = gr.top_block()
    flowgraph.connect(blocks.vector_source_c(samples, repeat), *chain)
    flowgraph.msg_connect(chain[-1], "events", sink, "events")
    return flowgraph


@contextmanager
def events_of(flowgraph, classifier):
    """Run the flowgraph; yields a function that waits for the next event of some kind."""
    events = queue.Queue()
    classifier.listeners.append(events.put)
    flowgraph.start()
    try:
        yield lambda wanted: next(filter(wanted, iter(lambda: events.get(timeout=30), None)))
    finally:
        flowgraph.stop()
        flowgraph.wait()


@dataclass
class Outcome:
    events: list
    tags: list  # (offset, key, value)
    items: list


def run(samples, chain, tags=(), keep_items=False, most_a_call=10**7):
    flowgraph, debug = gr.top_block(), blocks.message_debug()
    size = chain[-1].ports[0].dtype.itemsize
    tag_sink, sink = blocks.tag_debug(size, ""), blocks.vector_sink_c(size // 8)
    tag_sink.set_display(False)
    tag_sink.set_save_all(True)
    flowgraph.connect(blocks.vector_source_c(samples, tags=list(tags)), *chain, tag_sink)
    if keep_items:
        flowgraph.connect(chain[-1], sink)
    if hasattr(chain[-1], "pipeline"):
        flowgraph.msg_connect(chain[-1], "events", debug, "store")
    flowgraph.run(most_a_call)
    events = [pmt.to_python(debug.get_message(index)) for index in range(debug.num_messages())]
    found = [
        (found.offset, str(found.key), pmt.to_python(found.value))
        for found in tag_sink.current_tags()
        if str(found.key) != "rfclass_slicing"
    ]
    return Outcome(events, sorted(found, key=lambda item: item[:2]), sink.data())
