"""Keep chosen transmissions of a live stream as SigMF, a folder a label."""

import logging
from collections import deque
from collections.abc import Sequence
from datetime import datetime, timezone
from fnmatch import fnmatchcase
from pathlib import Path

from ..arrays import Samples
from ..errors import RfclassError
from ..pipeline.events import Event
from ..pipeline.pipeline import Stream
from ..recordings import SigmfWriter
from ..text import file_name

log = logging.getLogger(__name__)

MARGIN_S = 0.02  # of idle air on either side, from which training finds the noise floor
HISTORY_S, HISTORY_BYTES = 32.0, 1 << 29
SAMPLE_BYTES = 8
METADATA_BYTES = 4096  # a disk block


class Saver:
    """Once the folder holds `quota_bytes` it saves no more. It never deletes."""

    def __init__(self, folder: Path, labels: Sequence[str], quota_bytes: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._labels = folder, labels or ["*"]
        used = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        self._room = quota_bytes - used
        self._chunks: deque[tuple[int, Samples]] = deque()  # unbroken, each with its position
        self._waiting: list[tuple[Event, Stream]] = []  # for their trailing margin
        self.saved = self.unsaved = 0

    def add_samples(self, position: int, samples: Samples, rate: float) -> None:
        """The samples are not copied, so they must stay as they are."""
        self._chunks.append((position, samples))
        oldest = position - min(HISTORY_S * rate, HISTORY_BYTES / SAMPLE_BYTES)
        while self._chunks[0][0] + len(self._chunks[0][1]) < oldest:
            self._chunks.popleft()
        self._save_those_before(position + len(samples) - MARGIN_S * rate)

    def add_event(self, event: Event, stream: Stream) -> None:
        chosen = any(event.label == name or fnmatchcase(event.label, name) for name in self._labels)
        if event.type == "transmission" and chosen:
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
                continue
            try:
                self._save(event, stream)
                self.saved += 1
            except (RfclassError, OSError) as error:  # labelling goes on without the disk
                if not self.unsaved:
                    log.warning("Not saved: %s", error)
                self.unsaved += 1

    def _save(self, event: Event, stream: Stream) -> None:
        rate, margin = stream.sample_rate, round(MARGIN_S * stream.sample_rate)
        start = max(event.sample_start - margin, self._chunks[0][0])
        stop = event.sample_start + event.sample_count + margin
        if (size := (stop - start) * SAMPLE_BYTES + METADATA_BYTES) > self._room:
            raise RfclassError(f"{self._folder} has reached its quota; empty it or raise --quota")
        self._room -= size
        lead = event.sample_start - start
        began = datetime.fromtimestamp((event.time or 0) - lead / rate, timezone.utc)
        stem = self._folder / file_name(event.label) / f"{began:%Y%m%dT%H%M%S_%fZ}_{event.seq}"
        with SigmfWriter(
            stem, rate, stream.frequency, start_time=began, model_labelled=True
        ) as writer:
            for position, samples in self._chunks:
                if start < position + len(samples) and position < stop:
                    writer.write(samples[max(start - position, 0) : stop - position])
            edges = event.freq_lower_edge, event.freq_upper_edge
            count = event.sample_count + min(lead, 0)
            writer.annotate(max(lead, 0), count, event.label, *edges, model=event.model)
