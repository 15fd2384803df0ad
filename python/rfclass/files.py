"""The one rule for outputs: a file is replaced only by its own kind, and never if it is an input.

A kind is told from a file's content, since a slip of the shell can give any name.
"""

import fcntl
import json
import os
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .errors import RfclassError

HEAD_BYTES = 4096

Inputs = Iterable[str | Path | None]


@dataclass(frozen=True)
class FileKind:
    name: str  # completes "it is not ..."
    describes: Callable[[Path], bool] | None  # None: no file is ever replaced by this kind

    @classmethod
    def beginning(cls, name: str, pattern: bytes) -> "FileKind":
        """Files whose first bytes match a regular expression."""
        return cls(name, lambda path: bool(re.match(pattern, _head(path), re.DOTALL)))

    @classmethod
    def csv(cls, name: str, *columns: str) -> "FileKind":
        """Tables whose header begins with these columns, so that a manifest is not one."""
        header = re.escape(",".join(columns).encode())
        return cls.beginning(name, rb"(\xef\xbb\xbf)?" + header + rb"[,\r\n]")

    @classmethod
    def json(cls, name: str, *keys: str) -> "FileKind":
        """JSON objects that have all these keys, so that SigMF metadata is not one."""

        def describes(path: Path) -> bool:
            try:
                is_object = _head(path).lstrip().startswith(b"{")
                return is_object and set(keys) <= json.loads(path.read_bytes()).keys()
            except ValueError:
                return False

        return cls(name, describes)

    @classmethod
    def sqlite(cls, name: str, application_id: int) -> "FileKind":
        """Databases with this `PRAGMA application_id`."""
        mark = re.escape(application_id.to_bytes(4, "big"))
        return cls.beginning(name, rb"SQLite format 3\x00.{52}" + mark)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def _has_card(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return any(Path(name).name == "card.json" for name in archive.namelist())
    except zipfile.BadZipFile:
        return False


MODEL = FileKind("an rfclass model", _has_card)
ONNX = FileKind.beginning("an ONNX model", rb"\x08.\x12.[ -~]{4}")  # version, then producer
PAGE = FileKind.beginning("an HTML page", rb"(?i)\s*<!doctype html")
PICTURE = FileKind.beginning(
    "a picture",
    rb"\x89PNG\r\n|\xff\xd8\xff\xe0..JFIF|%PDF-|%!PS-|RIFF....WEBP|II\*\x00|(<\?xml.*)?<svg",
)
WINDOW_LABELS = FileKind.beginning(
    "an array of window labels", rb"\x93NUMPY....\{'descr': '<i2', [^(]*\(\d+,\)"
)
RECORDING = FileKind("a recording", None)


def check_output(path: str | Path, kind: FileKind, inputs: Inputs = ()) -> None:
    """Refuse a place that may not or cannot be written. Call it before the work, not after."""
    target = Path(path)
    _check_replaceable(target, kind, inputs)
    with writing(target):
        tempfile.TemporaryFile(dir=target.resolve().parent).close()


def make_folder(path: str | Path) -> None:
    with writing(path):
        Path(path).mkdir(parents=True, exist_ok=True)


@contextmanager
def replacing(path: str | Path, kind: FileKind) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{target.stem}.{os.urandom(4).hex()}.part{target.suffix}")
    try:
        with writing(path):
            yield scratch
            with scratch.open("rb") as written:
                os.fsync(written.fileno())
            _check_replaceable(Path(path), kind)  # it may have appeared during the work
            if target.exists():
                scratch.chmod(target.stat().st_mode)
            scratch.replace(target)
    finally:
        if os.path.lexists(scratch):
            scratch.unlink()


@contextmanager
def locked(path: str | Path) -> Iterator[None]:
    """Hold this from reading a file until replacing it, so that two runs take turns."""
    target = Path(path)
    while target.is_file():
        with target.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if os.path.samestat(os.fstat(file.fileno()), target.stat()):  # else it was replaced
                yield
                return
    yield


def _check_replaceable(target: Path, kind: FileKind, inputs: Inputs = ()) -> None:
    if not target.exists():
        return
    if not target.is_file():
        cause = "it is not a file"
    elif any(each and Path(each).exists() and target.samefile(each) for each in inputs):
        cause = "it is an input"
    elif kind.describes is None:
        cause = f"it exists already, and {kind.name} replaces nothing"
    elif target.stat().st_size and not kind.describes(target):
        cause = f"it exists already and is not {kind.name}"
    elif not os.access(target, os.W_OK):
        cause = "it is write-protected"
    else:
        return
    raise RfclassError(f"{target}: {cause}; give the output another name")


@contextmanager
def writing(target: str | Path) -> Iterator[None]:
    """The system names no file when a disk fills, and otherwise names our scratch file."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise RfclassError(
            f"{target}: cannot be written ({error.strerror or error}); "
            "choose a folder that exists, is yours and has room"
        ) from error
