"""Read a store in one pass, in the order of time, and in bounded memory."""

import json
import logging
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import RfclassError, blaming
from ..outputs.sqlite import STORE, Store, connect, naming
from ..pipeline.events import Event
from .listening import Listening

log = logging.getLogger(__name__)

CHUNK = 250_000
LONGEST_LINE = 1 << 16
BURST = np.dtype(
    [
        *((name, "f8") for name in ("start", "duration", "frequency", "bandwidth")),
        *((name, "f4") for name in ("snr_db", "symbol_rate")),
        *((name, "i4") for name in ("source", "label")),
    ]
)


class Label(NamedTuple):
    technology: str
    device: str | None
    modulation: str | None


class Site:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.execute("BEGIN")  # one view of it, whatever is written meanwhile
        self.sources = dict(db.execute("SELECT id, name FROM sources").fetchall())
        # A model that hears the whole band gives only a label.
        labels = "SELECT id, coalesce(technology, label), device, modulation FROM labels"
        self.labels = {number: Label(*rest) for number, *rest in db.execute(labels)}
        self.listening = Listening(db)

    def chunks(self) -> Iterator[np.ndarray]:
        """Transmissions, on the timeline of `listening`."""
        columns = ", ".join(BURST.names or ()).replace("symbol_rate", "coalesce(symbol_rate, 0)")
        rows = self._db.execute(f"SELECT {columns} FROM bursts ORDER BY clock, start")
        left = np.empty(0, BURST)
        while len(read := np.fromiter(islice(rows, CHUNK), BURST)):
            read["start"] += self.listening.origins[read["source"]]
            chunk = np.concatenate([left, read])
            # It ends at a pause, so that what two sensors heard of one packet stays together.
            tail = chunk["start"][-1000:]
            cut = len(chunk) - len(tail) + int(np.diff(tail, prepend=tail[0]).argmax())
            cut = cut if len(read) == CHUNK and cut else len(chunk)
            yield chunk[:cut]
            left = chunk[cut:]
        if len(left):
            yield left


@contextmanager
def open_site(paths: Sequence[Path]) -> Iterator[Site]:
    """One store, or files of JSON lines."""
    with ExitStack() as stack:
        path = paths[0]
        if any(map(_is_store, paths)) and len(paths) > 1:
            raise RfclassError("a report takes one store, or files of JSON lines; give one store")
        if not _is_store(path):
            path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "site.db"
            with Store(path) as store:
                for each in dict.fromkeys(paths):
                    _load_lines(each, store)
        with naming(path), closing(connect(path)) as db:
            yield Site(db)


def _is_store(path: Path) -> bool:
    with blaming(path):
        return path.is_file() and bool(STORE.describes and STORE.describes(path))


def _load_lines(path: Path, store: Store) -> None:
    events = others = 0
    with blaming(path), path.open("rb") as file:
        while (line := file.readline(LONGEST_LINE)) and (events or others < 100):
            try:
                if b'"type": "start"' not in line[:40]:
                    store.add(Event.from_fields(json.loads(line)))
                events += 1
            except (ValueError, RecursionError):
                others += bool(line.strip())
    if not events:
        raise RfclassError(
            f"{path}: it is neither a survey store nor events in JSON lines; "
            "make one with --store or --json"
        )
    if others:
        log.warning("%s: %d lines are not events, and were left out", path, others)
