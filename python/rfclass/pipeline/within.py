"""Let one model speak only of transmissions that another has found."""

from collections import deque
from dataclasses import replace
from fnmatch import fnmatchcase

from .events import Event, Numbering

REMEMBERED = 256
SLACK = 2048  # samples by which two detectors may differ on where a transmission starts


class Within:
    """Keeps the transmissions that begin with one whose upstream label matches `pattern`."""

    def __init__(self, pattern: str) -> None:
        self._pattern, self._numbering = pattern, Numbering()
        self._found: deque[Event] = deque(maxlen=REMEMBERED)
        self._held: deque[Event] = deque(maxlen=REMEMBERED)  # upstream may not have decided yet
        self._released: list[Event] = []

    def add_upstream(self, found: Event) -> None:
        if fnmatchcase(found.label, self._pattern):
            self._found.append(found)
            for event in [event for event in self._held if _begin_together(found, event)]:
                self._held.remove(event)
                self._released.append(event)

    def filter(self, events: list[Event]) -> list[Event]:
        kept, self._released = self._released, []
        for event in events:
            wanted = not event.label or any(_begin_together(found, event) for found in self._found)
            (kept if wanted else self._held).append(event)
        return [replace(event, **self._numbering.next_for(event.topic)) for event in kept]


def _begin_together(found: Event, event: Event) -> bool:
    shorter = min(found.sample_count, event.sample_count)
    return abs(found.sample_start - event.sample_start) <= SLACK + shorter // 2
