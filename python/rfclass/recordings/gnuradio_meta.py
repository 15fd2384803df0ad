"""GNU Radio's file-meta format: a header before each run of samples, or all in FILE.hdr."""

import logging
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

from ..errors import RfclassError
from ..text import printable
from .facts import Facts
from .names import type_in_name
from .raw import evidence_for, recording_of, whole_samples
from .recording import Capture, Recording
from .sample_types import SampleType
from .sources import Extent, FileSource

log = logging.getLogger(__name__)

ORIGIN = "the GNU Radio header"
SUFFIX = ".hdr"
FIXED_SIZE = 149  # the part of a header before the extra keys
MAX_HEADER_BYTES = 1 << 20
SAMPLE_TYPES = {0: "ci8", 1: "ci16", 2: "ci32", 5: "cf32", 6: "cf64"}  # by gr_file_types
MIN_TIME_AGREEMENT = 0.9  # stamps may show more time than the samples fill, but not less
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
UNIX_TIMES = range(10**9, 10**10)  # other times count from when the radio was switched on

# Serialised PMT, read here so that a machine with no GNU Radio can train on such files.
DICTIONARY_STARTS = (b"\x07\x07\x02", b"\x09\x07\x02")
PMT_SYMBOL, PMT_TRUE, PMT_FALSE, PMT_TUPLE = 0x02, 0x00, 0x01, 0x0C
PMT_NUMBERS = {0x03: ">i", 0x04: ">d", 0x0B: ">Q", 0x0D: ">q"}


@dataclass(frozen=True)
class Header:
    position: int
    size: int
    data_bytes: int  # 0 in the last header of a flowgraph that was killed
    rate: float
    sample_type: SampleType | None
    is_complex: bool
    seconds: int
    fraction: float
    frequency: float | None

    @property
    def time(self) -> datetime | None:
        if self.seconds not in UNIX_TIMES:
            return None
        return EPOCH + timedelta(seconds=self.seconds) + timedelta(seconds=self.fraction)

    def samples_since(self, earlier: "Header") -> float:
        return (self.seconds - earlier.seconds + (self.fraction - earlier.fraction)) * self.rate


def is_header(head: bytes) -> bool:
    return head.startswith(DICTIONARY_STARTS) and b"rx_rate" in head[:FIXED_SIZE]


def open_gnuradio(path: Path, header_path: Path, name: str, given: Facts) -> Recording:
    """`header_path` is `path` itself if the headers are attached."""
    attached = header_path == path
    headers = list(_headers(header_path, attached))
    first = headers[0]
    stated = Facts(ORIGIN, first.rate, first.frequency, first.sample_type, first.time)
    # UHD's sc16 is often stored as a stream of plain shorts; then the name must vouch for it.
    vouched = given.sample_type or type_in_name(path) == first.sample_type
    if not first.is_complex and not vouched:
        raise RfclassError("its header says that it is not complex; if it is IQ, give --format")
    evidence = evidence_for(path, given, stated)
    source = FileSource(path, evidence.sample_type())
    extents, end = _extents(headers, source, attached)
    headers = list(_with_true_times(headers, extents))
    last = extents[-1]
    count = last.start + whole_samples(name, end - last.position, source.frame_size)
    source = replace(source, extents=tuple(extents if attached else extents[:1]))
    recording = recording_of(source, name, count, evidence, "GNU Radio file-meta")
    if headers[-1].samples_since(first) < MIN_TIME_AGREEMENT * last.start:
        log.warning("%s: its time stamps contradict its rate; check the rate", printable(name))
    return replace(recording, captures=tuple(_captures(headers, extents, recording.captures[0])))


def _extents(headers: list[Header], source: FileSource, attached: bool) -> tuple[list[Extent], int]:
    """Where each header's samples begin, and the byte at which the last ones end."""
    size = source.path.stat().st_size
    extents: list[Extent] = []
    start = end = 0
    for header in headers:
        position = header.position + header.size if attached else end
        if extents and position >= size:
            break
        extents.append(Extent(start, position))
        start += header.data_bytes // source.frame_size
        end = position + header.data_bytes if header.data_bytes else size
    return extents, min(end, size) if attached else size


def _with_true_times(headers: list[Header], extents: list[Extent]) -> Iterator[Header]:
    """At any other tag than rx_time, the sink opens a header but does not advance its time."""
    yield headers[0]
    lag = 0  # samples by which the sink's own clock is behind
    for index in range(1, len(extents)):
        header, written = headers[index], extents[index].start - extents[index - 1].start
        elapsed = round(header.samples_since(headers[index - 1]))
        if elapsed == 0:
            lag += written
        elif elapsed != written:  # a time from the radio
            lag = 0
        yield replace(header, fraction=header.fraction + lag / header.rate)


def _captures(headers: list[Header], extents: list[Extent], current: Capture) -> Iterator[Capture]:
    """A jump in rx_time is a gap, as after an overflow; a new rx_freq is a retune."""
    shift = (current.frequency or 0) - (headers[0].frequency or 0)
    for index in range(1, len(extents)):
        before, header, start = headers[index - 1], headers[index], extents[index].start
        jump = round(header.samples_since(before)) - (start - extents[index - 1].start)
        retuned = header.frequency not in (None, before.frequency)
        if jump > 0 or retuned:
            if start > current.start:
                yield current
            frequency = current.frequency
            if retuned and header.frequency is not None:
                frequency = header.frequency + (shift if headers[0].frequency else 0)
            clock_was_set = (header.time is None) != (before.time is None)
            lost = current.lost + (max(jump, 0) if start and not clock_was_set else 0)
            current = Capture(start, lost, frequency, header.time)
    yield current


def _headers(path: Path, attached: bool) -> Iterator[Header]:
    """Those that describe samples. The sink writes empty ones for tags on the first sample."""
    size, position = path.stat().st_size, 0
    first = header = None
    with path.open("rb", buffering=0) as file:
        while position + FIXED_SIZE <= size:
            file.seek(position)
            data = file.read(FIXED_SIZE)
            if header and not header.data_bytes and not data.startswith(DICTIONARY_STARTS):
                break  # the sink was killed, so the samples run to the end of the file
            header = _parse(data + file.read(_header_size(data) - FIXED_SIZE), position)
            position += header.size + (header.data_bytes if attached else 0)
            if header.data_bytes:
                first = _same_stream(first or header, header)
                yield header
    if header is None:
        raise _damaged()
    if not header.data_bytes:
        _same_stream(first or header, header)
        yield header


def _same_stream(first: Header, header: Header) -> Header:
    if (header.rate, header.sample_type) != (first.rate, first.sample_type):
        raise RfclassError(
            f"its rate or type changes part-way ({first.rate:g}, then {header.rate:g} S/s); "
            "record each rate to a file of its own"
        )
    return first


def _header_size(data: bytes) -> int:
    size = _field(data, "strt")
    if not isinstance(size, int) or not FIXED_SIZE <= size <= MAX_HEADER_BYTES:
        raise _damaged()
    return size


def _parse(data: bytes, position: int) -> Header:
    fields = [_field(data, key) for key in ("bytes", "rx_rate", "rx_time", "rx_freq")]
    match fields:
        case [int(size), float(rate), (int(seconds), float(part)), frequency] if (
            size >= 0 and 0 < rate < 1e15 and abs(part) < 1e9
        ):
            centre = float(frequency) if isinstance(frequency, int | float) else None
            kind = (
                SampleType.find(SAMPLE_TYPES.get(_field(data, "type"), "")),
                bool(_field(data, "cplx")),
            )
            return Header(position, _header_size(data), size, rate, *kind, seconds, part, centre)
    raise _damaged()


def _field(data: bytes, key: str) -> Any:
    """The value after the symbol `key`. Searching for it passes over extra keys of any type."""
    symbol = struct.pack(">BH", PMT_SYMBOL, len(key)) + key.encode()
    found = data.find(symbol)
    try:
        return _value(data, found + len(symbol))[0] if found >= 0 else None
    except (struct.error, IndexError) as error:
        raise _damaged() from error


def _value(data: bytes, position: int, nested: bool = False) -> tuple[Any, int]:
    kind = data[position]
    if layout := PMT_NUMBERS.get(kind):
        end = position + 1 + struct.calcsize(layout)
        return struct.unpack_from(layout, data, position + 1)[0], end
    if kind == PMT_TUPLE and not nested:  # rx_time, the only tuple that we need, is a pair
        first, position = _value(data, position + 5, nested=True)
        second, position = _value(data, position, nested=True)
        return (first, second), position
    return {PMT_TRUE: True, PMT_FALSE: False}.get(kind), position + 1


def _damaged() -> RfclassError:
    return RfclassError("its GNU Radio header is damaged; copy it again")
