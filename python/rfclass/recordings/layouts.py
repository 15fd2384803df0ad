"""What a recording's place in a tree says: public data sets, and folders that name groups."""

import re
from collections.abc import Sequence
from pathlib import Path

from .facts import Facts
from .sample_types import CF32

OSU_FACTS = Facts("the OSU LoRa layout", rate=1e6, frequency=915e6, sample_type=CF32)
_OSU_FILE = re.compile(  # IQ_3.dat, Device3_IQ.dat or dev3_rx1_iq.dat
    r"(?:dev(?:ice)?(?P<device>\d+)_(?:(?P<receiver>rx\d+)_)?)?(?P<content>IQ|FFT)"
    r"(?(device)|_(?P<number>\d+))\.(?:dat|sigmf-meta|sigmf-data)",
    re.I,
)
_OSU_DEVICE = re.compile(r"Device[ _]?\d+", re.I)
_OSU_SETUP = re.compile(r"Diff_\w+_Setup\w*", re.I)
_ORACLE_FILE = re.compile(r"WiFi_air_X310_([0-9a-z]+)_(\d+ft)_run(\d+)\.", re.I)

_NUMBERED = r"[ _-]?\d+|[ _-][a-z]"
GROUP_FOLDERS = {
    "day": re.compile(r"day[ _-]?\d+|\d{4}[_-]\d\d[_-]\d\d", re.I),
    "place": re.compile(rf"(?:place|location|site)(?:{_NUMBERED})", re.I),
    "receiver": re.compile(rf"(?:receiver|recv|rx)(?:{_NUMBERED})", re.I),
    "configuration": re.compile(r"config(?:uration)?[ _-]?\d+", re.I),
    "distance": re.compile(r"\d+ ?(?:m|ft)"),
    "session": re.compile(r"(?:session|run)[ _-]?\d+", re.I),
    "setup": _OSU_SETUP,
    "split": re.compile(r"train(?:ing)?|test(?:ing)?|val(?:id|idation)?", re.I),
}
OSU_SETUPS_BY_NUMBER = ("configuration", "place", "distance", "receiver")  # N of IQ_N is the device
OCCASIONS = ("day", "session", "split", "setup")


def facts_in_layout(path: Path) -> Facts:
    """Only the set's own folder names vouch for its type and rate; IQ_1.dat alone does not."""
    if _OSU_FILE.fullmatch(path.name):
        folders = path.absolute().parent.parts
        by_day = _OSU_DEVICE.fullmatch(folders[-1]) and GROUP_FOLDERS["day"].fullmatch(folders[-2])
        if by_day or any(map(_OSU_SETUP.fullmatch, folders)):
            return OSU_FACTS
    return Facts()


def is_spectrum_twin(path: Path) -> bool:
    """OSU keeps the FFT of each recording beside it, in the same format."""
    match = _OSU_FILE.fullmatch(path.name)
    return bool(match and match["content"].upper() == "FFT")


def public_label(path: Path, in_label_folder: bool) -> tuple[str, dict[str, str]] | None:
    """The device and groups of a file of OSU LoRa or ORACLE."""
    if oracle := _ORACLE_FILE.match(path.name):
        return oracle[1], {"distance": oracle[2], "transmission": oracle[3]}
    osu = _OSU_FILE.fullmatch(path.name)
    if not osu:
        return None
    folders = path.absolute().parent.parts[-3:]
    groups = dict(filter(None, map(_group_of, folders)))
    is_public = "setup" in groups or not in_label_folder
    if osu["device"]:
        receiver = {"receiver": osu["receiver"]} if osu["receiver"] else {}
        return (f"Device{int(osu['device'])}", receiver | groups) if is_public else None
    if _OSU_DEVICE.fullmatch(folders[-1]):
        return folders[-1], {**groups, "transmission": osu["number"]}
    kind, _ = _group_of(folders[-1]) or ("", "")
    if kind in OSU_SETUPS_BY_NUMBER and is_public:
        return f"Device{int(osu['number'])}", groups
    return None


def split_folders(folders: Sequence[str]) -> tuple[str | None, dict[str, str]]:
    """The first folder that does not name a group is the label; the others are groups."""
    groups = dict(filter(None, map(_group_of, folders)))
    label, *deeper = [folder for folder in folders if not _group_of(folder)] or [""]
    if deeper:
        groups["folder"] = "/".join(deeper)
    return label or None, groups


def label_among_groups(folders: Sequence[str]) -> tuple[str, dict[str, str]]:
    """When all folders are named like groups, as day1/rx2, the last that is no occasion."""
    things = [folder for folder in folders if (_group_of(folder) or ("",))[0] not in OCCASIONS]
    label = (things or folders)[-1]
    return label, split_folders([folder for folder in folders if folder != label])[1]


def _group_of(folder: str) -> tuple[str, str] | None:
    kind, equals, value = folder.partition("=")
    if kind and equals and value:
        return kind.lower(), value
    kinds = (kind for kind, pattern in GROUP_FOLDERS.items() if pattern.fullmatch(folder))
    return next(((kind, folder) for kind in kinds), None)
