"""A recording with its label."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..recording import Recording


@dataclass(frozen=True, slots=True)
class Labelled:
    recording: Recording
    label: str
    groups: dict[str, str] = field(default_factory=dict)  # day, place, receiver, ...
    band: tuple[float, float] | None = None  # in Hz from the centre, if an annotation gave it


def natural_key(text: str) -> tuple[list[str | int], str]:
    """Sorts Device2 before Device10."""
    parts = re.split(r"(\d{1,100})", text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text


def normal_label(text: str) -> str:
    """Labels that look the same are the same, whatever their kind of space or accent."""
    return unicodedata.normalize("NFC", " ".join(text.replace("\0", " ").split())) or text


def annotated_stretches(recording: Recording, groups: dict[str, str]) -> Iterator[Labelled]:
    """One for each annotation that is ground truth, which a model's own never is."""
    for annotation in recording.details.annotations:
        if annotation.model is None:
            start = recording.stored_index(annotation.start)
            stop = recording.stored_index(annotation.start + annotation.count)
            stretch = recording.slice(start, stop - start)
            lower, upper = annotation.lower_edge, annotation.upper_edge
            centre = stretch.frequency or 0
            band = None if lower is None or upper is None else (lower - centre, upper - centre)
            yield Labelled(stretch, normal_label(annotation.label), groups, band)
