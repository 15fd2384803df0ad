"""A report's tables as CSV files, beside its page."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..files import FileKind, replacing
from ..text import spreadsheet_cell
from .report import LISTS, Fields

_CHANGE = ("new", "busier", "baseline_duty_cycle")
_USE = ("count", "airtime", "duty_cycle")
COLUMNS = {
    "channels": ("frequency", "bandwidth", "technology", *_USE, "listened", *_CHANGE),
    "senders": (
        *("kind", "name", "technology", "modulation", "symbol_rate", "frequency", *_USE),
        *("duration", "first_heard", "last_heard", "period", "regular", "snr_db", *_CHANGE),
    ),
    "hours": ("hour", "frequency", "duty_cycle"),
    "limits": ("lower", "upper", "limit", "name", "verdict", "start", *_USE, "listened"),
}


def table_files(page: Path) -> dict[str, tuple[Path, FileKind]]:
    return {
        name: (
            page.with_name(f"{page.stem}-{name}.csv"),
            FileKind.csv(f"a report's table of {name}", *columns[:3]),
        )
        for name, columns in COLUMNS.items()
    }


def write_tables(report: Fields, page: Path) -> None:
    """All are written, even empty, so that none is left over from an earlier report."""
    tables: dict[str, Iterable[Fields]] = {
        "channels": report["channels"],
        "senders": (
            each | {"kind": kind, "frequency": each["frequencies"][0]}
            for kind, key in LISTS.items()
            for each in report[key]
        ),
        "hours": _hours(report),
        "limits": _limits(report),
    }
    for name, (path, kind) in table_files(page).items():
        with replacing(path, kind) as scratch, scratch.open("w", -1, "utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(COLUMNS[name])
            writer.writerows([_cell(row.get(key)) for key in COLUMNS[name]] for row in tables[name])


def _hours(report: Fields) -> Iterator[Fields]:
    for index, hour in enumerate(report["hours"]):
        for channel in report["channels"]:
            if (duty_cycle := channel["duty_cycle_by_hour"][index]) is not None:
                yield {"hour": hour, "frequency": channel["frequency"], "duty_cycle": duty_cycle}


def _limits(report: Fields) -> Iterator[Fields]:
    for sub_band in report["region"]["sub_bands"] if report["region"] else []:
        for hour in filter(None, [sub_band["worst_hour"], *sub_band["devices"]]):
            yield sub_band | hour


def _cell(value: Any) -> Any:
    return spreadsheet_cell(value) if isinstance(value, str) else value
