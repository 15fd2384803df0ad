"""Write CSV tables and self-contained HTML pages."""

import base64
import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from ...files import PAGE, FileKind, replacing
from ...text import printable, spreadsheet_cell
from .text import Table

DOTS_AN_INCH = 110


@dataclass(frozen=True)
class Section:
    heading: str
    paragraphs: Sequence[str] = ()
    table: Table | None = None
    figure: Figure | None = None


def write_page(path: Path, title: str, sections: Iterable[Section]) -> None:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    environment.filters |= {"png": _png, "printable": printable}
    template = environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
    with replacing(path, PAGE) as scratch:
        scratch.write_text(template.render(title=title, sections=sections), "utf-8")


def write_csv(path: Path, kind: FileKind, rows: Iterable[Sequence[object]]) -> None:
    with (
        replacing(path, kind) as scratch,
        scratch.open("w", newline="", encoding="utf-8") as stream,
    ):
        csv.writer(stream).writerows(
            [spreadsheet_cell(cell) if isinstance(cell, str) else cell for cell in row]
            for row in rows
        )


def _png(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=DOTS_AN_INCH)
    return base64.b64encode(image.getvalue()).decode()
