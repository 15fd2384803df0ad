"""Keep chosen transmissions as SigMF, a folder a label: isolated, or with the whole band."""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from datetime import datetime, timezone
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from ..arrays import Samples
from ..detect.burst import MARGIN_S as ISOLATED_MARGIN_S
from ..errors import RfclassError
from ..pipeline.events import Event
from ..pipeline.pipeline import Stream
from ..recordings import SigmfWriter
from ..text import file_name
from .output import Output

log = logging.getLogger(__name__)

MARGIN_S = 0.02  # of idle air on either side, from which training finds the noise floor
HISTORY_S, HISTORY_BYTES = 32.0, 1 << 29
SAMPLE_BYTES = 8
METADATA_BYTES = 4096  # a disk block


def write_isolated(stem: Path, event: Event) -> Path:
    """Write the signal that a `transmission` event carries. Returns the metadata's path."""
    signal = event.signal
    assert signal, "the pipeline needs Options.keep_signals"
    count = min(round(event.duration * signal.rate), len(signal.samples))
    spare = len(signal.samples) - count  # a margin at each end, unless the stream had none to give
    margin = min(round(ISOLATED_MARGIN_S * signal.rate), spare)
    lead = spare - margin if signal.start <= 0 else margin
    return _write(stem, event, [signal.samples], signal.rate, signal.centre, lead, count)


def stem_of(event: Event) -> str:
    """A file name that no other transmission of a run has."""
    if event.time is None:
        return f"{file_name(Path(event.source).stem[:60])}_{event.sample_start}_{event.seq}"
    return f"{datetime.fromtimestamp(event.time, timezone.utc):%Y%m%dT%H%M%S_%fZ}_{event.seq}"


def _write(
    stem: Path,
    event: Event,
    parts: Sequence[Samples],
    rate: float,
    frequency: float | None,
    lead: int,
    count: int,
) -> Path:
    """The transmission is `count` samples long, and begins `lead` samples into `parts`."""
    began = None
    if event.time is not None:
        began = datetime.fromtimestamp(event.time - lead / rate, timezone.utc)
    with SigmfWriter(stem, rate, frequency, start_time=began, model_labelled=True) as writer:
        for samples in parts:
            writer.write(samples)
        edges = event.freq_lower_edge, event.freq_upper_edge
        writer.annotate(max(lead, 0), count + min(lead, 0), event.label, *edges, model=event.model)
    return writer.metadata_path


class _Folder:
    """Once it holds `quota_bytes` it takes no more. Nothing is ever deleted."""

    def __init__(self, folder: Path, labels: Sequence[str], quota_bytes: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._labels = folder, labels or ["*"]
        used = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        self._room = quota_bytes - used
        self.saved = self.unsaved = 0

    def _wants(self, event: Event) -> bool:
        return event.type == "transmission" and any(
            event.label == name or fnmatchcase(event.label, name) for name in self._labels
        )

    def _keep(self, event: Event, sample_count: int, write: Callable[[Path], Path]) -> None:
        try:
            if (size := sample_count * SAMPLE_BYTES + METADATA_BYTES) > self._room:
                raise RfclassError(
                    f"{self._folder} has reached its quota; empty it or raise --quota"
                )
            write(self._folder / file_name(event.label) / stem_of(event))
            self._room -= size
            self.saved += 1
        except (RfclassError, OSError) as error:  # labelling goes on without the disk
            if not self.unsaved:
                log.warning("Not saved: %s", error)
            self.unsaved += 1


class IsolatedSaver(_Folder, Output):
    """Saves each transmission's own samples: mixed down, filtered and decimated."""

    def add(self, event: Event) -> None:
        if event.signal and self._wants(event):
            self._keep(event, len(event.signal.samples), partial(write_isolated, event=event))


class Saver(_Folder):
    """Saves the whole band while a transmission lasts, so it must see the stream's samples too."""

    def __init__(self, folder: Path, labels: Sequence[str], quota_bytes: int) -> None:
        super().__init__(folder, labels, quota_bytes)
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
        if self._wants(event):
            self._waiting.append((event, stream))

    def cut(self) -> None:
        """The stream breaks or ends here."""
        self._save_those_before(float("inf"))
        self._chunks.clear()

    def _save_those_before(self, position: float) -> None:
        waiting, self._waiting = self._waiting, []
        for event, stream in waiting:
            if event.sample_start + event.sample_count > position:
                self._waiting.append((event, stream))
            else:
                self._save(event, stream)

    def _save(self, event: Event, stream: Stream) -> None:
        rate, margin = stream.sample_rate, round(MARGIN_S * stream.sample_rate)
        start = max(event.sample_start - margin, self._chunks[0][0])
        stop = event.sample_start + event.sample_count + margin
        parts = [
            samples[max(start - position, 0) : stop - position]
            for position, samples in self._chunks
            if start < position + len(samples) and position < stop
        ]
        place = rate, stream.frequency, event.sample_start - start, event.sample_count
        self._keep(event, stop - start, lambda stem: _write(stem, event, parts, *place))
