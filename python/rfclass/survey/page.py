"""A report as one HTML page that needs no other file and runs no script."""

import math
from datetime import date
from pathlib import Path, PurePath
from typing import Any

import jinja2
import numpy as np

from ..files import PAGE, replacing
from ..outputs.text import modulation_text
from ..text import printable
from . import words
from .report import Fields

MOST_ROWS, MOST_HOUR_ROWS, MOST_HOURS = 150, 40, 96
DECADES = 5  # the charts show duty cycles from 0.001% to 100%


def write_page(report: Fields, path: Path, title: str) -> None:
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    for name in ("megahertz", "width", "percent", "length", "moment", "listed"):
        environment.filters[name] = getattr(words, name)
    environment.filters |= {"level": _level, "shade": _shade}
    environment.globals |= {"band": words.band, "modulation_text": modulation_text}
    template = environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
    channels = _busiest(report["channels"], MOST_ROWS)
    page = template.render(
        report=report,
        title=title,
        sources=sorted({PurePath(name).name for name in report["sources"]}),  # no private paths
        channels=channels,
        spectra=[_spectrum(band, report) for band in report["bands"]],
        hours=_by_hour(report["hours"], _busiest(channels, MOST_HOUR_ROWS)),
        most_rows=MOST_ROWS,
    )
    with replacing(path, PAGE) as scratch:
        scratch.write_text(page, "utf-8")


def _busiest(channels: list[Fields], count: int) -> list[Fields]:
    chosen = sorted(channels, key=lambda each: -each["airtime"])[:count]
    return sorted(chosen, key=lambda each: each["frequency"])


def _level(duty_cycle: float | None) -> float:
    """0 to 1, on a logarithmic scale."""
    return max(1 + math.log10(duty_cycle) / DECADES, 0.02) if duty_cycle else 0.0


def _shade(duty_cycle: float | None) -> str:
    if duty_cycle is None:
        return "unheard"
    return f"s{min(math.ceil(_level(duty_cycle) * DECADES), DECADES)}"


def _spectrum(band: Fields, report: Fields) -> Fields:
    """Places are in percent of the band."""
    lower, upper = band["lower"], band["upper"]

    def placed(entry: Fields, low: float, high: float) -> Fields:
        left, right = (
            100 * (np.clip(f, lower, upper) - lower) / (upper - lower) for f in (low, high)
        )
        return entry | {"left": round(left, 2), "width": round(right - left, 2)}

    step = 10 ** math.floor(math.log10((upper - lower) / 8))
    step *= next(factor for factor in (1, 2, 5, 10) if (upper - lower) / (factor * step) <= 8)
    ticks = np.arange(math.ceil(lower / step), upper / step) * step
    sub_bands = report["region"]["sub_bands"] if report["region"] else []
    return band | {
        "bars": [
            placed(each, *(each["frequency"] + side * each["bandwidth"] for side in (-0.5, 0.5)))
            for each in sorted(report["channels"], key=lambda each: -(each["duty_cycle"] or 0))
            if lower <= each["frequency"] <= upper
        ],
        "ticks": [placed({"text": f"{tick / 1e6:.7g}"}, tick, tick) for tick in ticks],
        "limits": [
            placed(each, each["lower"], each["upper"])
            for each in sub_bands
            if each["lower"] < upper and lower < each["upper"]
        ],
    }


def _by_hour(hours: list[str], channels: list[Fields]) -> Fields | None:
    """A column for each hour or, in a long survey, for each hour of the day."""
    if not hours or not channels:
        return None
    rows: list[Any] = [each["duty_cycle_by_hour"] for each in channels]
    columns = [(f"{date.fromisoformat(hour[:10]):%d %b}", hour[11:13]) for hour in hours]
    if folded := len(hours) > MOST_HOURS:
        clock = np.array([int(hour) for _, hour in columns])
        duty_cycles = np.ma.masked_invalid(np.array(rows, float))
        rows = np.ma.stack(
            [duty_cycles[:, clock == hour].mean(1) for hour in range(24)], 1
        ).tolist()
        columns = [("", f"{hour:02}") for hour in range(24)]
    return {
        "folded": folded,
        "columns": columns,
        "label_every": math.ceil(len(columns) / 8),
        "rows": list(zip(channels, rows, strict=True)),
    }
