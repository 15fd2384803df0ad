"""The rows of a CSV file, however a spreadsheet saved it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

from ...errors import RfclassError

MAX_TABLE_BYTES = 1 << 27
DELIMITERS = ",;\t|"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what spreadsheets write, the likeliest first
MAX_TITLE_ROWS = 50

Row = dict[str, str]  # by column; empty cells are left out


def read_table(
    path: Path, column_of: Callable[[str], str], required: set[str]
) -> Iterator[tuple[int, Row]]:
    """The rows below the first line that has the `required` columns, with their line numbers."""
    lines = io.StringIO(_text_of(path), newline="").readlines()
    try:
        for top, delimiter in product(range(min(len(lines), MAX_TITLE_ROWS)), DELIMITERS):
            columns = [column_of(cell) for cell in next(_cells(lines[top : top + 1], delimiter))[1]]
            if required <= set(columns):
                break
        else:
            raise RfclassError(
                f"no line names the columns {' and '.join(sorted(required))}; add one"
            )
        column, count = Counter(filter(None, columns)).most_common(1)[0]
        if count > 1:
            raise RfclassError(f"two columns give the {column}; remove or rename one")
        for line, cells in _cells([*lines[top:], "\n"], delimiter):
            if cells and top + line > len(lines):  # it has swallowed the line that was added
                raise RfclassError(f"the quote before {cells[-1][:20]!r} is never closed; close it")
            if any(cells[len(columns) :]):
                raise RfclassError(
                    f"line {top + line} has more cells than the header; quote commas"
                )
            row = {name: cell for name, cell in zip(columns, cells, strict=False) if name and cell}
            is_comment = cells and cells[0].startswith("#") and not any(cells[1:])
            # Files that were joined repeat the header.
            if not is_comment and any(column_of(cell) != name for name, cell in row.items()):
                yield top + line, row
    except csv.Error as error:
        raise RfclassError(f"not readable as CSV ({error}); save it as CSV again") from error


def _text_of(path: Path) -> str:
    from charset_normalizer import from_bytes

    if path.stat().st_size > MAX_TABLE_BYTES:
        raise RfclassError(f"it is over {MAX_TABLE_BYTES >> 20} MiB; split it")
    readings = from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=float("inf"))
    return str(min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default=""))


def _cells(lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Exports write ="007" to keep a spreadsheet off the zeros."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        bare = (cell.strip().strip("\ufeff\u200b\x1a").strip() for cell in cells)
        yield reader.line_num, [re.sub(r'^="(.*)"$', r"\1", cell) for cell in bare]
