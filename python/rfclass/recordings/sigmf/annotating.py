"""Add annotations to a recording's SigMF metadata."""

from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path

from ...errors import RfclassError
from ...files import check_output, locked
from ..recording import Annotation, Recording
from ..sources import FileSource
from .metadata import (
    EXTENSION,
    META,
    MODEL_GENERATOR,
    SIDECAR,
    SPEC_VERSION,
    Fields,
    Metadata,
    annotation_fields,
    capture_fields,
    number_in,
    sample_start,
)
from .pairing import metadata_beside
from .reader import centre_shift
from .writer import METADATA, save_document

# Not the label: someone may have corrected it since.
IDENTITY = ("core:generator", "core:sample_start", "core:sample_count", "core:freq_lower_edge")
EDGES = ("core:freq_lower_edge", "core:freq_upper_edge")
MARKS = {"core:extensions": [EXTENSION], SIDECAR: True}
OWN_FIELDS = {*IDENTITY, *EDGES, "core:label", "core:comment"}
UNMARKED_SIDECAR = {"core:datatype", "core:sample_rate", "core:version", "core:dataset"}  # of 0.2.0


def check_annotatable(recording: Recording) -> None:
    """Refuse now what `add_annotations` would refuse after the work is done."""
    check_output(_metadata_path(recording), METADATA)


def add_annotations(
    recording: Recording, annotations: Iterable[Annotation], model: str | None = None
) -> Path:
    """Add those not yet there, and return the metadata file.

    They take the place of what their model, or `model`, wrote earlier; what a person wrote or
    corrected stays. A file that is not SigMF gets a .sigmf-meta beside it.
    """
    source, path, annotations = _data_file(recording), _metadata_path(recording), list(annotations)
    models = {MODEL_GENERATOR + name for name in (model, *(a.model for a in annotations)) if name}
    with locked(path):
        metadata = Metadata.load(path) if path.exists() else _describe(recording, source)
        before = deepcopy(metadata.document) if path.exists() else None
        base = metadata.annotation_base + recording.first
        stretch = range(base, base + (recording.sample_count or 0))
        corrected = _is_ours(metadata) and _correct(metadata, recording, source)
        entries = [
            entry
            for entry in metadata.annotations
            if not (_is_as_a_model_left_it(entry) and sample_start(entry) in stretch)
            or not (corrected or entry["core:generator"] in models)
        ]
        known, shift = set(map(_identity, entries)), -centre_shift(metadata, recording)
        for annotation in annotations:
            start = recording.stored_index(annotation.start)
            stop = recording.stored_index(annotation.start + annotation.count)
            count = min(stop, len(stretch)) - start
            entry = annotation_fields(annotation, base + start, count, shift)
            if count > 0 and _identity(entry) not in known:
                known.add(_identity(entry))
                entries.append(entry)
        metadata.body["annotations"] = sorted(entries, key=sample_start)
        if metadata.document != before:
            save_document(path, metadata.document)
    return path


def _metadata_path(recording: Recording) -> Path:
    data_path = _data_file(recording).path
    return recording.details.metadata_path or metadata_beside(data_path) or _free_name(data_path)


def _is_as_a_model_left_it(entry: Fields) -> bool:
    """Its comment repeats the model's label, which shows if the label was corrected."""
    return (
        entry.keys() <= OWN_FIELDS
        and str(entry.get("core:generator")).startswith(MODEL_GENERATOR)
        and str(entry.get("core:comment")).startswith(f"{entry.get('core:label')}: ")
    )


def _is_ours(metadata: Metadata) -> bool:
    keys = metadata.header.keys() - {"core:trailing_bytes"}
    unmarked = keys == UNMARKED_SIDECAR and any(map(_is_as_a_model_left_it, metadata.annotations))
    return metadata.is_sidecar or unmarked


def _correct(metadata: Metadata, recording: Recording, source: FileSource) -> bool:
    """Put this run's rate, type and centre in place of an earlier one's. True if they differ."""
    shift = centre_shift(metadata, recording)
    earlier = metadata.sample_rate, metadata.header.get("core:datatype"), 0
    if recording.first or earlier == (recording.sample_rate, source.sample_type.name, shift):
        return False
    fresh = _describe(recording, source)
    metadata.header.pop("core:trailing_bytes", None)
    metadata.header.update({k: v for k, v in fresh.header.items() if k not in MARKS})
    metadata.body["captures"] = fresh.captures
    for entry in metadata.annotations:
        entry |= {key: edge + shift for key in EDGES if (edge := number_in(entry, key)) is not None}
    return True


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
    header: Fields = {
        "core:datatype": source.sample_type.name,
        "core:sample_rate": recording.sample_rate,
        "core:version": SPEC_VERSION,
        "core:dataset": source.path.name,
        **MARKS,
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
