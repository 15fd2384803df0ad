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
    plot_span: Annotated[
        str | None, typer.Option(metavar="START:STOP", help="Draw only these seconds.")
    ] = None,
    windows: Annotated[
        Path | None, typer.Option(metavar="OUT.npy", help="Save the best class of every window.")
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
    scheduler: shared.Scheduler = None,
    labels: shared.Labels = None,
    window: shared.Window = None,
    stride: shared.Stride = None,
) -> None:
    """Label the transmissions in recordings."""
    from ..files import PICTURE, WINDOW_LABELS, check_output
    from ..options import Options
    from .classifying import FileOutputs, classify_files
    from .outputs import ChosenOutputs

    for output, kind in ((plot, PICTURE), (windows, WINDOW_LABELS)):
        if output:
            check_output(output, kind, [*files, *(model or [])])
            if len(files) > 1:
                raise RfclassError("--plot and --windows take one recording; run once for each")
    if "-" in files and (plot or annotate or len(files) > 1):
        raise RfclassError("standard input can only be classified alone; save it to a file")
    if scheduler and save and not save_isolated:
        raise RfclassError("a cluster can't save the whole band; add --save-isolated")
    span = None
    if plot_span:
        from ..outputs.plot import parse_span

        if not plot:
            raise RfclassError("--plot-span needs a picture; add --plot OUT.png")
        span = parse_span(plot_span)
    loaded = shared.chosen_model(model, threshold, labels, window, stride)
    options = Options(
        engine, shared.thread_count(threads), device, isolate, deep, ppm, keep_signals=save_isolated
    )
    with ChosenOutputs(store, mqtt, save, save_label, save_isolated, quota, live=False) as chosen:
        all_done = classify_files(
            files,
            {"rate": rate, "frequency": freq, "format": format, "channel": channel},
            loaded,
            options,
            FileOutputs(json, annotate, plot, span, windows, chosen),
            scheduler,
        )
    if not all_done or chosen.unsaved:
        raise typer.Exit(1)
