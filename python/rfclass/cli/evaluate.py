"""`rfclass evaluate`"""

from pathlib import Path
from typing import Annotated

import typer

from .options import (
    Device,
    Format,
    Frequency,
    Isolate,
    Json,
    Labels,
    Rate,
    Stride,
    Threads,
    Threshold,
    Window,
    chosen_model,
    thread_count,
)
from .training_options import Directory


def evaluate(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="The model file.")],
    directory: Directory,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUTDIR", help="Also write HTML and CSV here."),
    ] = None,
    split: Annotated[
        str | None, typer.Option(help="Only one member of a group, such as day=Day2.")
    ] = None,
    threshold: Threshold = None,
    isolate: Isolate = False,
    labels: Labels = None,
    window: Window = None,
    stride: Stride = None,
    rate: Rate = None,
    frequency: Frequency = None,
    sample_format: Format = None,
    device: Device = "cpu",
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Judge a model on labelled recordings. Labels that it never saw count as strangers."""
    from ..options import Options
    from ..recordings import find_labelled
    from ..training.evaluation import evaluate_directory
    from ..training.holdout import members
    from .reporting import check_report_folder, show_report

    loaded = chosen_model(model, threshold, labels, window, stride)
    check_report_folder(output)
    labelled = find_labelled(directory, rate=rate, frequency=frequency, format=sample_format)
    if split:
        _, labelled, _ = members(labelled, split)
    options = Options(threads=thread_count(threads), device=device, isolate=isolate)
    show_report(evaluate_directory(loaded, directory, labelled, options), output, as_json)
