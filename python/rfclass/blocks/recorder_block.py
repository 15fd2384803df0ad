"""Write a radio's stream to SigMF, with a new capture segment at each gap and retune."""

import math
from dataclasses import dataclass
from datetime import datetime, timezone

import numpy as np

from ..arrays import Samples
from ..errors import RfclassError
from ..recordings import SigmfWriter
from .backlog import Change, Data, Gap, Piece, Skip
from .bridge import Bridge
from .stream_reader import StreamReader

CLIP_LEVEL = 0.98  # of full scale


@dataclass
class Meter:
    count: int = 0
    clipped: int = 0
    energy: float = 0.0
    peak: float = 0.0

    def add(self, samples: Samples) -> None:
        parts = np.abs(samples.view(np.float32))
        self.count += len(samples)
        self.clipped += int(np.count_nonzero(parts >= CLIP_LEVEL))
        self.energy += float(np.einsum("i,i", parts, parts))
        self.peak = max(self.peak, float(parts.max(initial=0)))

    @property
    def mean_db(self) -> float:
        return 10 * math.log10(max(self.energy / max(self.count, 1), 1e-12))

    @property
    def peak_db(self) -> float:
        return 20 * math.log10(max(self.peak, 1e-6))


class Recorder(Bridge):
    def __init__(self, writer: SigmfWriter, frequency: float, most_samples: int | None) -> None:
        reader = StreamReader(writer.sample_rate, frequency, live=True)
        super().__init__("rfclass_recorder", reader, np.complex64)
        self._writer, self._most_samples = writer, most_samples
        self._meter, self.lost, self.clipped = Meter(), 0, 0

    def take_meter(self) -> Meter:
        """The level since the last call."""
        meter, self._meter = self._meter, Meter()
        self.clipped += meter.clipped
        return meter

    def handle(self, piece: Piece) -> None:
        writer = self._writer
        room = None if self._most_samples is None else self._most_samples - writer.sample_count
        if room == 0:
            self.finish()
        elif isinstance(piece, Data):
            writer.write(piece.samples[:room])
            self._meter.add(piece.samples[:room])
        elif isinstance(piece, Gap | Skip):
            self.lost += piece.count
            writer.new_segment(lost=piece.count)
        else:
            self._follow(piece)

    def _follow(self, change: Change) -> None:
        if "sample_rate" in change.fields:
            raise RfclassError("the radio changed its rate; what came before is kept")
        seconds = change.fields.get("start_time")
        time = datetime.fromtimestamp(seconds, timezone.utc) if seconds else None
        self._writer.new_segment(frequency=change.fields.get("frequency"), time=time)
