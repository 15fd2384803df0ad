"""Progress and time left on stderr: a bar on a terminal, else a log line now and then."""

import logging
import time
from collections.abc import Iterable, Iterator, Sized
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import track

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 10

Item = TypeVar("Item")


def tracked(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    if total is None and isinstance(items, Sized):
        total = len(items)
    console = Console(stderr=True)
    if console.is_terminal and log.isEnabledFor(logging.INFO):
        yield from track(items, description, total, console=console, transient=True)
        return
    log.info("%s", description)
    began = logged = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if total and now - logged > SECONDS_BETWEEN_LINES:
            left = timedelta(seconds=round((now - began) * (total - done) / done))
            log.info("%s: %d of %d, %s left", description, done, total, left)
            logged = now
