"""Facts about a recording come from options, headers and names; the first to speak wins."""

import logging
import math
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from typing import Any

from ..errors import RfclassError
from .sample_types import COMMON_TYPES, SampleType

log = logging.getLogger(__name__)

OPTIONS = "the options"
MIN_RATE, MAX_RATE = 100.0, 1e12  # below the first, someone wrote MS/s and meant it


class NoSignalError(RfclassError):
    """The file holds no IQ samples at all, so a labelled set loses nothing by leaving it out."""


@dataclass(frozen=True)
class Facts:
    origin: str = OPTIONS
    rate: float | None = None
    frequency: float | None = None
    sample_type: SampleType | None = None
    time: datetime | None = None
    channel: int | None = None
    doubts: tuple[tuple[str, str], ...] = ()  # a fact, and why it could not be told
    last_resort: "Facts | None" = None  # for what neither these nor the file say

    @classmethod
    def given(
        cls,
        rate: float | None = None,
        frequency: float | None = None,
        format: str | None = None,
        channel: int | None = None,
    ) -> "Facts":
        if frequency is not None and not math.isfinite(frequency):
            raise RfclassError(f"the frequency is {frequency}; give it in Hz, such as 868e6")
        sample_type = SampleType.named(format) if format else None
        return cls(OPTIONS, rate, frequency, sample_type, channel=channel)

    def with_type(self, sample_type: SampleType | None) -> "Facts":
        return replace(self, sample_type=sample_type)


@dataclass
class Evidence:
    """The user's facts, then the file's in order of trust. It notes who settled each."""

    given: Facts
    stated: list[Facts]
    origins: dict[str, str] = field(default_factory=dict)

    def rate(self) -> float:
        rate = self._settle("rate")
        if rate is None and (doubt := self._doubt("rate")):
            raise RfclassError(f"{doubt}; give --rate, or write decimals with a point")
        if rate is None:
            raise RfclassError(
                "the sample rate is not known; give --rate, or put one rate in the name, "
                "as in capture_868M_1000k.cf32"
            )
        if not MIN_RATE <= rate <= MAX_RATE:
            raise RfclassError(
                f"a sample rate of {rate:g} (from {self.origins['rate']}) can't be right; "
                "give it in samples a second, such as 1e6"
            )
        return float(rate)

    def sample_type(self) -> SampleType:
        sample_type = self._settle("sample_type")
        if sample_type is None:
            raise RfclassError(f"the sample type can't be told; give --format ({COMMON_TYPES})")
        return sample_type

    def frequency(self) -> float | None:
        frequency = self._settle("frequency")
        if frequency is None and (doubt := self._doubt("frequency")):
            _warn_once(f"the centre frequency is not known: {doubt}; give --freq")
        return frequency

    def time(self) -> datetime | None:
        return self._settle("time")

    def channel(self, channels: int) -> int:
        channel = self.given.channel
        if channel is None and channels > 1:
            _warn_once(f"reading channel 0 of {channels}; --channel picks another")
        if not 0 <= (channel or 0) < channels:
            raise RfclassError(f"it has no channel {channel}; pick one from 0 to {channels - 1}")
        return channel or 0

    def _doubt(self, fact: str) -> str | None:
        return next((why for f in self.stated for about, why in f.doubts if about == fact), None)

    def _settle(self, fact: str) -> Any:
        answers = [(f.origin, getattr(f, fact)) for f in (self.given, *self.stated)]
        answers = [(origin, value) for origin, value in answers if value is not None]
        if not answers:
            return None
        self.origins[fact], value = answers[0]
        if len(answers) > 1 and answers[1][1] != value and fact in ("rate", "sample_type"):
            chosen, overruled = (f"{_shown(said)} from {origin}" for origin, said in answers[:2])
            _warn_once(f"taking the {fact.replace('_', ' ')} {chosen}, not {overruled}")
        return value


def _shown(value: float | SampleType) -> str:
    return value.name if isinstance(value, SampleType) else f"{value:.10g}"


@lru_cache(maxsize=256)
def _warn_once(message: str) -> None:
    """A set of a thousand like files earns one line."""
    log.warning("%s", message)
