"""`rfclass live`"""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import RfclassError
from . import options as shared
from . import radio_options as radio
from .radio_run import require_gnuradio, run_until_done


def live(
    args: radio.Args,
    freq: radio.Tuning,
    rate: radio.Rate,
    gain: radio.Gain = None,
    antenna: radio.Antenna = "",
    clock_source: radio.ClockSource = "",
    lo_offset: radio.LoOffset = 0.0,
    dwell: radio.Dwell = 1.0,
    model: shared.ModelPath = None,
    seconds: radio.Seconds = None,
    json: shared.Json = False,
    name: Annotated[str, typer.Option(help="The events' source. Default: the host name.")] = "",
    zmq: Annotated[
        str | None, typer.Option(metavar="ENDPOINT", help="Publish here: tcp://127.0.0.1:5555.")
    ] = None,
    key: Annotated[Path | None, typer.Option(help="Encrypt ZMQ with this .key_secret.")] = None,
    clients: Annotated[
        Path | None, typer.Option(help="Admit only subscribers whose .key is in this folder.")
    ] = None,
    store: shared.Store = None,
    mqtt: shared.Mqtt = None,
    save: shared.Save = None,
    save_label: shared.SaveLabel = None,
    save_isolated: shared.SaveIsolated = False,
    quota: shared.Quota = shared.QUOTA_MB,
    isolate: shared.Isolate = False,
    deep: shared.Deep = None,
    ppm: shared.Ppm = None,
    threshold: shared.Threshold = None,
    threads: shared.Threads = None,
    engine: shared.Engine = "auto",
    device: shared.Device = "cpu",
    labels: shared.Labels = None,
    window: shared.Window = None,
    stride: shared.Stride = None,
) -> None:
    """Label what a radio hears, until Ctrl-C."""
    require_gnuradio()
    from gnuradio import gr

    from ..blocks.classifier_block import Classifier
    from ..blocks.radio_block import RadioSource
    from ..outputs.zmq import Publisher
    from .live_view import LiveView
    from .outputs import ChosenOutputs
    from .unblocked import unblocked

    if (key or clients) and not zmq:
        raise RfclassError("--key and --clients are for ZMQ; add --zmq ENDPOINT")
    loaded = shared.chosen_model(model, threshold, labels, window, stride)
    with (
        unblocked(),
        ChosenOutputs(store, mqtt, save, save_label, save_isolated, quota, live=True) as outputs,
    ):
        if zmq:
            outputs.outputs.append(Publisher(zmq, key, clients))
        source = RadioSource(args, freq, rate, gain, antenna, clock_source, lo_offset, dwell)
        classifier = Classifier(
            loaded,
            source.sample_rate,
            frequency=source.frequency,
            live=True,
            source=name,
            engine=engine,
            threads=shared.thread_count(threads),
            device=device,
            isolate=isolate,
            deep=deep,
            ppm=ppm,
            serial=source.serial,
            keep_signals=outputs.keep_signals,
        )
        outputs.set_serial(source.serial)
        classifier.saver = outputs.saver
        source.sweep.on_air = lambda: classifier.pipeline.on_air
        flowgraph = gr.top_block("rfclass live")
        flowgraph.connect(source, classifier)
        with LiveView(source.sample_rate, json, len(source.sweep.plan.centres)) as view:
            classifier.listeners += [outputs.add, view.add]
            run_until_done(flowgraph, classifier, seconds, view.refresh)
