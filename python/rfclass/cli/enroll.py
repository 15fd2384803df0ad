"""`rfclass enroll`: add devices to a fingerprint model, or remove them."""

import json
from pathlib import Path
from typing import Annotated

import typer

from .options import Format, Frequency, Json, Rate


def enroll(
    model: Annotated[Path, typer.Option("--model", "-m", help="A fingerprint model.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Where the new model goes.")],
    directory: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="A folder for each device, of about ten packets."),
    ] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="A device to remove; repeatable.")
    ] = None,
    ppm: Annotated[
        float | None,
        typer.Option(
            min=-1000, max=1000, help="If DIR is from another receiver, its frequency error."
        ),
    ] = None,
    rate: Rate = None,
    frequency: Frequency = None,
    format: Format = None,
    as_json: Json = False,
) -> None:
    """Add devices to a fingerprint model, or remove them, with no retraining."""
    from ..text import printable
    from ..training import fingerprint

    labels = fingerprint.enroll(
        directory,
        model,
        output,
        remove=remove or (),
        ppm=ppm,
        rate=rate,
        frequency=frequency,
        format=format,
    ).card.labels
    if as_json:
        print(json.dumps({"model": str(output), "labels": labels}))
    else:
        print(printable(f"{output}: {len(labels)} devices"))
