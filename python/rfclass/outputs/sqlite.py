"""The survey store: transmissions and listening time in SQLite."""

import hashlib
import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import RfclassError
from ..files import FileKind, check_output
from ..pipeline.events import Event
from ..recordings import Recording
from .output import Output
from .rows import SourceRows

log = logging.getLogger(__name__)

VERSION = 1
APPLICATION_ID = int.from_bytes(b"RFCL", "big")
STORE = FileKind.sqlite("a survey store", APPLICATION_ID)
BATCH, COMMIT_S = 20_000, 1.0
BUSY_S = 30.0  # the wait for another writer

BURST_COLUMNS = (
    "clock, source, label, start, seq, duration, frequency, bandwidth, snr_db, symbol_rate, "
    "confidence"
)
SPAN_COLUMNS = "clock, source, start, stop, frequency, bandwidth, dropped"
GROW = """ON CONFLICT (clock, start, source) DO UPDATE
SET stop = max(stop, excluded.stop), dropped = max(dropped, excluded.dropped)"""


def connect(path: Path, *, create: bool = False) -> sqlite3.Connection:
    """Refuses what is not a store, and a store that is too new."""
    if create:
        check_output(path, STORE)
    place = path.resolve()
    # A reader of a write-ahead log needs a file beside it, unless nobody can be writing.
    sealed = not os.access(place.parent, os.W_OK) and not Path(f"{place}-wal").exists()
    uri = f"{place.as_uri()}?{'immutable=1' if sealed else 'mode=rwc' if create else 'mode=rw'}"
    with naming(path):
        db = sqlite3.connect(uri, BUSY_S, isolation_level=None, check_same_thread=False, uri=True)
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise RfclassError(f"{path}: a newer release wrote this store; upgrade gr-rfclass")
        if create and not version:
            db.executescript(
                f"BEGIN IMMEDIATE; {Path(__file__).with_name('site.sql').read_text('ascii')}"
                f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION}; COMMIT"
            )
        if create:
            _write_ahead(db)
    return db


def _write_ahead(db: sqlite3.Connection) -> None:
    """The switch to a write-ahead log does not wait for a sensor that starts at the same moment."""
    deadline = time.monotonic() + BUSY_S
    while True:
        try:
            db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            return
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise RfclassError(
            f"{path}: {error}; check the file, and that its disk has room"
        ) from error


class Store(Output):
    """A write that fails loses nothing: its rows wait, and the next flush tries again."""

    def __init__(self, path: Path) -> None:
        self._path, self._db = path, connect(path, create=True)
        self._sources: dict[tuple[str, bool], SourceRows] = {}
        self._ended: list[SourceRows] = []
        self._labels: dict[tuple[str | None, ...], int] = {}
        self._staged: SourceRows | None = None
        self._waiting = self._lost = 0
        self._flushed_at = time.monotonic()

    def add(self, event: Event) -> None:
        key = event.source, event.time is not None
        if not (source := self._staged or self._sources.get(key)):
            source = self._sources[key] = SourceRows(*key)
        source.add(event)
        if event.final and not self._staged:
            self._ended.append(self._sources.pop(key))
        self._waiting += 1
        due = event.type == "status" and time.monotonic() - self._flushed_at > COMMIT_S
        if due or self._waiting >= BATCH:
            self.flush()

    @contextmanager
    def recording(self, recording: Recording) -> Iterator[None]:
        """The events added in this block replace what was stored of the same recording before.

        They are set aside until it ends, so that a failure changes nothing, and so that other
        writers need not wait meanwhile.
        """
        rows = SourceRows(recording.name, recording.start_time is not None, recording.sample_rate)
        identity = _digest(recording), _text(recording.name), recording.frequency
        with self._transaction("DEFERRED"):
            for table in ("bursts", "spans"):
                self._db.execute(f"DROP TABLE IF EXISTS temp.new_{table}")
                self._db.execute(f"CREATE TEMP TABLE new_{table} AS SELECT * FROM {table} LIMIT 0")
        rows.id, self._staged = 0, rows
        try:
            yield
            self.flush()
        finally:
            self._staged = None
        self._lost += rows.lost
        with self._transaction():
            self._replace(rows.dated, *identity)

    def flush(self) -> None:
        self._waiting, self._flushed_at = 0, time.monotonic()
        sources = [*self._ended, *self._sources.values(), *filter(None, [self._staged])]
        if waiting := [source for source in sources if source.bursts or source.spans]:
            with self._transaction():
                ids = [self._write(source) for source in waiting]
            for source, source_id in zip(waiting, ids, strict=True):
                source.id, source.bursts, source.spans = source_id, [], {}
        self._lost += sum(source.lost for source in self._ended)
        self._ended = []

    def close(self) -> None:
        self._ended += self._sources.values()
        self._sources = {}
        for source in self._ended:
            source.release()
        try:
            self.flush()
        finally:
            self._db.close()
            if lost := self._lost + sum(each.lost + len(each.bursts) for each in self._ended):
                log.warning("%d transmissions were not stored", lost)

    @contextmanager
    def _transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        try:
            with naming(self._path), self._db:
                self._db.execute(f"BEGIN {kind}")
                yield
        except BaseException:
            self._labels.clear()  # some were never committed
            raise

    def _write(self, source: SourceRows) -> int:
        source_id = self._source_id(source) if source.id is None else source.id
        key, new = (0 if source.dated else source_id, source_id), "new_" * (source is self._staged)
        self._db.executemany(
            f"INSERT OR IGNORE INTO {new}bursts ({BURST_COLUMNS}) VALUES (?{',?' * 10})",
            [(*key, self._label_id(row.label), *row[1:]) for row in source.bursts],
        )
        self._db.executemany(
            f"INSERT INTO {new}spans ({SPAN_COLUMNS}) VALUES (?{',?' * 6}) {'' if new else GROW}",
            [(*key, *row) for row in source.spans.values()],
        )
        return source_id

    def _source_id(self, source: SourceRows) -> int:
        """A sensor keeps its row. Each undated run gets its own, as its clock starts anew."""
        find = "SELECT id FROM sources WHERE digest IS NULL AND name = ?1 AND dated AND ?2"
        add = "INSERT INTO sources (name, dated) VALUES (?, ?)"
        return self._find_or_add(find, add, (_text(source.name), source.dated))

    def _label_id(self, label: tuple[str | None, ...]) -> int:
        if label not in self._labels:
            columns = "(label, technology, device, modulation, model)"
            self._labels[label] = self._find_or_add(
                f"SELECT id FROM labels WHERE {columns} IS (?,?,?,?,?)",
                f"INSERT INTO labels {columns} VALUES (?,?,?,?,?)",
                tuple(text and _text(text) for text in label),
            )
        return self._labels[label]

    def _find_or_add(self, find: str, add: str, values: tuple[object, ...]) -> int:
        found = self._db.execute(find, values).fetchone()
        return found[0] if found else self._db.execute(add, values).lastrowid or 0

    def _replace(self, dated: bool, digest: str, name: str, frequency: float | None) -> None:
        """The same samples are the same recording, if they have its name or its centre too."""
        db = self._db
        source = self._find_or_add(
            "SELECT id FROM sources WHERE (digest, dated) = (?,?) AND (name = ? OR frequency IS ?)",
            "INSERT INTO sources (digest, dated, name, frequency) VALUES (?,?,?,?)",
            (digest, dated, name, frequency),
        )
        db.execute("UPDATE sources SET frequency = ? WHERE id = ?", (frequency, source))
        clock = 0 if dated else source
        extent = "SELECT min(start) - 1, max(stop) FROM spans WHERE clock = ? AND source = ?"
        first, last = db.execute(extent, (clock, source)).fetchone()
        for table in ("bursts", "spans"):
            db.execute(
                f"DELETE FROM {table} WHERE clock = ? AND start BETWEEN ? AND ? AND source = ?",
                (clock, first, last, source),
            )
            db.execute(f"UPDATE new_{table} SET clock = ?, source = ?", (clock, source))
            db.execute(f"INSERT OR REPLACE INTO {table} SELECT * FROM new_{table} ORDER BY rowid")


def _digest(recording: Recording) -> str:
    digest = hashlib.sha256(str(recording.start_time).encode())
    for chunk in recording.chunks():
        digest.update(chunk.data)
    return digest.hexdigest()


def _text(text: str) -> str:
    """A file's name may hold bytes that are not UTF-8, which SQLite refuses."""
    return text.encode(errors="backslashreplace").decode()
