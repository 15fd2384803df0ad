"""How one complex sample is stored, and its conversion to complex64."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Samples
from ..errors import RfclassError

# Other programs' names for SigMF's types. URH counts the bits of I and Q together.
ALIASES = {
    **dict.fromkeys(("fc32", "32fc", "cfile", "complex", "complex64"), "cf32"),
    **dict.fromkeys(("fc64", "64fc", "complex128"), "cf64"),
    **dict.fromkeys(("cs32", "sc32", "32sc"), "ci32"),
    **dict.fromkeys(("cs16", "sc16", "16sc", "complex32s"), "ci16"),
    **dict.fromkeys(("cs8", "sc8", "8sc", "complex16s"), "ci8"),
    "complex32u": "cu16",
    "complex16u": "cu8",
    "c16": "ci16",  # PortaPack
    "c8": "ci8",
    "16tc": "ci16",
    "8tc": "ci8",
}
# These name the type of I and of Q, as SatDump and baudline do. Others use them for real samples.
COMPONENT_NAMES = {
    **dict.fromkeys(("f32", "32f", "le32f"), "cf32"),
    **dict.fromkeys(("s32", "le32"), "ci32"),
    **dict.fromkeys(("s16", "16t", "le16"), "ci16"),
    **dict.fromkeys(("s8", "8t"), "ci8"),
    **dict.fromkeys(("u8", "8u"), "cu8"),
    "be16": "ci16_be",
    "be32f": "cf32_be",
}
_SIGMF_TYPE = re.compile(r"c(f32|f64|[iu](?:8|16|32))")
COMMON_TYPES = "cf32, cs16, cs8 or cu8"


@dataclass(frozen=True)
class SampleType:
    """Interleaved I and Q, each a `component`. Integers map to -1..1, as in SigMF's own tools."""

    component: np.dtype
    low_bits: int | None = None  # if a converter fills only so many of them

    @classmethod
    def find(cls, name: str) -> "SampleType | None":
        name = name.strip().lower().removeprefix(".")
        kind, _, order = COMPONENT_NAMES.get(name, name).partition("_")
        match = _SIGMF_TYPE.fullmatch(ALIASES.get(kind, kind))
        if not match or order not in ("", "le", "be"):
            return None
        letter, bits = match[1][0], int(match[1][1:])
        return cls(np.dtype(f"{'>' if order == 'be' else '<'}{letter}{bits // 8}"))

    @classmethod
    def named(cls, name: str) -> "SampleType":
        found = cls.find(name)
        if found is None:
            raise RfclassError(f"{name!r} is not a complex sample type; use {COMMON_TYPES}")
        return found

    def holding(self, low_bits: int | None) -> "SampleType":
        return replace(self, low_bits=low_bits)

    @property
    def name(self) -> str:
        """SigMF's name for it."""
        order = {"<": "_le", ">": "_be", "|": ""}[self.component.str[0]]
        return f"c{self.component.kind}{self.bits}{order}"

    @property
    def bits(self) -> int:
        return 8 * self.component.itemsize

    @property
    def size(self) -> int:
        return 2 * self.component.itemsize

    @property
    def ceiling(self) -> float | None:
        """The largest value that I or Q can take; None for floats."""
        return None if self.component.kind == "f" else 1 - self._step

    @property
    def _step(self) -> float:
        return 2.0 ** (1 - (self.low_bits or self.bits))

    def decode_into(self, stored: np.ndarray, out: Floats) -> None:
        """Convert components to float32. `stored` is scratch: it may be overwritten."""
        if self.component.kind == "f":
            with np.errstate(over="ignore", invalid="ignore"):
                np.copyto(out, stored, casting="same_kind")
            return
        if self.component.kind == "u":  # it wraps round, and is cheaper than a pass over floats
            stored -= self.component.type(round(1 / self._step))
            stored = stored.view(self.component.str.replace("u", "i"))
        np.copyto(out, stored, casting="unsafe")
        out *= np.float32(self._step)

    def decode(self, data: bytes | bytearray) -> Samples:
        """The whole samples in `data`."""
        samples = np.empty(len(data) // self.size, np.complex64)
        stored = np.frombuffer(data, self.component, 2 * len(samples)).copy()
        self.decode_into(stored, samples.view(np.float32))
        return samples

    def encode(self, samples: np.ndarray) -> np.ndarray:
        """Components as stored. Integers are rounded, and clipped at full scale."""
        values = np.ascontiguousarray(samples, np.complex64).reshape(-1).view(np.float32)
        if self.component.kind == "f":
            return values.astype(self.component, copy=False)
        half = 2.0 ** (self.bits - 1)
        steps = np.clip(np.rint(np.nan_to_num(values).astype(np.float64) * half), -half, half - 1)
        return (steps + half if self.component.kind == "u" else steps).astype(self.component)


CS8 = SampleType.named("cs8")
CF32 = SampleType.named("cf32")
CF64 = SampleType.named("cf64")
CU8 = SampleType.named("cu8")
