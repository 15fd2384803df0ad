"""Let one model speak only of transmissions that another has found."""

from collections import deque
from fnmatch import fnmatchcase

from .events import Event, Numbering

REMEMBERED = 256
SLACK = 2048  # samples by which two detectors may differ on where a transmission starts


class Within:
    """Keeps the transmissions that begin with one whose upstream label matches `pattern`."""

    def __init__(self, pattern: str) -> None:
        self._pattern, self._numbering = pattern, Numbering()
        self._found: deque[Event] = deque(maxlen=REMEMBERED)
        self._held: deque[Event] = deque(maxlen=REMEMBERED)  # starts not yet vouched for

    def add_upstream(self, event: Event) -> None:
        if fnmatchcase(event.label, self._pattern):
            self._found.append(event)

    def filter(self, events: list[Event]) -> list[Event]:
        waiting, kept = [*self._held, *events], []
        self._held.clear()
        for event in waiting:
            if not event.label or self._vouched_for(event):
                kept.append(event)
            elif event.type == "start":
                self._held.append(event)
            else:
                others = (held for held in self._held if held.sample_start != event.sample_start)
                self._held = deque(others, REMEMBERED)
        return [self._numbering.numbered(event) for event in kept]

    def _vouched_for(self, event: Event) -> bool:
        return any(
            abs(found.sample_start - event.sample_start) <= SLACK + found.sample_count // 2
            for found in self._found
        )
