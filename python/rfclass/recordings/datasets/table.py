"""The rows of a CSV file, however a spreadsheet saved it."""

import csv
import io
import math
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ...errors import RfclassError

MAX_TABLE_BYTES = 1 << 27
DELIMITERS = ",;\t|"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what spreadsheets write
MAX_TITLE_ROWS = 50


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # by column; empty cells are left out


def read_table(path: Path, column_of: Callable[[str], str], required: set[str]) -> Iterator[Row]:
    """The rows below the first line that has the `required` columns."""
    text = _text_of(path)
    try:
        for delimiter in DELIMITERS:
            stream = io.StringIO(text, newline="")
            reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
            for cells in islice(reader, MAX_TITLE_ROWS):
                columns = [column_of(_cleaned(cell)) for cell in cells]
                if required <= set(columns):
                    _check_distinct(columns)
                    _check_quotes(text, delimiter)
                    rows = (_row(reader.line_num, columns, cells) for cells in reader)
                    yield from (row for row in rows if row and not _is_header(row, column_of))
                    return
    except csv.Error as error:
        raise RfclassError(f"not readable as CSV ({error}); save it as CSV again") from error
    raise RfclassError(f"no line names the columns {' and '.join(sorted(required))}; add one")


def _text_of(path: Path) -> str:
    from charset_normalizer import from_bytes

    if path.stat().st_size > MAX_TABLE_BYTES:
        raise RfclassError(f"it is over {MAX_TABLE_BYTES >> 20} MiB; split it")
    readings = from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=math.inf)
    if not readings:
        raise RfclassError("it is not text; save it as CSV UTF-8")
    # Not the library's best guess, which takes UTF-8 that is rich in symbols for cp1252.
    return str(min(readings, key=lambda reading: ENCODINGS.index(reading.encoding)))


def _cleaned(cell: str) -> str:
    cell = cell.strip().strip("\ufeff\u200b\x1a").strip()
    formula = re.fullmatch(r'="(.*)"', cell)  # how exports keep a spreadsheet off leading zeros
    return formula[1] if formula else cell


def _check_distinct(columns: list[str]) -> None:
    seen = set()
    for column in filter(None, columns):
        if column in seen:
            raise RfclassError(f"two columns give the {column}; remove or rename one")
        seen.add(column)


def _check_quotes(text: str, delimiter: str) -> None:
    """A quote that is never closed would swallow every line after it, and so the line added."""
    stream = io.StringIO(text + "\nend", newline="")
    (last,) = deque(csv.reader(stream, delimiter=delimiter, skipinitialspace=True), maxlen=1)
    if last != ["end"]:
        raise RfclassError(f"the quote before {last[-1][:20]!r} is never closed; close it")


def _row(line: int, columns: list[str], raw_cells: list[str]) -> Row | None:
    cells = [_cleaned(cell) for cell in raw_cells]
    if not any(cells) or (cells[0].startswith("#") and not any(cells[1:])):
        return None
    if any(cells[len(columns) :]):
        raise RfclassError(f"line {line} has more cells than the header; quote those with commas")
    named = zip(columns, cells, strict=False)
    return Row(line, {name: cell for name, cell in named if name and cell})


def _is_header(row: Row, column_of: Callable[[str], str]) -> bool:
    """Files that were joined repeat it."""
    return bool(row.cells) and all(column_of(cell) == name for name, cell in row.cells.items())
