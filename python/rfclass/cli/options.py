"""Options that several commands share."""

import math
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ..models.file import Model

SI_PREFIXES = {"k": "e3", "K": "e3", "M": "e6", "G": "e9"}


def hertz(text: str) -> float:
    """Read 868100000, 868.1e6 or 868.1M."""
    text = str(text)
    value = float(text[:-1] + SI_PREFIXES[text[-1]] if text[-1:] in SI_PREFIXES else text)
    if not math.isfinite(value):
        raise ValueError(text)
    return value


def positive_hertz(text: str) -> float:
    if (value := hertz(text)) <= 0:
        raise typer.BadParameter("it must be above 0")
    return value


ModelPath = Annotated[
    Path | None,
    typer.Option("--model", "-m", help="Model file. Default: the shipped technology model."),
]
Rate = Annotated[
    float | None,
    typer.Option(
        "--rate",
        parser=positive_hertz,
        metavar="HZ",
        help="Sample rate, such as 250k. It overrules the file.",
    ),
]
Frequency = Annotated[
    float | None,
    typer.Option("--freq", parser=hertz, metavar="HZ", help="Centre frequency, such as 868.1M."),
]
Format = Annotated[
    str | None,
    typer.Option("--format", help="Sample type of raw files: cf32, cs16, cs8, cu8 and others."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
Threads = Annotated[
    int | None, typer.Option("--threads", min=1, max=1024, help="CPU threads. Default: all cores.")
]
Device = Annotated[str, typer.Option("--device", help="Where torch runs: cpu or cuda.")]
Seed = Annotated[int, typer.Option("--seed", min=0, help="Seed of all that is random.")]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="A Dask scheduler to run on.")
]
Engine = Annotated[str, typer.Option("--engine", help="auto, native, torch, torchscript or onnx.")]
Threshold = Annotated[
    float | None,
    typer.Option(
        min=0, max=1, help="Below this confidence a label is unknown. Default: the card's."
    ),
]
Labels = Annotated[
    str | None, typer.Option(metavar="A,B,...", help="The labels of a model that has no card.")
]
Window = Annotated[int | None, typer.Option(min=1, help="The window of a model that has no card.")]
Stride = Annotated[
    int | None,
    typer.Option(min=1, help="Samples from one window to the next. Default: the card's."),
]


def chosen_model(
    path: Path | None,
    threshold: float | None,
    labels: str | None,
    window: int | None,
    stride: int | None,
) -> "Model":
    from ..models.file import load_model

    names = [label.strip() for label in labels.split(",")] if labels else None
    return load_model(path, labels=names, window=window, stride=stride, threshold=threshold)


def thread_count(asked: int | None) -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return asked or cores or 1
