"""`rfclass report`"""

import json as json_module
import logging
from pathlib import Path
from typing import Annotated

import typer

from ..text import printable

log = logging.getLogger(__name__)


def report(
    site: Annotated[
        list[Path], typer.Argument(help="A store from --store, or files of events from --json.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT.html", help="The page; CSV goes beside it."),
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="OLD.db", help="Say what has changed since this survey.")
    ] = None,
    region: Annotated[
        str | None, typer.Option(metavar="eu868", help="Check this region's duty-cycle limits.")
    ] = None,
    title: Annotated[str, typer.Option(help="The page's heading.")] = "Radio site survey",
    json: Annotated[bool, typer.Option("--json", help="Print the report as one object.")] = False,
) -> None:
    """Say which channels are in use, how busy they are, and who is sending."""
    from ..files import PAGE, check_output
    from ..survey.limits import Region
    from ..survey.report import report_of
    from ..survey.site import open_site
    from ..survey.survey import Survey
    from ..survey.tables import table_files, write_tables

    limits = Region.named(region) if region else None
    if output:
        check_output(output, PAGE, [*site, baseline])
        for path, kind in table_files(output).values():
            check_output(path, kind, [*site, baseline])
    before = None
    if baseline:
        with open_site([baseline]) as opened:
            before = Survey(opened)
    with open_site(site) as opened:
        found = report_of(Survey(opened, limits), before)
    if output:
        from ..survey.page import write_page

        write_page(found, output, title)
        write_tables(found, output)
        log.info("Wrote %s, and its tables as CSV beside it", printable(str(output)))
    if json:
        print(json_module.dumps(found))
    else:
        print("\n".join(printable(finding["text"]) for finding in found["findings"]))
