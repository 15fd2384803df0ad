"""A user's own FSK and OOK protocols: an INI file with one section for each row."""

import configparser
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from .errors import RfclassError, blaming
from .protocol_row import Row
from .quantities import quantity

SUFFIX = ".ini"
VERSION = 1
KEYS = ("modulation", "rate", "deviation", "preamble", "sync", "tolerance", "version")
MOST_BYTES, MOST_ROWS, MOST_SYNCS = 1 << 16, 64, 8
RATES, DEVIATIONS, TOLERANCES = (100.0, 10e6), (100.0, 10e6), (0.0, 25.0)
DEFAULT_TOLERANCE = "2"  # per cent
SYNC_CHIPS = range(8, 129)
LEAST_CHIPS, USUAL_CHIPS = 24, 40  # of preamble and sync word together, that must show
ONSET_CHIPS = 2  # of a preamble, are lost while the transmitter comes up
LONG_PREAMBLE = 16


def read_protocol_file(path: str | Path) -> str:
    """Its text, once `rows_in` has accepted it."""
    with blaming(path), Path(path).open("rb") as file:
        text = file.read(MOST_BYTES + 1).decode("utf-8-sig", "replace")
        rows_in(text)
    return text


@lru_cache(maxsize=64)
def rows_in(text: str) -> tuple[Row, ...]:
    if len(text.encode(errors="replace")) > MOST_BYTES:
        raise RfclassError(f"a protocol file holds at most {MOST_BYTES} bytes; shorten it")
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        parser.read_string(text, "the file")
    except configparser.Error as error:
        cause = " ".join(str(error).split())[:160]
        raise RfclassError(f"{cause}; write one [label], then lines of `key = value`") from error
    if not 1 <= len(parser.sections()) <= MOST_ROWS:
        raise RfclassError(f"a protocol file needs 1 to {MOST_ROWS} sections such as [my_sensor]")
    rows = []
    for name in parser.sections():
        with blaming(f"[{name}]"):
            rows.append(_row(name, parser[name]))
    return tuple(rows)


def _row(name: str, values: Mapping[str, str]) -> Row:
    label, _, mode = (part.strip() for part in name.partition(":"))
    if values.get("version", str(VERSION)) != str(VERSION):
        raise RfclassError(f"only version {VERSION} is read; upgrade gr-rfclass")
    if label in ("", "unknown"):
        raise RfclassError("that can't be a label; rename the section")
    if strange := [key for key in values if key not in KEYS]:
        raise RfclassError(f"no key is called {strange[0]!r}; choose from {', '.join(KEYS)}")
    modulation = values.get("modulation", "fsk").lower()
    if modulation not in ("fsk", "ook"):
        raise RfclassError("modulation must be fsk (for GFSK too) or ook")
    if missing := [key for key in ("rate", "sync") if key not in values]:
        raise RfclassError(f"{missing[0]} is missing; add it")
    if (modulation == "fsk") != ("deviation" in values):
        raise RfclassError("give either a deviation, or modulation = ook")
    deviations = values["deviation"].split(",") if modulation == "fsk" else []
    preamble = _chips(values["preamble"], "preamble") if values.get("preamble") else ""
    syncs = tuple(_chips(each, "sync") for each in values["sync"].split(","))
    tolerance = values.get("tolerance", DEFAULT_TOLERANCE).removesuffix("%")
    return Row(
        label,
        mode,
        _number(values["rate"], "rate", RATES),
        preamble,
        _least_preamble(preamble, syncs),
        syncs,
        tuple(_number(each, "deviation", DEVIATIONS) for each in deviations),
        tolerance=_number(tolerance, "tolerance", TOLERANCES) / 100,
    )


def _least_preamble(preamble: str, syncs: tuple[str, ...]) -> int:
    length = len(syncs[0])
    if len(syncs) > MOST_SYNCS or {len(each) for each in syncs} != {length}:
        raise RfclassError(f"give up to {MOST_SYNCS} sync words of one length, or more sections")
    if length not in SYNC_CHIPS:
        raise RfclassError(f"a sync word has {SYNC_CHIPS[0]} to {SYNC_CHIPS[-1]} chips")
    if len(preamble) + length < LEAST_CHIPS:
        raise RfclassError(
            f"fewer than {LEAST_CHIPS} chips would match by chance; lengthen preamble or sync"
        )
    least = min(max(len(preamble) - ONSET_CHIPS, 0), max(LONG_PREAMBLE, USUAL_CHIPS - length))
    for chips in (preamble[len(preamble) - least :] + each for each in syncs):
        if chips[2:] == chips[:-2]:
            raise RfclassError("any preamble or carrier would match; add the chips that follow")
    return least


def _chips(text: str, key: str) -> str:
    text = "".join(text.lower().replace("_", "").split())
    if re.fullmatch("0x[0-9a-f]+", text):
        return "".join(f"{int(digit, 16):04b}" for digit in text[2:])
    if re.fullmatch("(0b)?[01]+", text):
        return text.removeprefix("0b")
    raise RfclassError(f"write {key} in hexadecimal, as 0x2DD4, or as zeros and ones")


def _number(text: str, key: str, limits: tuple[float, float]) -> float:
    value = quantity(text.strip(), key)
    if not limits[0] <= value <= limits[1]:
        raise RfclassError(f"{key} must be a number from {limits[0]:.0f} to {limits[1]:.0f}")
    return value
