"""Tell from a few bytes that a file is not of the sample type that it claims."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .sample_types import SampleType
from .sources import FileSource

PROBES = 9
PROBE_BYTES = 4096
MIN_VALUES = 256  # fewer prove nothing
MIN_NONZERO_FLOATS = 32
MIN_TEXT = 64
HUGE, TINY = 1e12, 1e-35  # no receiver gives such values, but other types read as floats do
CONVERTER_BITS = (8, 10, 12, 14)
REAL_LIKENESS = 0.8


class Contradiction(NamedTuple):
    reason: str
    likely: str | None = None  # the sample type that would explain it


TEXT = Contradiction("it is text")


def probe_starts(total: int, length: int, probes: int = PROBES) -> list[int]:
    """Where to take stretches of `length`, evenly spread from the first to the last."""
    probes = max(1, min(probes, total // length))
    return [max(0, total - length) * index // max(1, probes - 1) for index in range(probes)]


def contradiction(source: FileSource, sample_count: int) -> Contradiction | None:
    """Why the bytes can't be of the source's sample type; None if they can."""
    probes = _probes(source, sample_count)
    data = b"".join(probes)
    component = source.sample_type.component
    if len(data) >= MIN_TEXT and is_text(probes[0]):
        return TEXT
    if len(data) < MIN_VALUES * component.itemsize:
        return None
    with np.errstate(all="ignore"):
        if component.kind == "f":
            return _against_floats(np.frombuffer(data, component))
        if _are_floats(data):
            return Contradiction("its bytes look like 32-bit floats", "cf32")
        if _is_inside_out(probes, source.sample_type):
            sign, letter = ("signed", "s") if component.kind == "u" else ("unsigned", "u")
            return Contradiction(f"its values look {sign}", f"c{letter}{source.sample_type.bits}")
        if component.str[1:] == "i2" and _are_swapped(np.frombuffer(data, component)):
            other = SampleType(component.newbyteorder())
            return Contradiction("its bytes look swapped", other.name)
    return None


def narrowed(source: FileSource, sample_count: int) -> FileSource:
    """An unsigned converter of 12 bits rests at 2048, and not at the middle of its 16."""
    sample_type = source.sample_type
    if sample_type.component.str[1:] == "u2":
        values = np.frombuffer(b"".join(_probes(source, sample_count)), sample_type.component)
        for bits in CONVERTER_BITS:
            if values.max() < 2**bits and abs(values.mean() / 2 ** (bits - 1) - 1) < 0.25:
                return replace(source, sample_type=sample_type.holding(bits))
    return source


def is_real(source: FileSource, sample_count: int) -> bool:
    """Then each value is like the next, whereas I and Q are uncorrelated."""
    values = source.sample_type.decode(b"".join(_probes(source, sample_count))).view(np.float32)
    pairs = np.nan_to_num(values).astype(np.float64).reshape(-1, 2)
    i, q = (pairs - pairs.mean(0)).T
    return bool(min(i @ q, q[:-1] @ i[1:]) > REAL_LIKENESS * (i @ i + q @ q) / 2)


def is_clearly_cu8(data: bytes) -> bool:
    """Only unsigned bytes crowd around 128; those of other types spread out or avoid it."""
    values = np.frombuffer(data, np.uint8)
    return bool(np.mean((values >= 64) & (values < 192)) > 0.75)


def head_of(path: Path) -> bytes:
    with path.open("rb", buffering=0) as file:
        return file.read(PROBE_BYTES)


def is_text(data: bytes) -> bool:
    """Such as notes, a download's error page or a Git LFS pointer."""
    if b"\0" in data or b"\n" not in data:
        return False
    text = "".join(data.decode(errors="replace").split())
    return text.isprintable() and text.count("\ufffd") <= len(data) // 50


def _probes(source: FileSource, sample_count: int) -> list[bytes]:
    length = max(1, PROBE_BYTES // source.frame_size)
    probes = []
    with source.path.open("rb", buffering=0) as file:
        for start in probe_starts(sample_count, length):
            position, contiguous = source.locate(start)
            file.seek(position)
            count = min(length, sample_count - start, contiguous or length)
            probes.append(file.read(count * source.frame_size))
    return probes


def _against_floats(values: np.ndarray) -> Contradiction | None:
    if values.itemsize == 8 and _are_pairs_of_floats(values):
        return Contradiction("its bytes look like 32-bit floats", "cf32")
    sizes = np.abs(values[values != 0])
    if len(sizes) < MIN_NONZERO_FLOATS:
        return None
    huge = np.mean(np.isfinite(sizes) & (sizes > HUGE))
    tiny, invalid = np.mean(sizes < TINY), np.mean(np.isnan(sizes))
    if huge > 0.05 or min(tiny, invalid) > 0.1 or tiny > 0.95:
        return Contradiction("its values are absurd as floats of that size")
    if values.itemsize == 4 and len(sizes) >= MIN_VALUES and not values[::2].any():
        return Contradiction("every I is zero, as when 64-bit floats are read as 32-bit", "cf64")
    return None


def _are_pairs_of_floats(values: np.ndarray) -> bool:
    """The low half of a 64-bit float is random bits, or one of eight patterns; never a sample."""
    low_halves = values.astype("<f8").view("<f4")[::2]
    sizes = np.abs(low_halves[low_halves != 0])
    return len(np.unique(sizes)) > 8 and bool(np.mean((sizes > 1 / HUGE) & (sizes < HUGE)) > 0.9)


def _are_swapped(values: np.ndarray) -> bool:
    """Quiet air with its bytes swapped is noise at full scale."""
    values = values[(values > -32767) & (values < 32767)]
    swapped = values.byteswap().astype(np.float64)
    has_low_bytes = len(values) >= MIN_VALUES and len(np.unique(values & 0xFF)) > 1
    return bool(has_low_bytes and values.std() > 10_000 and swapped.std() < values.std() / 4)


def _are_floats(data: bytes) -> bool:
    values = np.frombuffer(data, "<f4", len(data) // 4)
    sizes = np.abs(values[values != 0])
    if len(sizes) < MIN_VALUES or np.mean((sizes > 1e-8) & (sizes < 1e5)) < 0.99:
        return False
    # Integers near half scale pass too, but keep to one or two exponents.
    return len(np.unique(np.frexp(sizes)[1])) > 5


def _is_inside_out(probes: Sequence[bytes], sample_type: SampleType) -> bool:
    """With the wrong sign, quiet air lies at both rails and nothing is ever quiet."""
    at_rails = 0
    for probe in probes:
        values = sample_type.decode(probe).view(np.float32)
        sizes = np.abs(values)
        if sizes.max() < 0.5 and values.min() < values.max():
            return False
        at_rails += sizes.min() > 0.5 and len(np.unique(values)) > 2
    return at_rails > len(probes) / 3
