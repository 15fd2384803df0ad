"""Add annotations to a recording's SigMF metadata."""

from collections.abc import Iterable
from pathlib import Path

from ...errors import RfclassError
from ..recording import Annotation, Recording
from ..sources import FileSource
from .metadata import (
    META,
    SPEC_VERSION,
    Fields,
    Metadata,
    annotation_fields,
    capture_fields,
    sample_start,
)
from .pairing import metadata_beside
from .reader import centre_shift
from .writer import save_document

# Not the label: someone may have corrected it since.
IDENTITY = ("core:generator", "core:sample_start", "core:sample_count", "core:freq_lower_edge")


def check_annotatable(recording: Recording) -> None:
    """Refuse now what `add_annotations` would refuse after the work is done."""
    _data_file(recording)


def add_annotations(recording: Recording, annotations: Iterable[Annotation]) -> Path:
    """Add those not yet there, remove nothing, and return the metadata file.

    A file that is not SigMF gets a .sigmf-meta beside it.
    """
    source = _data_file(recording)
    path = recording.details.metadata_path or metadata_beside(source.path)
    metadata = Metadata.load(path) if path else _describe(recording, source)
    base = metadata.annotation_base + recording.first
    shift = -centre_shift(metadata, recording)
    entries = list(metadata.annotations)
    known = set(map(_identity, entries))
    for annotation in annotations:
        start = recording.stored_index(annotation.start)
        stop = recording.stored_index(annotation.start + annotation.count)
        count = min(stop, recording.sample_count or 0) - start
        entry = annotation_fields(annotation, base + start, count, shift)
        if count > 0 and _identity(entry) not in known:
            known.add(_identity(entry))
            entries.append(entry)
    if path is None or len(entries) > len(metadata.annotations):
        path = path or _free_name(source.path)
        metadata.body["annotations"] = sorted(entries, key=sample_start)
        save_document(path, metadata.document)
    return path


def _identity(entry: Fields) -> tuple[str, ...]:
    keys = IDENTITY if "core:generator" in entry else (*IDENTITY, "core:label")
    return tuple(str(entry.get(key)) for key in keys)


def _data_file(recording: Recording) -> FileSource:
    source, details = recording.source, recording.details
    archived = details.format.startswith("SigMF") and details.metadata_path is None
    if not isinstance(source, FileSource) or archived:
        raise RfclassError(
            f"{recording.name}: only unpacked SigMF, raw and 8, 16 or 32-bit WAV files can be "
            "annotated; use --json to keep the events"
        )
    return source


def _describe(recording: Recording, source: FileSource) -> Metadata:
    """Metadata for a file that has none, as SigMF's non-conforming dataset."""
    if recording.first:
        raise ValueError("annotate the whole recording, not a slice of it")
    captures = {capture.start: capture_fields(capture) for capture in recording.captures}
    skipped = 0
    for start, position in source.extents:
        if header_bytes := position - skipped - start * source.frame_size:
            plain = {
                "core:sample_start": start,
                "core:global_index": recording.stream_number(start),
            }
            captures.setdefault(start, plain)["core:header_bytes"] = header_bytes
            skipped += header_bytes
    header = {
        "core:datatype": source.sample_type.name,
        "core:sample_rate": recording.sample_rate,
        "core:version": SPEC_VERSION,
        "core:dataset": source.path.name,
    }
    data_bytes = (recording.sample_count or 0) * source.frame_size
    if trailing_bytes := source.path.stat().st_size - skipped - data_bytes:
        header["core:trailing_bytes"] = trailing_bytes
    return Metadata({"global": header, "captures": sorted(captures.values(), key=sample_start)})


def _free_name(data_path: Path) -> Path:
    for path in (data_path.with_suffix(META), Path(f"{data_path}{META}")):
        if not path.exists():
            return path
    raise RfclassError(f"{path}: it describes another file; move it away")
