"""`rfclass discover`: find the kinds of signal, or the senders, in unlabelled recordings."""

import logging
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from . import options as shared

log = logging.getLogger(__name__)


class By(str, Enum):
    kind = "kind"
    device = "device"


def discover(
    files: Annotated[list[str], typer.Argument(help="Recordings; they need no labels.")],
    by: Annotated[
        By,
        typer.Option(help="kind: group the unknowns by modulation and timing. device: by sender."),
    ] = By.kind,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Write a sheet, and a folder a group."),
    ] = None,
    model: Annotated[
        list[Path] | None,
        typer.Option("--model", "-m", help="What is known already. Default: the shipped model."),
    ] = None,
    rate: shared.Rate = None,
    freq: shared.Frequency = None,
    format: shared.Format = None,
    channel: shared.Channel = None,
    threads: shared.Threads = None,
    json: shared.Json = False,
) -> None:
    """Group the transmissions in recordings by their kind, or by their sender."""
    from ..text import printable
    from ..training import discovery
    from ..training.discovery.folders import sheet_in
    from ..training.discovery.table import table

    found = discovery.discover(
        files,
        output,
        by=by.value,
        model=model,
        rate=rate,
        frequency=freq,
        format=format,
        channel=channel,
        threads=shared.thread_count(threads),
    )
    for line in found.json_lines() if json else [table(found)]:
        print(line)
    if output and found.groups:
        folder, sheet = printable(str(output)), printable(str(sheet_in(output, by.value)))
        log.info(
            "The folders in %s are model-labelled: check them against %s, rename those that you "
            "want and delete the rest. Then run `rfclass %s %s -o MODEL.pt`.",
            *(folder, sheet, "teach" if by is By.kind else "train", folder),
        )
