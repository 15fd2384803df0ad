"""`rfclass info`"""

from typing import Annotated

import typer

from . import options as shared


def info(
    paths: Annotated[
        list[str], typer.Argument(help="Recordings, labelled folders, manifests or models.")
    ],
    rate: shared.Rate = None,
    freq: shared.Frequency = None,
    format: shared.Format = None,
    channel: shared.Channel = None,
    json: shared.Json = False,
) -> None:
    """Show what is understood of a recording, a labelled set or a model, and from where."""
    from .describing import show_each

    known = {"rate": rate, "frequency": freq, "format": format, "channel": channel}
    if not show_each(paths, known, json):
        raise typer.Exit(1)
