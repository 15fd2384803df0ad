"""`rfclass doctor`"""

from typing import Annotated

import typer

from ..text import printable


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
    for result in results:
        print(f"{result.verdict:<7} {result.part:<11} {printable(result.finding)}")
        if result.cure:
            print(f"{'':<19} cure: {result.cure}")
    if any(result.verdict == checks.BROKEN for result in results):
        raise typer.Exit(1)
