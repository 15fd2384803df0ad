"""Turn SigMF metadata and the bytes that it describes into a recording."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from ...errors import RfclassError
from ..facts import Facts
from ..raw import evidence_for, recording_of, whole_samples
from ..recording import Annotation, Capture, Recording
from ..sample_types import CF32, CF64, COMMON_TYPES, SampleType
from ..sources import Extent, FileSource
from .metadata import (
    MODEL_GENERATOR,
    MODEL_RECORDER,
    SERIAL,
    Fields,
    Metadata,
    count_in,
    frequency_of,
    number_in,
    sample_start,
    time_of,
)

ORIGIN = "the SigMF metadata"
MAX_CHANNELS = 4096
TIME_TOLERANCE = 1e-3  # seconds by which a capture's time may stray and still be no break


@dataclass(frozen=True)
class Dataset:
    """The bytes of a file, or of one member of an archive."""

    path: Path
    position: int
    size: int

    @classmethod
    def of(cls, path: Path) -> "Dataset":
        return cls(path, 0, path.stat().st_size)


def open_sigmf(
    metadata: Metadata, dataset: Dataset, name: str, given: Facts, metadata_path: Path | None
) -> Recording:
    channels = count_in(metadata.header, "core:num_channels", 1)
    if not 1 <= channels <= MAX_CHANNELS:
        raise RfclassError(f"core:num_channels is {channels}; it must be 1 to {MAX_CHANNELS}")
    stated = facts_in(metadata)
    if not given.sample_type or stated.sample_type:
        stated = stated.with_type(_sample_type(metadata, dataset.size // channels))
    evidence = evidence_for(dataset.path, given, stated)
    source = FileSource(
        dataset.path, evidence.sample_type(), channels=channels, channel=evidence.channel(channels)
    )
    source, count = _laid_out(source, metadata, dataset, name)
    recording = recording_of(source, name, count, evidence, "SigMF")
    recording = replace(recording, captures=tuple(_captures(metadata, recording)))
    return annotated(recording, metadata, metadata_path)


def facts_in(metadata: Metadata) -> Facts:
    first, datatype = metadata.captures[0], str(metadata.header.get("core:datatype"))
    rate, sample_type = metadata.sample_rate, SampleType.find(datatype)
    return Facts(ORIGIN, rate, frequency_of(first), sample_type, time_of(first))


def annotated(recording: Recording, metadata: Metadata, metadata_path: Path | None) -> Recording:
    """With the labels that the metadata gives it."""
    label, groups = _transmitter(metadata)
    details = replace(
        recording.details,
        metadata_path=metadata_path,
        annotations=tuple(_annotations(metadata, recording)),
        label=label,
        groups=groups,
        serial=str(metadata.header.get(SERIAL) or "") or None,
        model_labelled=metadata.header.get("core:recorder") == MODEL_RECORDER,
    )
    return replace(recording, details=details)


def centre_shift(metadata: Metadata, recording: Recording) -> float:
    """How far the recording's frequencies lie above the metadata's, as after --freq."""
    return (recording.frequency or 0) - (frequency_of(metadata.captures[0]) or 0)


def _sample_type(metadata: Metadata, channel_bytes: int) -> SampleType | None:
    datatype = metadata.header.get("core:datatype")
    if datatype is None:
        return None
    sample_type = SampleType.find(str(datatype))
    if sample_type is None:
        raise RfclassError(
            f"its core:datatype {datatype!r:.40} is not a complex type; "
            f"if the samples are IQ, give --format ({COMMON_TYPES})"
        )
    # ORACLE says cf32 of 64-bit floats; its sample count gives that away.
    if sample_type == CF32 and "_metadata" in metadata.document:
        places = (metadata.header, *metadata.annotations[:1])
        if channel_bytes in (count_in(place, "core:sample_count") * CF64.size for place in places):
            return CF64
    return sample_type


def _laid_out(
    source: FileSource, metadata: Metadata, dataset: Dataset, name: str
) -> tuple[FileSource, int]:
    """Step over the headers and the trailer of a non-conforming dataset."""
    base = metadata.base_of(metadata.captures)
    end = dataset.position + dataset.size - count_in(metadata.header, "core:trailing_bytes")
    extents, skipped = [Extent(0, dataset.position)], dataset.position
    for capture in metadata.captures:
        start = sample_start(capture) - base
        if header_bytes := count_in(capture, "core:header_bytes"):
            if skipped + start * source.frame_size > end:
                break
            skipped += header_bytes
            extents.append(Extent(start, skipped + start * source.frame_size))
    start, position = extents[-1]
    count = start + whole_samples(name, end - position, source.frame_size)
    return replace(source, extents=tuple(extents)), count


def _captures(metadata: Metadata, recording: Recording) -> Iterator[Capture]:
    """One for each real break: a capture that merely goes on is joined to the one before."""
    first, *others = entries = metadata.captures
    base, shift = metadata.base_of(entries), centre_shift(metadata, recording)
    lead = count_in(first, "core:global_index", sample_start(first)) - sample_start(first)
    current = recording.captures[0]
    for entry in others:
        index = sample_start(entry)
        start = index - base
        if start >= (recording.sample_count or 0):
            break
        jump = count_in(entry, "core:global_index", index + lead) - index - lead
        lead += jump
        stated = frequency_of(entry)
        frequency = current.frequency
        if stated is not None:
            frequency = stated + (shift if frequency_of(first) is not None else 0)
        elapsed = (start - current.start + max(jump, 0)) / recording.sample_rate
        time = time_of(entry)
        if jump or frequency != current.frequency or _time_jumps(current.time, elapsed, time):
            if start > current.start:
                yield current
            lost = current.lost + max(jump, 0) if start else 0
            current = Capture(start, lost, frequency, time or current.time_after(elapsed))
    yield current


def _time_jumps(before: datetime | None, elapsed: float, after: datetime | None) -> bool:
    if before is None or after is None or after == before:
        return False
    return abs((after - before).total_seconds() - elapsed) > TIME_TOLERANCE


def _annotations(metadata: Metadata, recording: Recording) -> Iterator[Annotation]:
    total, shift = recording.sample_count or 0, centre_shift(metadata, recording)
    for entry in metadata.annotations:
        label = entry.get("core:label")
        if label is None:  # the name that it had before SigMF 1.0
            label = entry.get("core:description")
        start = sample_start(entry) - metadata.annotation_base
        if label is None or not str(label).strip() or start >= total:
            continue
        to_capture_end = recording.capture_stop(start) - start
        stop = min(total, start + count_in(entry, "core:sample_count", to_capture_end))
        if stop > start:
            first, last = recording.stream_number(start), recording.stream_number(stop - 1)
            lower, upper = _edges(entry, recording.capture_at(start), recording.sample_rate, shift)
            comment, model = entry.get("core:comment"), _model_of(entry)
            yield Annotation(
                first, last + 1 - first, str(label).strip(), lower, upper, comment, model
            )


def _edges(
    entry: Fields, capture: Capture, rate: float, shift: float
) -> tuple[float, float] | tuple[None, None]:
    lower = number_in(entry, "core:freq_lower_edge")
    upper = number_in(entry, "core:freq_upper_edge")
    if lower is None or upper is None:
        return None, None
    centre = capture.frequency or 0
    if max(abs(lower), abs(upper)) <= rate < centre - rate:  # some tools write baseband edges
        shift = centre
    return min(lower, upper) + shift, max(lower, upper) + shift


def _model_of(entry: Fields) -> str | None:
    generator = str(entry.get("core:generator"))
    prefixed = generator.startswith(MODEL_GENERATOR)
    return generator.removeprefix(MODEL_GENERATOR) if prefixed else None


def _transmitter(metadata: Metadata) -> tuple[str | None, dict[str, str]]:
    """The device that the WiNES lab's extension names, with the day and the transmission."""
    fields = {**metadata.header, **metadata.captures[0]}
    day = re.match(r"\d{4}-\d\d-\d\d", str(fields.get("core:datetime") or fields.get("core:date")))
    groups = {"day": day[0]} if day else {}
    transmitter = metadata.annotations[0].get("wines:transmitter") if metadata.annotations else None
    identity = transmitter.get("ID") if isinstance(transmitter, dict) else None
    if not isinstance(identity, dict):
        return (None if identity is None else str(identity)), groups
    if "Transmission ID" in identity:
        groups["transmission"] = str(identity["Transmission ID"])
    device = identity.get("Transmitter ID")
    return (f"Device{device}" if str(device).isdigit() else device and str(device)), groups
