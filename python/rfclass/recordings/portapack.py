"""A PortaPack keeps the rate and the centre of X.C16 or X.C8 in X.TXT."""

import re
from pathlib import Path

from .facts import Facts
from .plausibility import head_of

SUFFIXES = (".c16", ".c8")


def facts_in_note(path: Path) -> Facts:
    if path.suffix.lower() in SUFFIXES:
        for note in filter(Path.is_file, map(path.with_suffix, (".TXT", ".txt"))):
            lines = re.findall(rb"(\w+)=(\d+)\s*$", head_of(note), re.MULTILINE)
            numbers = {key: float(value) or None for key, value in lines}
            return Facts(
                "the PortaPack note", numbers.get(b"sample_rate"), numbers.get(b"center_frequency")
            )
    return Facts()
