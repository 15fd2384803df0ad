"""What a file's name says about its samples."""

import re
from datetime import datetime, timezone
from pathlib import Path

from .facts import Facts
from .quantities import scaled
from .sample_types import CF32, CU8, SampleType

ORIGIN = "the file's name"
_GQRX = re.compile(r"gqrx_(\d{8}_\d{6})_(\d+)_(\d+)_fc", re.I)
_URH = re.compile(r"-(\d+(?:[_,.]\d+)?)([kmg]?)Hz-(\d+(?:[_,.]\d+)?)([kmg]?)Sps", re.I)
_OLD_RTL_433 = re.compile(r"gfile\d+\.data", re.I)
_FIELD = re.compile(r"(?<![a-z\d])(?<!\d[.,])(\d+(?:\.\d+)?)([kmg]?)(hz|sps)?(?![a-z\d])", re.I)


def facts_in_name(path: Path, known_rate: float | None = None) -> Facts:
    """As rtl_433 has it, `250k` and `2Msps` are rates; `868M` and `868MHz` are frequencies."""
    sample_type = type_in_name(path)
    if gqrx := _GQRX.search(path.name):
        return Facts(ORIGIN, float(gqrx[3]), float(gqrx[2]), sample_type, _gqrx_time(gqrx[1]))
    if urh := _URH.search(path.name):
        return Facts(ORIGIN, _number(urh[3], urh[4]), _number(urh[1], urh[2]), sample_type)
    found: dict[str, set[float]] = {}
    for number, prefix, unit in _FIELD.findall(path.name):
        if (unit or prefix).lower() in ("sps", "hz", "k") or prefix in ("M", "G"):  # 5m is metres
            found.setdefault((unit or prefix).lower(), set()).add(_number(number, prefix))
    rate = _only(found.get("sps") or found.get("k", set()))
    width = known_rate or rate or 0
    candidates = set().union(*(found.get(unit, ()) for unit in ("hz", "m", "g")))
    # A figure that is the rate, or that lies inside the band, is a width and not a centre.
    frequency = _only({f for f in candidates if f != width and f > width / 2})
    return Facts(ORIGIN, rate, frequency, sample_type)


def type_in_name(path: Path) -> SampleType | None:
    if named := SampleType.find(path.suffix):
        return named
    if _GQRX.search(path.name) and path.suffix.lower() == ".raw":
        return CF32
    return CU8 if _OLD_RTL_433.fullmatch(path.name) else None


def _number(text: str, prefix: str) -> float:
    return scaled(re.sub("[_,]", ".", text), prefix)


def _only(values: set[float]) -> float | None:
    return next(iter(values)) if len(values) == 1 else None


def _gqrx_time(text: str) -> datetime | None:
    try:
        return datetime.strptime(text, "%Y%m%d_%H%M%S").replace(tzinfo=timezone.utc)
    except ValueError:
        return None
