"""SDRangel's .sdriq: a header of 32 bytes, then 16-bit samples, or 24-bit ones in 32 bits."""

import struct
import zlib
from datetime import datetime, timedelta, timezone
from pathlib import Path

from ..errors import RfclassError
from .facts import Facts
from .raw import evidence_for, recording_of, whole_samples
from .recording import Recording
from .sample_types import SampleType
from .sources import Extent, FileSource

ORIGIN = "the SDRangel header"
SUFFIX = ".sdriq"
HEADER = struct.Struct("<IQQI4xI")  # rate, centre, time, bits, CRC of all before it
SAMPLE_TYPES = {16: SampleType.named("ci16"), 24: SampleType.named("ci32").holding(24)}
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
SECONDS, MILLISECONDS = range(1, 10**11), range(10**11, 10**14)  # older releases wrote seconds


def is_header(head: bytes) -> bool:
    if len(head) < HEADER.size:
        return False
    *_, bits, checksum = HEADER.unpack_from(head)
    return bits in SAMPLE_TYPES and checksum == zlib.crc32(head[: HEADER.size - 4])


def open_sdriq(path: Path, head: bytes, name: str, given: Facts) -> Recording:
    if not is_header(head):
        raise RfclassError(
            "its SDRangel header is damaged; give --rate, and --format cs16 or cs32 (for 24 bits)"
        )
    rate, centre, stamp, bits, _ = HEADER.unpack_from(head)
    time = None
    if stamp in SECONDS or stamp in MILLISECONDS:
        time = EPOCH + timedelta(milliseconds=1000 * stamp if stamp in SECONDS else stamp)
    stated = Facts(ORIGIN, rate or None, float(centre) or None, SAMPLE_TYPES[bits], time)
    evidence = evidence_for(path, given.with_type(None), stated)
    source = FileSource(path, evidence.sample_type(), (Extent(0, HEADER.size),))
    count = whole_samples(name, path.stat().st_size - HEADER.size, source.frame_size)
    return recording_of(source, name, count, evidence, "SDRangel")
