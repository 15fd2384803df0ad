"""A live run on the terminal: a table that updates or, when piped, plain lines."""

import logging
import queue
import sys
from collections import deque

from rich.console import Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from ..outputs import text as event_text
from ..outputs.totals import Summary
from ..pipeline.events import Event

log = logging.getLogger(__name__)

RECENT = 12
MOST_WAITING = 10_000


class LiveView:
    """`add` never waits, so a stalled terminal or pipe costs lines but no samples."""

    def __init__(self, rate: float, json: bool) -> None:
        self._rate, self._json = rate, json
        self._waiting: queue.Queue[Event] = queue.Queue(MOST_WAITING)
        self._recent: deque[Event] = deque(maxlen=RECENT)
        self._summary, self._status, self._unshown = Summary(), "Waiting for samples", 0
        self._table = Live(auto_refresh=False) if sys.stdout.isatty() and not json else None

    def __enter__(self) -> "LiveView":
        if self._table:
            self._table.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._table:
            self._table.stop()
        elif not self._json:
            print("\n" + self._summary.text())
            log.info("%s", self._status)
        if self._unshown:
            log.warning("%d events were not printed, as the output was not read", self._unshown)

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
            text = event.to_json() if self._json else event_text.line(event, self._rate)
            if text and not self._table:
                print(text, flush=True)
        if events and self._table:
            self._table.update(self._tables(), refresh=True)

    def _tables(self) -> Group:
        recent = Table(*event_text.HEADINGS, box=None)
        totals = Table(*Summary.HEADINGS, box=None)
        for event in self._recent:
            when, *rest = event_text.columns(event, self._rate)
            recent.add_row(when.partition("T")[2], *map(Text, rest))
        for row in self._summary.rows()[:RECENT]:
            totals.add_row(*map(Text, row))
        return Group(recent, "", totals, "", Text(self._status))
