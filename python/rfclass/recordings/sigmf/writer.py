"""Write a SigMF recording as the samples arrive."""

import json
import time
from dataclasses import replace
from datetime import datetime
from io import FileIO
from pathlib import Path

import numpy as np

from ...errors import RfclassError
from ...files import RECORDING, FileKind, check_output, make_folder, replacing
from ..recording import Annotation, Capture
from ..sample_types import SampleType
from .metadata import (
    DATA,
    EXTENSION,
    META,
    MODEL_RECORDER,
    RECORDER,
    SERIAL,
    SPEC_VERSION,
    Fields,
    annotation_fields,
    capture_fields,
    present,
    sample_start,
)

ANNOTATION_SAVE_INTERVAL = 5.0  # seconds
METADATA = FileKind.beginning("SigMF metadata", rb"(\xef\xbb\xbf)?\s*\{")


class SigmfWriter:
    """The files are a readable recording at every moment, so a kill or a full disk spoils nothing.

    That is why there is no checksum. Sample numbers count the samples written.
    """

    def __init__(
        self,
        stem: str | Path,
        sample_rate: float,
        frequency: float | None = None,
        *,
        start_time: datetime | None = None,
        format: str = "cf32",
        description: str | None = None,
        hardware: str | None = None,
        serial: str | None = None,
        model_labelled: bool = False,
    ) -> None:
        stem = str(stem).removesuffix(META).removesuffix(DATA)
        self.metadata_path, self.data_path = Path(stem + META), Path(stem + DATA)
        self.sample_rate = float(sample_rate)
        self._sample_type = SampleType.named(format)
        self._header: Fields = {
            "core:datatype": self._sample_type.name,
            "core:sample_rate": self.sample_rate,
            "core:version": SPEC_VERSION,
            "core:recorder": MODEL_RECORDER if model_labelled else RECORDER,
            **present({"core:description": description, "core:hw": hardware}),
        }
        if serial:
            self._header |= {"core:extensions": [EXTENSION], SERIAL: serial}
        self._captures = [Capture(frequency=frequency, time=start_time)]
        self._annotations: list[Fields] = []
        self.byte_count = 0
        self._create()

    @property
    def sample_count(self) -> int:
        return self.byte_count // self._sample_type.size

    def write(self, samples: np.ndarray) -> None:
        remaining = self._sample_type.encode(samples).view(np.uint8).data
        try:
            while remaining:
                written = self._data.write(remaining)
                self.byte_count += written
                remaining = remaining[written:]
        except OSError as error:
            self.byte_count = self._data.truncate(self.sample_count * self._sample_type.size)
            self._data.seek(self.byte_count)
            raise self._write_error(error) from error

    def new_segment(
        self, *, lost: int = 0, frequency: float | None = None, time: datetime | None = None
    ) -> None:
        """The next sample follows `lost` missing ones, or a retune to `frequency`."""
        last, start = self._captures[-1], self.sample_count
        elapsed = (start - last.start + lost) / self.sample_rate
        following = Capture(start, last.lost + int(lost), last.frequency, last.time_after(elapsed))
        if frequency is not None:
            following = replace(following, frequency=frequency)
        if start == last.start:
            self._captures.pop()
        self._captures.append(replace(following, time=time or following.time))
        self._save()  # before its samples, or a kill would hide the break

    def annotate(
        self,
        start: int,
        count: int,
        label: str,
        lower_edge: float | None = None,
        upper_edge: float | None = None,
        *,
        comment: str | None = None,
        model: str | None = None,
    ) -> None:
        """Label a stretch. Name the `model` if one gave the label, so that it is not trained on."""
        annotation = Annotation(start, count, label, lower_edge, upper_edge, comment, model)
        self._annotations.append(annotation_fields(annotation, start, count))
        if time.monotonic() - self._saved_at > ANNOTATION_SAVE_INTERVAL:
            self._save()

    def close(self) -> None:
        if not self._data.closed:
            self._data.close()
            if len(self._annotations) > self._saved_annotations:
                self._save()

    def __enter__(self) -> "SigmfWriter":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _create(self) -> None:
        make_folder(self.data_path.parent)
        for path in (self.metadata_path, self.data_path):
            check_output(path, RECORDING)
        self._data = FileIO(self.data_path, "x")
        try:
            self._save()
        except RfclassError:
            self._data.close()
            self.data_path.unlink()
            raise

    def _save(self) -> None:
        captures = [capture_fields(capture) for capture in self._captures]
        annotations = sorted(self._annotations, key=sample_start)
        document = {"global": self._header, "captures": captures, "annotations": annotations}
        try:
            save_document(self.metadata_path, document)
        except RfclassError as error:
            raise RfclassError(f"{error}. {self.sample_count} samples are kept") from error
        self._saved_at, self._saved_annotations = time.monotonic(), len(annotations)

    def _write_error(self, error: OSError) -> RfclassError:
        return RfclassError(
            f"{self.data_path}: {error.strerror}, after {self.sample_count} samples, "
            "which are kept; make room or record elsewhere"
        )


def save_document(path: Path, document: Fields) -> None:
    with replacing(path, METADATA) as scratch:
        scratch.write_text(json.dumps(document, indent=2) + "\n", encoding="ascii")
