"""Report only the transmissions of some technologies."""

from collections import deque
from dataclasses import replace
from fnmatch import fnmatchcase

from .events import Event, Numbering

REMEMBERED = 256
SLACK = 2048  # samples by which two detectors may differ on where a transmission starts


class Within:
    """Keeps the transmissions whose technology matches `pattern`.

    A classifier upstream may vouch for a transmission too, by its own label. That is how a model
    that hears the whole band, and so knows no technology, gets one.
    """

    def __init__(self, pattern: str) -> None:
        self._pattern, self._numbering = pattern, Numbering()
        self._found: deque[Event] = deque(maxlen=REMEMBERED)
        self._held: deque[Event] = deque(maxlen=REMEMBERED)  # upstream may not have decided yet
        self._released: list[Event] = []

    def add_upstream(self, found: Event, rate: float) -> None:
        if fnmatchcase(found.label, self._pattern):
            self._found.append(found)
            for event in [event for event in self._held if _same(found, event, rate)]:
                self._held.remove(event)
                self._released.append(event)

    def filter(self, events: list[Event], rate: float) -> list[Event]:
        kept, self._released = self._released, []
        for event in events:
            if self._wanted(event, rate):
                kept.append(event)
            else:
                self._held.append(event)
        return [replace(event, **self._numbering.next_for(event.topic)) for event in kept]

    def _wanted(self, event: Event, rate: float) -> bool:
        if not event.label or (event.technology and fnmatchcase(event.technology, self._pattern)):
            return True
        return any(_same(found, event, rate) for found in self._found)


def _same(found: Event, event: Event, rate: float) -> bool:
    shorter = min(found.sample_count, event.sample_count)
    if abs(found.sample_start - event.sample_start) > SLACK + shorter // 2:
        return False
    gap = max(found.freq_lower_edge, event.freq_lower_edge) - min(
        found.freq_upper_edge, event.freq_upper_edge
    )
    # A gap wider than the stream means that only one of the two was told the centre frequency.
    return not (event.technology and found.technology and 0 < gap < rate)
