"""`rfclass doctor`"""

from typing import Annotated

import typer

from ..text import aligned


def doctor(
    link_grc: Annotated[
        bool, typer.Option("--link-grc", help="Make GRC find the blocks of this installation.")
    ] = False,
    radios: Annotated[
        str | None,
        typer.Option(metavar="ARGS", help='Look for USRPs that match; "" asks every network.'),
    ] = None,
) -> None:
    """Check the installation, and name the cure for what is wrong."""
    from ..blocks import checks

    if link_grc:
        checks.link_grc()
    results = [*checks.installation(), *([] if radios is None else [checks.radios(radios)])]
    rows = []
    for result in results:
        rows.append((result.verdict, result.part, result.finding))
        if result.cure:
            rows.append(("", "", f"cure: {result.cure}"))
    print(aligned(rows, left=range(3)))
    if any(result.verdict == checks.BROKEN for result in results):
        raise typer.Exit(1)
