"""`rfclass live`"""

from pathlib import Path
from typing import Annotated

import typer

from . import options as shared
from . import radio_options as radio
from .radio_run import require_gnuradio, run_until_done


def live(
    args: radio.Args,
    freq: radio.Frequency,
    rate: radio.Rate,
    gain: radio.Gain = None,
    antenna: radio.Antenna = "",
    clock_source: radio.ClockSource = "",
    lo_offset: radio.LoOffset = 0.0,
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
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep transmissions here, as SigMF.")
    ] = None,
    save_label: Annotated[
        list[str] | None, typer.Option(help="Keep only this label or pattern. Repeatable.")
    ] = None,
    quota: Annotated[float, typer.Option(min=0, metavar="MB", help="The most in --save.")] = 1000,
    isolate: shared.Isolate = False,
    deep: shared.Deep = None,
    ppm: shared.Ppm = None,
    threshold: shared.Threshold = None,
    threads: Annotated[int, typer.Option(min=1, max=1024, help="The engine's threads.")] = 1,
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
    from ..blocks.zmq_blocks import LabelZmqSink
    from ..outputs.sigmf import Saver
    from .live_view import LiveView

    loaded = shared.chosen_model(model, threshold, labels, window, stride)
    saver = Saver(save, save_label or [], int(quota * 1e6)) if save else None
    sink = LabelZmqSink(zmq, key=key, clients=clients) if zmq else None
    source = RadioSource(args, freq, rate, gain, antenna, clock_source, lo_offset)
    classifier = Classifier(
        loaded,
        source.sample_rate,
        frequency=source.frequency,
        live=True,
        source=name,
        engine=engine,
        threads=threads,
        device=device,
        isolate=isolate,
        deep=deep,
        ppm=ppm,
    )
    classifier.saver = saver
    flowgraph = gr.top_block("rfclass live")
    flowgraph.connect(source, classifier)
    if sink:
        flowgraph.msg_connect(classifier, "events", sink, "events")
    with LiveView(source.sample_rate, json) as view:
        classifier.listeners.append(view.add)
        run_until_done(flowgraph, classifier, seconds, view.refresh)
