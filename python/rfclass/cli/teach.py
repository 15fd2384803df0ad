"""`rfclass teach`: add kinds of signal to a technology model, or remove them."""

import json
from pathlib import Path
from typing import Annotated

import typer

from .options import Format, Frequency, Json, Rate


def teach(
    output: Annotated[Path, typer.Option("--output", "-o", help="Where the new model goes.")],
    directory: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="A folder for each kind, of about three recordings."),
    ] = None,
    model: Annotated[
        list[Path] | None,
        typer.Option("--model", "-m", help="The model to extend. Default: the shipped one."),
    ] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="A kind to remove; repeatable.")
    ] = None,
    rate: Rate = None,
    frequency: Frequency = None,
    format: Format = None,
    as_json: Json = False,
) -> None:
    """Add kinds of signal to a technology model, from a few recordings of each."""
    from ..text import printable
    from ..training import technology

    card = technology.teach(
        directory, output, model, remove=remove or (), rate=rate, frequency=frequency, format=format
    ).card
    kinds = list(card.settings["kinds"])
    if as_json:
        print(json.dumps({"model": str(output), "labels": card.labels, "kinds": kinds}))
    else:
        print(
            printable(f"{output}: {len(card.labels)} labels; taught: {', '.join(kinds) or 'none'}")
        )
