"""Standard output and error that never make a run wait, whoever reads them."""

import io
import logging
import os
import select
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

log = logging.getLogger(__name__)

MOST_WAITING_BYTES = 1 << 23
DRAIN_S = 2.0


class _Spool(io.RawIOBase):
    """Writes in a thread. What finds no room is dropped, a whole write at a time."""

    def __init__(self, descriptor: int, *, raises: bool) -> None:
        self._descriptor, self._raises = descriptor, raises
        self._waiting: deque[bytes] = deque()
        self._changed = threading.Condition()
        self._size = self._dropped_lines = 0
        self._error: OSError | None = None
        threading.Thread(target=self._run, daemon=True).start()

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def isatty(self) -> bool:
        return os.isatty(self._descriptor)

    def write(self, data: Any) -> int:
        text = bytes(data)
        with self._changed:
            if self._error and self._raises:
                self._raises = False
                raise self._error
            if self._size > MOST_WAITING_BYTES:
                self._dropped_lines += text.count(b"\n")
            elif not self._error:
                self._waiting.append(text)
                self._size += len(text)
                self._changed.notify_all()
        return len(text)

    def drain(self) -> int:
        """Give the reader a last chance. Returns the number of lines that it missed."""
        with self._changed:
            self._changed.wait_for(lambda: not self._size, DRAIN_S)
            return self._dropped_lines + sum(text.count(b"\n") for text in self._waiting)

    def _run(self) -> None:
        while not self._error:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                count, text = 0, b""
                for waiting in self._waiting:  # a pipe takes this much whole, or not at all
                    if text and len(text) + len(waiting) > select.PIPE_BUF:
                        break
                    count, text = count + 1, text + waiting
            self._send(text)
            with self._changed:
                for _ in range(len(self._waiting) if self._error else count):
                    self._size -= len(self._waiting.popleft())
                self._changed.notify_all()

    def _send(self, text: bytes) -> None:
        try:
            while text:
                text = text[os.write(self._descriptor, text) :]
        except OSError as error:
            self._error = error


def _spooled(stream: TextIO, *, raises: bool) -> tuple[_Spool, TextIO]:
    stream.flush()
    spool: Any = _Spool(stream.fileno(), raises=raises)
    return spool, io.TextIOWrapper(spool, stream.encoding, stream.errors, line_buffering=True)


@contextmanager
def unblocked() -> Iterator[None]:
    """A reader that stalls misses lines, and is told how many. One that leaves ends the run."""
    out_spool, out = _spooled(sys.stdout, raises=True)
    error_spool, error = _spooled(sys.stderr, raises=False)
    with redirect_stdout(out), redirect_stderr(error):
        try:
            yield
        finally:
            if missed := out_spool.drain():
                log.warning("%d lines were not printed, as the output was not read", missed)
            error_spool.drain()
        out_spool.write(b"")  # raises what the last lines met, such as a full disk
