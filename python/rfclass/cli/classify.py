"""`rfclass classify`"""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import RfclassError
from . import options as shared


def classify(
    files: Annotated[list[str], typer.Argument(help="Recordings; - is standard input.")],
    model: shared.ModelPath = None,
    rate: shared.Rate = None,
    freq: shared.Frequency = None,
    format: shared.Format = None,
    channel: shared.Channel = None,
    json: shared.Json = False,
    annotate: Annotated[
        bool, typer.Option("--annotate", help="Add the labels to each file's SigMF metadata.")
    ] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="OUT.png", help="Draw a labelled spectrogram.")
    ] = None,
    windows: Annotated[
        Path | None, typer.Option(metavar="OUT.npy", help="Save the best class of every window.")
    ] = None,
    isolate: shared.Isolate = False,
    deep: shared.Deep = None,
    ppm: shared.Ppm = None,
    threshold: shared.Threshold = None,
    threads: shared.Threads = None,
    engine: shared.Engine = "auto",
    device: shared.Device = "cpu",
    scheduler: shared.Scheduler = None,
    labels: shared.Labels = None,
    window: shared.Window = None,
    stride: shared.Stride = None,
) -> None:
    """Label the transmissions in recordings."""
    from ..options import Options
    from .classifying import Outputs, classify_files

    for output in filter(None, (plot, windows)):
        if len(files) > 1:
            raise RfclassError("--plot and --windows take one recording; run once for each")
        if output.is_dir() or not output.resolve().parent.is_dir():
            raise RfclassError(f"{output}: cannot be written; name a file in a folder that exists")
        if output.resolve() in (Path(files[0]).resolve(), *map(Path.resolve, model or [])):
            raise RfclassError(f"{output}: it is an input; give the output another name")
    if "-" in files and (plot or annotate or len(files) > 1):
        raise RfclassError("standard input can only be classified alone; save it to a file")
    all_done = classify_files(
        files,
        {"rate": rate, "frequency": freq, "format": format, "channel": channel},
        shared.chosen_model(model, threshold, labels, window, stride),
        Options(engine, shared.thread_count(threads), device, isolate, deep, ppm),
        Outputs(json, annotate, plot, windows),
        scheduler,
    )
    if not all_done:
        raise typer.Exit(1)
