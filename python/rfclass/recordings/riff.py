"""The chunks of a WAV file that libsndfile passes over: `auxi`, and each `data` but the first."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timezone
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from .facts import Facts

ORIGIN = "the auxi chunk"
FIRST_CHUNK = 12
HEADER_BYTES = 8
LEADING_CHUNKS = 32
MAX_AUXI_BYTES = 1 << 16
# Samples can look like a chunk's header, so after them only these names, or an exact end, count.
AFTER_SAMPLES = re.compile(rb"data|kiwi|auxi|LIST|JUNK|PEAK|bext|iXML|cue |id3 |ID3.|TAG.", re.S)
BINARY_AUXI = struct.Struct("<2H2x5H16xI")  # start (a Windows SYSTEMTIME), stop, centre


class Chunk(NamedTuple):
    name: bytes
    position: int  # of its content
    size: int

    @property
    def end(self) -> int:
        return self.position + self.size + self.size % 2


def first_of_several(path: Path) -> Chunk | None:
    """The first `data` chunk, if more follow it, as in a KiwiSDR's files."""
    leading = islice(_chunks(path, FIRST_CHUNK, path.stat().st_size), LEADING_CHUNKS)
    found = [chunk for chunk in leading if chunk.name == b"data"]
    return found[0] if found[1:] else None


def all_chunks(path: Path, samples: Chunk) -> list[Chunk]:
    """`samples` is the first `data` chunk as the header has it.

    A recorder that was killed, or ran past 4 GB, leaves too small a size: then the rest of the
    file is not chunks but samples.
    """
    size = path.stat().st_size
    chunks = [*_chunks(path, FIRST_CHUNK, samples.position - HEADER_BYTES), samples]
    for chunk in _chunks(path, samples.end, size):
        if not AFTER_SAMPLES.fullmatch(chunk.name) and chunks[-1].name == b"data":
            *_, last = _chunks(path, chunks[-1].end, size)
            if last.end not in (size, size + 1):
                break
        chunks.append(chunk)
    if (last := chunks[-1]).name == b"data":
        rest = size - last.position
        is_padding = 0 <= rest - last.size <= last.size % 2
        chunks[-1] = last if is_padding else last._replace(size=rest)
    return chunks


def facts_in_auxi(path: Path, chunks: list[Chunk]) -> Facts:
    """HDSDR, SDRuno and SDRangel write SpectraVue's structure; SDR Console writes XML."""
    auxi = next((chunk for chunk in chunks if chunk.name == b"auxi"), None)
    if auxi is None:
        return Facts()
    with path.open("rb") as file:
        file.seek(auxi.position)
        content = file.read(min(auxi.size, MAX_AUXI_BYTES))
    centre, time = 0, None
    with suppress(ValueError, struct.error):  # the samples are of use without these
        if b"<SDR-XML-Root" in (text := content.replace(b"\0", b"")):  # UTF-16 or not
            numbers = dict(re.findall(rb'(\w+)="(\d{1,11})"', text))
            centre = int(numbers.get(b"RadioCenterFreq", 0))
            time = datetime.fromtimestamp(int(numbers.get(b"UTCSeconds", b"")), timezone.utc)
        else:
            year, month, day, hour, minute, second, ms, centre = BINARY_AUXI.unpack_from(content)
            time = datetime(year, month, day, hour, minute, second, 1000 * ms, timezone.utc)
    return Facts(ORIGIN, frequency=float(centre) or None, time=time)


def _chunks(path: Path, position: int, stop: int) -> Iterator[Chunk]:
    with path.open("rb", buffering=0) as file:
        layout = ">4sI" if file.read(4) == b"RIFX" else "<4sI"
        while position + HEADER_BYTES <= stop:
            file.seek(position)
            name, size = struct.unpack(layout, file.read(HEADER_BYTES))
            if not (re.fullmatch(rb"[ -~]{4}", name) or AFTER_SAMPLES.fullmatch(name)):
                return
            yield (chunk := Chunk(name, position + HEADER_BYTES, size))
            position = chunk.end
