"""What a file's name says about its samples."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path

from ..quantities import scaled
from .facts import Facts
from .sample_types import SampleType

ORIGIN = "the file's name"


@dataclass(frozen=True)
class Recorder:
    """A program's default name. The pattern's groups are rate, frequency and time."""

    pattern: str
    format: str | None = None  # where the extension does not tell it
    time: str = "%Y%m%d_%H%M%S"  # only a time that the program writes in UTC is read

    def match(self, path: Path) -> re.Match[str] | None:
        return re.search(self.pattern, path.name, re.IGNORECASE)


_TIME, _SI, _FLOAT = r"(?P<time>\d{8}_\d{6})", r"\d+(?:[_,.]\d+)?[kmg]?", r"\d\.\d+e\+\d\d"
RECORDERS = {
    "gqrx": Recorder(rf"gqrx_{_TIME}_(?P<frequency>\d+)_(?P<rate>\d+)_fc", "cf32"),
    "SigDigger": Recorder(rf"sigdigger_{_TIME}Z_(?P<rate>\d+)_(?P<frequency>\d+)_float32", "cf32"),
    "URH": Recorder(rf"-(?P<frequency>{_SI})Hz-(?P<rate>{_SI})Sps"),
    "SatDump": Recorder(
        r"(?P<time>\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d)[-.\d]*_(?P<rate>\d+)SPS_(?P<frequency>\d+)Hz",
        time="%Y-%m-%d_%H-%M-%S",
    ),
    "osmocom_fft": Recorder(rf"-f(?P<frequency>{_FLOAT})-s(?P<rate>{_FLOAT})"),
    "SDR Console": Recorder(rf"\d\d-\w+-\d{{4}} \d{{6}}[.,]\d+ (?P<frequency>{_SI})Hz"),
    "SDR#, HDSDR, SDRuno, hackrf_transfer": Recorder(rf"_{_TIME}Z_(?P<frequency>\d+k?)Hz"),
    "KiwiSDR": Recorder(r"(?P<time>\d{8}T\d{6})Z_(?P<frequency>\d+)_.*iq\.", time="%Y%m%dT%H%M%S"),
    "old rtl_433": Recorder(r"^gfile\d+\.data$", "cu8"),
}
VAGUE_SUFFIXES = (".dat", ".bin", ".raw", ".iq", ".data", ".meta")

# A number and its unit. A short number and an underscore before it may be its whole part.
_FIELD = re.compile(
    r"(?<![a-z\d])(?<!\d[.,])(?:(?<!\d-)([1-9]\d{0,3})_(?=\d+[kmg]))?"
    r"(\d+(?:\.\d+)?)([kmg]?)(hz|sps)?(?![a-z\d])",
    re.IGNORECASE,
)
USUAL = {"rate": (20e3, 250e6), "frequency": (100e6, 8e9)}


def facts_in_name(path: Path, known_rate: float | None = None) -> Facts:
    found = replace(_fields(path.name, known_rate), sample_type=type_in_name(path))
    for recorder in RECORDERS.values():
        if said := (match := recorder.match(path)) and match.groupdict():
            return Facts(
                ORIGIN,
                _number(said["rate"]) if "rate" in said else found.rate,
                _number(said["frequency"]),
                found.sample_type,
                _utc(said.get("time", ""), recorder.time),
            )
    return found


def type_in_name(path: Path) -> SampleType | None:
    formats = (each.format for each in RECORDERS.values() if each.format and each.match(path))
    vague = path.suffix.lower() in VAGUE_SUFFIXES
    return SampleType.find(next(formats, "") if vague else path.suffix)


def _fields(name: str, known_rate: float | None) -> Facts:
    """As rtl_433 has it, `250k` and `2Msps` are rates; `868M` and `868MHz` are frequencies."""
    found: dict[str, set[float]] = {}
    doubts = []
    for field in _FIELD.finditer(name):
        whole, number, prefix, unit = field.groups("")
        kind = (unit or prefix).lower()
        if kind in ("sps", "hz", "k") or prefix in ("M", "G"):  # 5m is metres
            fact = "rate" if kind in ("sps", "k") else "frequency"
            readings = _readings(whole, number, prefix, fact)
            found.setdefault(kind, set()).update(readings)
            if len(readings) > 1:
                meanings = f"{whole}.{number}{prefix} or {number}{prefix}"
                doubts.append((fact, f"{field[0]} in its name can mean {meanings}"))
    rate = _only(found.get("sps") or found.get("k", set()))
    width = known_rate or rate or 0
    candidates = set().union(*(found.get(unit, ()) for unit in ("hz", "m", "g")))
    # A figure that is the rate, or that lies inside the band, is a width and not a centre.
    frequency = _only({f for f in candidates if f != width and f > width / 2})
    doubted = any(fact == "frequency" for fact, _ in doubts)
    return Facts(ORIGIN, rate, None if doubted else frequency, doubts=tuple(doubts))


def _readings(whole: str, number: str, prefix: str, fact: str) -> set[float]:
    """868_3M is 868.3 MHz, but 2_868M is take 2 at 868 MHz, and 2_4Msps may be either kind."""
    apart = scaled(number, prefix)
    if not whole:
        return {apart}
    joined = scaled(f"{whole}.{number}", prefix)
    if number.startswith("0"):
        return {joined}
    low, high = USUAL[fact]
    usual = {value for value in (apart, joined) if low <= value <= high}
    is_round_rate = fact == "rate" and (number.endswith("0") or prefix in "kK")
    return {apart} if is_round_rate and apart in usual else usual or {apart, joined}


def _number(text: str) -> float:
    digits = text.rstrip("kmgKMG")
    return scaled(re.sub("[_,]", ".", digits), text[len(digits) :])


def _only(values: set[float]) -> float | None:
    return next(iter(values)) if len(values) == 1 else None


def _utc(text: str, layout: str) -> datetime | None:
    try:
        return datetime.strptime(text, layout).replace(tzinfo=timezone.utc)
    except ValueError:
        return None
