"""Options that several commands share."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import RfclassError

if TYPE_CHECKING:
    from ..models.file import Model


def hertz(text: str) -> float:
    """Read 868100000, 868.1e6, 868.1M or 868.1MHz."""
    from ..quantities import quantity

    try:
        return quantity(text, "it")
    except RfclassError as error:
        raise typer.BadParameter(str(error)) from error


def positive_hertz(text: str) -> float:
    if (value := hertz(text)) <= 0:
        raise typer.BadParameter("it must be above 0")
    return value


ModelPath = Annotated[
    list[Path] | None,
    typer.Option(
        "--model",
        "-m",
        help="Model file; give it twice for a technology model and a device model. "
        "Default: the shipped technology model.",
    ),
]
Isolate = Annotated[
    bool, typer.Option("--isolate", help="Give a window model each transmission by itself.")
]
Deep = Annotated[
    bool | None,
    typer.Option(help="Search below the noise for LoRa. Default: up to 2.5 MS/s."),
]
Ppm = Annotated[
    float | None,
    typer.Option(
        min=-1000, max=1000, help="The receiver's frequency error. Default: it is estimated."
    ),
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
Channel = Annotated[int | None, typer.Option(min=0, help="Of a recording that has several.")]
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
Store = Annotated[
    Path | None, typer.Option(metavar="SITE.db", help="Keep events here, for `rfclass report`.")
]
Mqtt = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Publish to this broker: mqtt://HOST or mqtts://USER@HOST."),
]
Save = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Keep transmissions here, as SigMF.")
]
SaveLabel = Annotated[
    list[str] | None, typer.Option(help="Keep only this label or pattern. Repeatable.")
]
SaveIsolated = Annotated[
    bool,
    typer.Option(
        "--save-isolated", help="Keep each transmission's own channel, and not the whole band."
    ),
]
Quota = Annotated[float, typer.Option(min=0, metavar="MB", help="The most in --save.")]
QUOTA_MB = 1000.0


def chosen_model(
    paths: list[Path] | Path | None,
    threshold: float | None,
    labels: str | None,
    window: int | None,
    stride: int | None,
) -> "Model":
    from ..models.file import load_model

    names = [label.strip() for label in labels.split(",")] if labels else None
    return load_model(paths, labels=names, window=window, stride=stride, threshold=threshold)


def thread_count(asked: int | None, most: int | None = None) -> int:
    """`most` bounds only the default, which is one for each core."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return asked or min(cores or 1, most or sys.maxsize)
