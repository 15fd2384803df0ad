"""The one definition of an event. Tags, messages, JSON lines and ZMQ frames all carry it."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timezone
from itertools import count
from typing import Any

from ..dsp.baseband import Baseband

SCHEMA = 1
LAST_TIME = 2.5e11  # before the year 10000, where datetime ends

_COMMON = ("schema", "type", "seq", "topic_seq", "source", "sample_start", "sample_count", "time")
_LABELLED = (
    *("label", "confidence", "freq_lower_edge", "freq_upper_edge", "snr_db", "model"),
    *("technology", "device", "modulation", "symbol_rate", "duration"),
)
_TUNING = ("rate", "frequency", "bandwidth")
_TOTALS = ("classified", "skipped", "lost", "settling", "invalid", "dropped")
FIELDS = {
    "start": (*_COMMON, *_LABELLED),
    "transmission": (*_COMMON, *_LABELLED),
    "gap": (*_COMMON, "cause", "estimated"),
    "status": (*_COMMON, *_TUNING, "load", "queue", "queue_peak", *_TOTALS, "ppm", "final"),
}


@dataclass(frozen=True)
class Event:
    """docs/events.md describes each field; `FIELDS` says which ones a type has."""

    type: str
    sample_start: int
    sample_count: int
    schema: int = SCHEMA
    seq: int = 0
    topic_seq: int = 0
    source: str = ""
    time: float | None = None  # seconds since 1970, UTC

    label: str = ""
    confidence: float = 0.0
    freq_lower_edge: float = 0.0
    freq_upper_edge: float = 0.0
    snr_db: float = 0.0
    model: str = ""
    technology: str | None = None
    device: str | None = None
    modulation: str | None = None
    symbol_rate: float | None = None
    duration: float = 0.0

    cause: str = ""
    estimated: bool = False

    rate: float = 0.0
    frequency: float | None = None
    bandwidth: float | None = None
    load: float = 0.0
    queue: int = 0
    queue_peak: int = 0
    classified: int = 0
    skipped: int = 0
    lost: int = 0
    settling: int = 0
    invalid: int = 0
    dropped: int = 0
    ppm: float | None = None
    final: bool = False

    # For a stream tag: the sample at which the label was decided. It is never sent.
    decided_at: int = 0
    offset: float = field(default=0.0, compare=False)  # `sample_start` in seconds; never sent
    # The isolated transmission, for outputs that asked for it. It is never sent. Its centre is on
    # the scale of the edges, and its start on that of `offset`.
    signal: Baseband | None = field(default=None, compare=False, repr=False)
    measured: Any = field(default=None, compare=False, repr=False)  # by `Options.measure`

    @property
    def topic(self) -> str:
        return topic_of(self.type, self.label)

    def fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FIELDS[self.type]}

    def to_json(self) -> str:
        return json.dumps(self.fields() | {"time": self.time and iso_time(self.time)})

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> "Event":
        """Raises ValueError for what is not an event. Fields of later releases are left out."""
        try:
            known = {name: fields[name] for name in FIELDS[fields["type"]] if name in fields}
            if isinstance(known.get("time"), str):
                moment = datetime.fromisoformat(known["time"].replace("Z", "+00:00"))
                known["time"] = moment.timestamp()
            event = cls(**known)
        except (KeyError, TypeError, IndexError) as error:
            raise ValueError(f"not an event: {error!r}") from error
        for name, value in known.items():
            kind = cls.__annotations__[name]
            if not isinstance(value, kind if isinstance("", kind) else kind | int):
                raise ValueError(f"not an event: its {name} is {value!r}")
        if event.time is not None and not 0 <= event.time < LAST_TIME:
            raise ValueError(f"not an event: its time is {event.time!r}")
        return event


class Numbering:
    """Counts events, all together and by topic, so that any subscriber can see a loss."""

    def __init__(self) -> None:
        self._all, self._by_topic = count(), defaultdict[str, Iterator[int]](count)

    def next_for(self, topic: str) -> dict[str, Any]:
        """The fields that number the next event, which has this topic."""
        return {"seq": next(self._all), "topic_seq": next(self._by_topic[topic])}


def topic_of(kind: str, label: str) -> str:
    """Ends in a slash, so that a subscriber to sensor_1 does not get sensor_13."""
    return f"{kind}/{label}/" if label else f"{kind}/"


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat("T", "microseconds")[:-6] + "Z"
