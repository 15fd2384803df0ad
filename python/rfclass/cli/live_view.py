"""A live run on the terminal: a table that updates or, when piped, plain lines."""

import logging
import queue
import sys
import time
from collections import deque

from rich.console import Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from ..outputs import text as event_text
from ..outputs.output import Output
from ..outputs.totals import Summary
from ..pipeline.events import Event

log = logging.getLogger(__name__)

RECENT = 12
REDRAW_S = 0.1
MOST_WAITING = 10_000


class LiveView(Output):
    """`add` only queues an event; `refresh` shows it, in the command's own thread."""

    def __init__(self, rate: float, json: bool, steps: int) -> None:
        self._rate, self._json, self._steps = rate, json, steps
        self._drawn, self._stale = 0.0, False
        self._waiting: queue.Queue[Event] = queue.Queue(MOST_WAITING)
        self._recent: deque[Event] = deque(maxlen=RECENT)
        self._summary, self._status, self._unshown = Summary(), "Waiting for samples", 0
        self._table = Live(auto_refresh=False) if sys.stdout.isatty() and not json else None
        if self._table:
            self._table.start()

    def close(self) -> None:
        if self._table:
            self._table.update(self._tables())
            self._table.stop()
        elif not self._json:
            print("\n" + self._summary.text())
            log.info("%s", self._status)
        if self._unshown:
            log.warning("%d events were not printed, as they came too fast", self._unshown)

    def add(self, event: Event) -> None:
        try:
            self._waiting.put_nowait(event)
        except queue.Full:
            self._unshown += 1

    def refresh(self) -> None:
        events = [self._waiting.get() for _ in range(self._waiting.qsize())]
        for event in events:
            self._summary.add(event, self._rate)
            if event.type == "transmission":
                self._recent.append(event)
            elif event.type == "status":
                self._status = event_text.status(event)
                if self._steps > 1 and event.frequency and not event.final:
                    self._status += f"; {self._steps} steps, at {event.frequency / 1e6:.6g} MHz"
            if self._json:
                print(event.to_json())
            elif not self._table and (text := event_text.line(event, self._rate)):
                print(text)
        self._stale |= bool(events)
        if self._table and self._stale and time.monotonic() - self._drawn > REDRAW_S:
            self._table.update(self._tables(), refresh=True)
            self._drawn, self._stale = time.monotonic(), False

    def _tables(self) -> Group:
        recent = Table(*event_text.HEADINGS, box=None)
        totals = Table(*Summary.HEADINGS, box=None)
        for event in self._recent:
            when, *rest = event_text.columns(event, self._rate)
            recent.add_row(when.partition("T")[2], *map(Text, rest))
        for row in self._summary.rows()[:RECENT]:
            totals.add_row(*map(Text, row))
        return Group(recent, "", totals, "", Text(self._status))
