"""What `discover` finds."""

import json
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np

from ...pipeline.events import Event
from ...recordings import Recording


@dataclass(frozen=True, eq=False)
class Member:
    event: Event
    recording: Recording

    @property
    def frequency(self) -> float:
        """The carrier, if a fingerprint has measured it; else the middle of its band."""
        middle = (self.event.freq_lower_edge + self.event.freq_upper_edge) / 2
        return getattr(self.event.measured, "carrier", middle)

    def stretch(self, margin: float) -> Recording:
        """Its part of the recording, with up to `margin` seconds at each end."""
        event, recording = self.event, self.recording
        start, spare = (
            recording.stored_index(event.sample_start),
            round(margin * recording.sample_rate),
        )
        first = max(start - spare, recording.capture_at(start).start)
        stop = min(start + event.sample_count + spare, recording.capture_stop(start))
        return recording.slice(first, stop - first)


@dataclass(frozen=True)
class Group:
    """Transmissions of one kind, or of one sender. Its figures are their medians."""

    name: str
    members: list[Member]

    @property
    def events(self) -> list[Event]:
        return [each.event for each in self.members]

    @property
    def frequency(self) -> float:
        return median(each.frequency for each in self.members)

    @property
    def technology(self) -> str:
        return Counter(each.label for each in self.events).most_common(1)[0][0]

    @property
    def modulation(self) -> str | None:
        return Counter(each.modulation for each in self.events).most_common(1)[0][0]

    @property
    def symbol_rate(self) -> float | None:
        rates = [each.symbol_rate for each in self.events if each.symbol_rate]
        return median(rates) if rates else None

    @property
    def duration(self) -> float:
        return median(each.duration for each in self.events)

    @property
    def period(self) -> float | None:
        """Seconds from one to the next in a recording. Quick repeats of a message count little."""
        starts = sorted((id(each.recording), each.event.offset) for each in self.members)
        pauses = np.sort([b[1] - a[1] for a, b in pairwise(starts) if a[0] == b[0]])
        pauses = pauses[pauses > self.duration / 2]  # not two that are on the air together
        if not len(pauses):
            return None
        return float(pauses[pauses.cumsum().searchsorted(pauses.sum() / 2)])

    @property
    def example(self) -> Member:
        """The strongest of those that have about the usual length."""
        duration = self.duration
        usual = sorted(self.members, key=lambda each: abs(each.event.duration - duration))
        return max(usual[: len(usual) // 2 + 1], key=lambda each: each.event.snr_db)


@dataclass(frozen=True)
class Discovery:
    events: list[Event]  # every transmission
    names: list[str | None]  # of each event's group; a known protocol's is its label
    groups: list[Group]  # the largest first

    def json_lines(self) -> list[str]:
        return [
            json.dumps(json.loads(event.to_json()) | {"group": name})
            for event, name in zip(self.events, self.names, strict=True)
        ]
