"""SigMF metadata, as the specification has it and as public data sets bend it.

It is parsed here because the sigmf package refuses the bent forms and is slow to import.
"""

import json
import re
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from ...errors import RfclassError
from ...quantities import quantity, whole_number
from ..recording import Annotation, Capture

META, DATA = ".sigmf-meta", ".sigmf-data"
SPEC_VERSION = "1.2.0"
RECORDER = "gr-rfclass"
MODEL_RECORDER = "gr-rfclass (model-labelled)"
MODEL_GENERATOR = "gr-rfclass model "  # the model's name follows
SERIAL = "rfclass:serial"  # of the radio that made the recording
SIDECAR = "rfclass:sidecar"  # true if --annotate made it for a file of another format
EXTENSION = {"name": "rfclass", "version": "1.0.0", "optional": True}
MAX_METADATA_BYTES = 1 << 27

Fields = dict[str, Any]


@dataclass(frozen=True)
class Metadata:
    document: Fields  # all of it, so that saving it again loses nothing

    @classmethod
    def load(cls, path: Path) -> "Metadata":
        with path.open("rb") as file:
            return cls.parse(file, path.stat().st_size)

    @classmethod
    def parse(cls, file: IO[bytes], size: int) -> "Metadata":
        if size > MAX_METADATA_BYTES:
            raise RfclassError(
                f"its metadata is over {MAX_METADATA_BYTES >> 20} MiB; split the recording"
            )
        try:
            metadata = cls(json.loads(file.read(size), object_pairs_hook=_without_conflicts))
        except (ValueError, RecursionError) as error:
            raise RfclassError(f"its metadata is not valid JSON ({error}); mend it") from error
        metadata._check_shape()
        return metadata

    @property
    def body(self) -> Fields:
        return self.document.get("_metadata", self.document)

    @property
    def header(self) -> Fields:
        return self.body["global"]

    @property
    def captures(self) -> list[Fields]:
        return sorted(self.body.get("captures") or [{}], key=sample_start)

    @property
    def annotations(self) -> list[Fields]:
        return self.body.get("annotations") or []

    @property
    def dataset(self) -> str | None:
        """The data file's name. It lies beside the metadata, so any folder is dropped."""
        name = self.header.get("core:dataset")
        return re.split(r"[/\\]", str(name))[-1] if name else None

    @property
    def is_sidecar(self) -> bool:
        return self.header.get(SIDECAR) is True

    @property
    def sha512(self) -> str:
        return str(self.header.get("core:sha512") or "").lower()

    @property
    def sample_rate(self) -> float | None:
        return number_in(self.header, "core:sample_rate") or number_in(
            self.captures[0], "core:sampling_rate"
        )

    def base_of(self, entries: list[Fields]) -> int:
        """The index that `entries` give to the file's first sample.

        That is core:offset, unless an index below it shows that the writer counted from 0.
        """
        offset = count_in(self.header, "core:offset")
        return offset if all(sample_start(entry) >= offset for entry in entries) else 0

    @cached_property
    def annotation_base(self) -> int:
        return self.base_of(self.annotations)

    def _check_shape(self) -> None:
        body = self.body if isinstance(self.document, dict) else None
        if not isinstance(body, dict) or not isinstance(body.get("global"), dict):
            raise RfclassError('its metadata has no "global" object, so it is not SigMF; mend it')
        for section in ("captures", "annotations"):
            entries = body.get(section) or []
            if not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
                raise RfclassError(f'its "{section}" is not a list of objects; mend it')


def number_in(fields: Fields, *keys: str) -> float | None:
    for key in keys:
        if fields.get(key) not in (None, ""):
            return quantity(fields[key], key)
    return None


def count_in(fields: Fields, key: str, default: int = 0) -> int:
    return default if fields.get(key) is None else whole_number(fields[key], key)


def sample_start(fields: Fields) -> int:
    return count_in(fields, "core:sample_start")


def frequency_of(capture: Fields) -> float | None:
    return number_in(capture, "core:frequency", "frequency")


def time_of(capture: Fields) -> datetime | None:
    """None unless it is ISO 8601: a recording is still of use without its time."""
    text = str(capture.get("core:datetime")).replace(" Z", "Z").strip()
    if ":" not in text:  # a date alone is no start time
        return None
    from dateutil.parser import isoparse

    try:
        time = isoparse(text)
        return time.replace(tzinfo=time.tzinfo or timezone.utc).astimezone(timezone.utc)
    except (ValueError, OverflowError):
        return None


def capture_fields(capture: Capture) -> Fields:
    utc = capture.time and capture.time.astimezone(timezone.utc)
    return present(
        {
            "core:sample_start": capture.start,
            "core:global_index": capture.start + capture.lost,
            "core:frequency": None if capture.frequency is None else float(capture.frequency),
            "core:datetime": utc and utc.strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        }
    )


def annotation_fields(annotation: Annotation, start: int, count: int, shift: float = 0) -> Fields:
    fields: Fields = {
        "core:sample_start": int(start),
        "core:sample_count": int(count),
        "core:label": annotation.label,
        "core:comment": annotation.comment,
        "core:generator": annotation.model and MODEL_GENERATOR + annotation.model,
    }
    if annotation.lower_edge is not None and annotation.upper_edge is not None:
        fields["core:freq_lower_edge"] = float(annotation.lower_edge + shift)
        fields["core:freq_upper_edge"] = float(annotation.upper_edge + shift)
    return present(fields)


def present(fields: Fields) -> Fields:
    return {key: value for key, value in fields.items() if value is not None}


def _without_conflicts(pairs: list[tuple[str, Any]]) -> Fields:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        for key, value in pairs:
            if fields[key] != value:
                raise ValueError(f"{key!r} is given twice")
    return fields
