"""Files of bare samples, and the checks that all interleaved formats share."""

import logging
from pathlib import Path

from ..errors import RfclassError
from ..text import printable
from .facts import Evidence, Facts, NoSignalError
from .layouts import facts_in_layout
from .names import facts_in_name
from .pipe import PipeSource
from .plausibility import TEXT, contradiction, is_real, narrowed
from .portapack import facts_in_note
from .recording import Capture, Details, Recording
from .sample_types import COMMON_TYPES, COMPONENT_NAMES, CU8
from .sources import FileSource

log = logging.getLogger(__name__)

NO_SAMPLES = "it holds no samples; record or copy it again"


def evidence_for(path: Path, given: Facts, *stated: Facts) -> Evidence:
    """A header outranks the file's name, and the name the data set that the file lies in."""
    header = stated[0] if stated else Facts()
    last = given.last_resort or Facts()
    named = facts_in_name(path, given.rate or header.rate)
    if header.sample_type:
        named, last = named.with_type(None), last.with_type(None)
    return Evidence(given, [*stated, named, facts_in_layout(path), last])


def open_raw(path: Path, name: str, given: Facts) -> Recording:
    evidence = evidence_for(path, given, facts_in_note(path))
    source = FileSource(path, evidence.sample_type())
    count = whole_samples(name, path.stat().st_size, source.frame_size)
    recording = recording_of(source, name, count, evidence, "raw")
    may_be_real = path.suffix[1:].lower() in COMPONENT_NAMES and not given.sample_type
    if may_be_real and is_real(source, count):
        raise NoSignalError(
            f"its samples look real, not IQ; --format {source.sample_type.name} overrules this"
        )
    return recording


def open_pipe(path: Path | None, name: str, given: Facts) -> Recording:
    evidence = evidence_for(path or Path(), given)
    typed = any(facts.sample_type for facts in (given, *evidence.stated))
    source = PipeSource(path, evidence.sample_type() if typed else None)
    sample_type = source.sample_type or CU8
    capture = Capture(frequency=evidence.frequency())
    details = Details(f"pipe, {sample_type.name}", evidence.origins, sample_type.ceiling)
    return Recording(source, name, evidence.rate(), None, (capture,), details)


def whole_samples(name: str, byte_count: int, frame_size: int) -> int:
    count, spare = divmod(max(byte_count, 0), frame_size)
    if spare and count:
        log.warning("%s: cut off in mid-sample; read up to there", printable(name))
    return count


def recording_of(
    source: FileSource, name: str, count: int, evidence: Evidence, container: str
) -> Recording:
    if not count:
        raise NoSignalError(NO_SAMPLES)
    source = narrowed(source, count)
    sample_type = source.sample_type
    if against := contradiction(source, count):
        if against is TEXT:
            raise NoSignalError("it is text, not samples; download or copy it again")
        doubt = f"it does not look like {sample_type.name}: {against.reason}"
        if evidence.given.sample_type is None:
            likely = against.likely or f"({COMMON_TYPES}, cf64)"
            raise RfclassError(f"{doubt}; give its true type with --format {likely}")
        log.warning("%s: %s; check --format", printable(name), doubt)
    capture = Capture(frequency=evidence.frequency(), time=evidence.time())
    details = Details(
        f"{container}, {sample_type.name}", evidence.origins, sample_type.ceiling, source.path
    )
    return Recording(source, name, evidence.rate(), count, (capture,), details)
