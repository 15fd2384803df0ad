"""A CSV file that lists recordings and their labels."""

import logging
import re
import unicodedata
from dataclasses import replace
from functools import cache
from pathlib import Path

from ...errors import RfclassError, blaming
from ...quantities import quantity, whole_number
from ...text import printable
from ..facts import Facts
from ..layouts import GROUP_FOLDERS
from ..opening import open_one, user_path
from ..recording import Recording
from ..sample_types import SampleType
from .labelled import Labelled, normal_label
from .table import Row, read_table

log = logging.getLogger(__name__)

ORIGIN = "the manifest"
SUFFIXES = (".csv", ".tsv")
DEFAULT_NAME = "manifest.csv"
GROUP_COLUMNS = ("group", "transmission", *GROUP_FOLDERS)
COLUMNS = ("path", "label", "rate", "frequency", "format", "channel", "start", "count")
SYNONYMS = {
    **dict.fromkeys(("file", "filename", "filepath"), "path"),
    **dict.fromkeys(("samplerate", "samplingrate", "samprate", "fs"), "rate"),
    **dict.fromkeys(("freq", "centerfrequency", "centrefrequency", "centerfreq"), "frequency"),
    "class": "label",
    "datatype": "format",
    "samplestart": "start",
    "samplecount": "count",
}
MIN_BARE = {"rate": 32e3, "frequency": 1e6}  # 2.048 and 868.100 were meant as millions
SPREADSHEET_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?])")
_BASE_UNIT = re.compile(r"[\s_]*[(\[]?(?<![kmg])(?:hz|sps|s/s)[)\]]?$|\s*[(\[]samples[)\]]$")
_OTHER_UNIT = re.compile(r"(\w+?)([kmg](?:hz|sps|ss)|[mu]?s|sec|seconds)")
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:([,.'\u2019\s])\d{3})(?:\2\d{3})*)(?!\2)(?:[.,](\d+))?")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2},\d{3}\s*[a-df-z]", re.I)  # such as 2,048 MHz


def manifest_at(path: Path) -> Path | None:
    """The path itself, or the manifest.csv of a folder."""
    if path.is_dir():
        return next((file for file in path.glob("*") if file.name.lower() == DEFAULT_NAME), None)
    return path if path.suffix.lower() in SUFFIXES else None


def read_manifest(path: Path, given: Facts) -> list[Labelled]:
    """Paths count from the manifest's folder. Options fill in what a row leaves empty."""
    open_once = cache(open_one)
    items, unused = [], set()
    with blaming(path):
        for line, row in read_table(path, _column, {"path", "label"}):
            unused |= _unused_columns(row)
            with blaming(f"line {line}"):
                file, label = _file(path.parent, _required(row, "path")), _required(row, "label")
                with blaming(file):
                    recording = _stretch(open_once(str(file), _facts(row, given)), row)
            groups = {k: normal_label(v) for k, v in row.items() if k in GROUP_COLUMNS}
            items.append(Labelled(recording, normal_label(label), groups))
        if not items:
            raise RfclassError("it lists no recordings; add a line for each")
    if unused:
        log.warning("%s", printable(f"{path}: columns not used: {', '.join(sorted(unused))}"))
    return items


def _column(heading: str) -> str:
    name = re.sub(r"[\W_]", "", _BASE_UNIT.sub("", heading.lower()))
    return SYNONYMS.get(name, name)


def _unused_columns(row: Row) -> set[str]:
    """Passing over "rate (MHz)" or "start_s" would read the wrong samples, or at the wrong rate."""
    unused = row.keys() - {*COLUMNS, *GROUP_COLUMNS}
    for match in filter(None, map(_OTHER_UNIT.fullmatch, unused)):
        if (column := _column(match[1])) in ("rate", "frequency", "start", "count"):
            raise RfclassError(f"the {column} column is in {match[2]}; use Hz, or samples")
    return unused


def _required(row: Row, column: str) -> str:
    cell = row.get(column)
    if cell is None or SPREADSHEET_ERROR.fullmatch(cell):
        raise RfclassError(f"it has no {column}; fill it in, or remove the line")
    return cell


def _file(folder: Path, cell: str) -> Path:
    """Windows turns the slashes, and macOS takes accents apart."""
    spellings = (unicodedata.normalize(form, cell.replace("\\", "/")) for form in ("NFC", "NFD"))
    candidates = [folder / user_path(spelling) for spelling in (*spellings, cell)]
    return next((path for path in candidates if path.exists()), candidates[0]).absolute()


def _facts(row: Row, given: Facts) -> Facts:
    facts = {
        "rate": _number(row, "rate"),
        "frequency": _number(row, "frequency"),
        "sample_type": SampleType.named(row["format"]) if "format" in row else None,
        "channel": _count(row, "channel"),
    }
    listed: dict = {name: value for name, value in facts.items() if value is not None}
    return replace(given, origin=ORIGIN, **listed) if listed else given


def _stretch(recording: Recording, row: Row) -> Recording:
    start, count = _count(row, "start") or 0, _count(row, "count")
    total = recording.sample_count or 0
    if count is None:
        count = total - start
    if count <= 0 or start + count > total:
        raise RfclassError(
            f"start {start} and count {count} don't fit its {total} samples; give both in samples"
        )
    if count == total:
        return recording
    return replace(recording.slice(start, count), name=f"{recording.name} [{start}+{count}]")


def _number(row: Row, column: str) -> float | None:
    cell = row.get(column)
    if cell is None:
        return None
    number = quantity(_plain(cell), f"the {column}")
    if 0 < number < MIN_BARE[column] and cell[-1].isdigit():
        raise RfclassError(f"the {column} {cell} is too low for Hz; add its unit")
    return number


def _count(row: Row, column: str) -> int | None:
    cell = row.get(column)
    return None if cell is None else whole_number(_plain(cell), f"the {column}")


def _plain(cell: str) -> str:
    """Undo a locale's separators. A bare 1.500 or 1,500 is fifteen hundred."""
    cell = cell.removeprefix("'")
    if grouped := _GROUPED.fullmatch(cell):
        return f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    if _AMBIGUOUS.match(cell):
        raise RfclassError(f"the comma in {cell!r} can mean two things; write the number in Hz")
    return cell.replace(",", ".") if cell.count(",") == 1 and "." not in cell else cell
