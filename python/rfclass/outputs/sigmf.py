"""Keep chosen transmissions as SigMF, a folder a label: isolated, or with the whole band."""

import logging
import os
import zlib
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timezone
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from ..arrays import Samples
from ..dsp.baseband import Baseband
from ..errors import RfclassError
from ..files import make_folder
from ..pipeline.events import Event
from ..pipeline.pipeline import Stream
from ..recordings import SigmfWriter
from ..text import file_name
from .output import Output, Queued

log = logging.getLogger(__name__)

MARGIN_S = 0.02  # of idle air on either side, from which training finds the noise floor
HISTORY_S, HISTORY_BYTES = 32.0, 1 << 29
SAMPLE_BYTES = 8
METADATA_BYTES = 4096  # a disk block


def write_isolated(stem: Path, event: Event, serial: str | None = None) -> Path:
    """Write the signal that a `transmission` event carries. Returns the metadata's path."""
    signal = event.signal
    assert signal, "the pipeline needs Options.keep_signals"
    first, last = signal.index(event.offset), signal.index(event.offset + event.duration)
    began = None
    if event.time is not None:
        began = datetime.fromtimestamp(event.time - event.offset + signal.start, timezone.utc)
    with SigmfWriter(
        stem,
        signal.rate,
        signal.centre or None,
        start_time=began,
        serial=serial,
        model_labelled=True,
    ) as writer:
        writer.write(signal.samples)
        edges = event.freq_lower_edge, event.freq_upper_edge
        writer.annotate(first, last - first, event.label, *edges, model=event.model)
    return writer.metadata_path


def stem_of(event: Event) -> str:
    """A file name that no other transmission has, even in a like-named recording."""
    if event.time is None:
        name, mark = Path(event.source).stem[:40], zlib.crc32(os.fsencode(event.source))
        return f"{file_name(name)}_{mark:08x}_{event.seq}"
    return f"{datetime.fromtimestamp(event.time, timezone.utc):%Y%m%dT%H%M%S_%fZ}_{event.seq}"


class IsolatedSaver(Output):
    """Saves the signals that events carry, until the folder holds `quota_bytes`. Never deletes."""

    def __init__(self, folder: Path, labels: Sequence[str], quota_bytes: int) -> None:
        make_folder(folder)
        self._folder, self._labels = folder, labels or ["*"]
        used = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        self._room = quota_bytes - used
        self.serial: str | None = None  # of the radio
        self.saved = self.unsaved = 0

    def wants(self, event: Event) -> bool:
        return event.type == "transmission" and any(
            event.label == name or fnmatchcase(event.label, name) for name in self._labels
        )

    def add(self, event: Event) -> None:
        if not self.wants(event):
            return
        try:
            if not event.signal:
                raise RfclassError(
                    f"{event.model} hears the whole band, and isolates no transmission; "
                    "add --isolate, or leave out --save-isolated"
                )
            if (size := event.signal.samples.nbytes + METADATA_BYTES) > self._room:
                raise RfclassError(
                    f"{self._folder} has reached its quota; empty it or raise --quota"
                )
            write_isolated(
                self._folder / file_name(event.label) / stem_of(event), event, self.serial
            )
            self._room -= size
            self.saved += 1
        except (RfclassError, OSError) as error:  # labelling goes on without the disk
            if not self.unsaved:
                log.warning("Not saved: %s", error)
            self.unsaved += 1

    def close(self) -> None:
        if self.unsaved > 1:
            log.warning("%d transmissions were saved, and %d were not", self.saved, self.unsaved)


class Saver:
    """Saves the whole band while a transmission lasts, so it must see the stream's samples too."""

    def __init__(
        self, folder: Path, labels: Sequence[str], quota_bytes: int, live: bool = False
    ) -> None:
        self.files = IsolatedSaver(folder, labels, quota_bytes)
        self._output = Queued(self.files, str(folder)) if live else self.files
        self._chunks: deque[tuple[int, Samples]] = deque()  # unbroken, each with its position
        self._waiting: list[tuple[Event, Stream]] = []  # for their trailing margin

    def add_samples(self, position: int, samples: Samples, rate: float) -> None:
        """The samples are not copied, so they must stay as they are."""
        self._chunks.append((position, samples))
        oldest = position - min(HISTORY_S * rate, HISTORY_BYTES / SAMPLE_BYTES)
        while self._chunks[0][0] + len(self._chunks[0][1]) < oldest:
            self._chunks.popleft()
        self._save_those_before(position + len(samples) - MARGIN_S * rate)

    def add_event(self, event: Event, stream: Stream) -> None:
        if self.files.wants(event):
            self._waiting.append((event, stream))

    def cut(self) -> None:
        """The stream breaks or ends here."""
        self._save_those_before(float("inf"))
        self._chunks.clear()

    def close(self) -> None:
        self._output.close()

    def _save_those_before(self, position: float) -> None:
        waiting, self._waiting = self._waiting, []
        for event, stream in waiting:
            if event.sample_start + event.sample_count > position:
                self._waiting.append((event, stream))
            else:
                self._output.add(self._with_band(event, stream))

    def _with_band(self, event: Event, stream: Stream) -> Event:
        rate, margin = stream.sample_rate, round(MARGIN_S * stream.sample_rate)
        start = max(event.sample_start - margin, self._chunks[0][0])
        stop = event.sample_start + event.sample_count + margin
        parts = [
            samples[max(start - position, 0) : stop - position]
            for position, samples in self._chunks
            if start < position + len(samples) and position < stop
        ]
        samples = np.concatenate([np.empty(0, np.complex64), *parts])
        band = Baseband(samples, rate, stream.frequency or 0.0, start / rate)
        times = {"offset": event.sample_start / rate, "duration": event.sample_count / rate}
        return replace(event, signal=band, **times)  # type: ignore[arg-type]
