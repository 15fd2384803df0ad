"""What was understood of a recording or a labelled set, as plain data."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from ..arrays import Samples
from .datasets.finding import Survey, survey
from .datasets.labelled import Labelled, natural_key
from .opening import user_path
from .plausibility import probe_starts
from .recording import Recording

FILE_SAMPLES = 1 << 24  # a longer recording is measured on stretches spread over it
LABEL_SAMPLES = 1 << 20
STRETCH = 1 << 14

Summary = dict[str, Any]


def summarise_path(path: str, **known: Any) -> Summary:
    """Of a folder, a manifest or one recording. `known` are `open_recording`'s options."""
    found = survey(path, **known)
    if user_path(path).is_dir() or len(found.tree.recordings) != 1:
        return _summarise_set(path, found)
    _, recording = found.tree.recordings[0]
    return {**_summarise_recording(recording), "labels": _summarise_labels(found.labelled)}


def _essentials(recording: Recording) -> Summary:
    return {
        "name": recording.name,
        "format": recording.details.format,
        "sample_rate": recording.sample_rate,
        "sample_count": recording.sample_count,
    }


def _summarise_recording(recording: Recording) -> Summary:
    details, count = recording.details, recording.sample_count
    guessed = Counter(a.label for a in details.annotations if a.model is not None)
    length = recording.snapshot_length
    return {
        "type": "recording",
        **_essentials(recording),
        "frequency": recording.frequency,
        "start_time": recording.start_time and recording.start_time.isoformat(),
        "serial": recording.serial,
        "origins": details.origins,
        "seconds": count and count / recording.sample_rate,
        "segments": len(recording.captures),
        "lost_samples": recording.captures[-1].lost,
        "snapshot_length": length,
        "snapshots": length and (count or 0) // length,
        **_levels([recording], FILE_SAMPLES),
        "model_annotations": dict(guessed),
    }


def _summarise_set(name: str, found: Survey) -> Summary:
    groups: dict[str, set[str]] = defaultdict(set)
    for item in found.labelled:
        for kind, value in item.groups.items():
            groups[kind].add(value)
    labels = _summarise_labels(found.labelled)
    seconds = [label["seconds"] for label in labels.values()]
    recordings = [item.recording for item in found.labelled]
    return {
        "type": "set",
        "name": name,
        "recordings": len(recordings),
        "labels": labels,
        "balance": min(seconds) / max(seconds) if seconds else None,
        "formats": dict(Counter(recording.details.format for recording in recordings)),
        "rates_from": dict(Counter(r.details.origins["rate"] for r in recordings)),
        "groups": {kind: sorted(values, key=natural_key) for kind, values in groups.items()},
        "duplicates": found.duplicates,
        "unlabelled": [_essentials(recording) for recording in found.unlabelled],
        "ignored": [str(path) for path in found.tree.ignored],
        "empty_folders": [str(path) for path in found.tree.empty_folders],
        "left_out": list(map(str, found.tree.left_out)),
        "refused": list(map(str, found.tree.refused)),
    }


def _summarise_labels(labelled: list[Labelled]) -> Summary:
    by_label: dict[str, list[Recording]] = defaultdict(list)
    for item in labelled:
        by_label[item.label].append(item.recording)
    return {label: _summarise_label(recordings) for label, recordings in by_label.items()}


def _levels(recordings: list[Recording], budget: int) -> Summary:
    """Level in dB of full scale, and the samples that clip or are not numbers."""
    measured = invalid = clipped = 0
    energy = peak = 0.0
    for recording in recordings:
        for samples in _stretches(recording, budget // len(recordings)):
            finite = samples[np.isfinite(samples)]
            parts = np.abs(finite.view(np.float32).astype(np.float64))
            measured, invalid = measured + len(samples), invalid + len(samples) - len(finite)
            energy, peak = energy + float(parts @ parts), max(peak, float(parts.max(initial=0)))
            clipped += _clipped(parts, recording.details.ceiling)
    return {
        "measured_samples": measured,
        "level_dbfs": 10 * math.log10(energy / (measured - invalid)) if energy else None,
        "peak_dbfs": 20 * math.log10(peak) if peak else None,
        "clipped_share": clipped / max(measured, 1),
        "invalid_samples": invalid,
    }


def _clipped(parts: np.ndarray, ceiling: float | None) -> int:
    """Floats have no ceiling, but those from a receiver stop dead at about 1."""
    if ceiling is None and parts.max(initial=0) > 1.01:
        return 0
    at_rail = parts >= (ceiling or 0.99)
    return int(np.count_nonzero(at_rail[::2] | at_rail[1::2]))


def _stretches(recording: Recording, budget: int) -> Iterator[Samples]:
    total = recording.sample_count
    if total is None:
        return islice(recording.chunks(STRETCH), budget // STRETCH)
    if total <= budget:
        return recording.chunks(STRETCH)
    starts = probe_starts(total, STRETCH, budget // STRETCH)
    return (recording.read(start, STRETCH) for start in starts)


def _summarise_label(recordings: list[Recording]) -> Summary:
    snapshots = (
        (r.sample_count or 0) // r.snapshot_length for r in recordings if r.snapshot_length
    )
    return {
        "recordings": len(recordings),
        "snapshots": sum(snapshots),
        "sample_count": sum(r.sample_count or 0 for r in recordings),
        "seconds": sum((r.sample_count or 0) / r.sample_rate for r in recordings),
        "sample_rates": sorted({r.sample_rate for r in recordings}),
        **_levels(recordings, LABEL_SAMPLES),
    }
