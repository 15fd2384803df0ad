"""The Window Slicer block."""

from collections import deque

import numpy as np
import pmt
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Samples
from ..detect.whole_band.frontend import FrontEnd, Stretch
from ..dsp.fifo import Fifo
from ..errors import RfclassError
from ..models.card import MAX_WINDOW
from ..models.file import ModelSource, load_model
from ..pipeline.invalid import zero_invalid
from ..pipeline.pipeline import SKIPPED
from .backlog import Change, Data, Gap, Piece, Skip, Tag
from .bridge import Bridge
from .ports import Port
from .slicing import NOTE_KEY, Note
from .stream_reader import StreamReader

PRESETS = {"cvnn": (100, 1), "ewine": (500, 500)}
NOMINAL_RATE = 1e6  # until an rx_rate tag tells; it only scales gaps of a stream that has none


class WindowSlicer(Bridge):
    """Complex samples in, vectors of `window` samples out, one every `stride` samples.

    A tag moves to the last window that starts at or before its sample. Given a model, the
    window, stride and conditioning are its card's. No window spans a gap or a retune.
    """

    def __init__(
        self,
        window: int = 100,
        stride: int = 1,
        *,
        model: ModelSource = None,
        preset: str | None = None,
        sample_rate: float | None = None,
        live: bool | None = None,
    ) -> None:
        card = load_model(model).card if model else None
        if card:
            window, stride = card.window, card.stride
        elif preset:
            if preset not in PRESETS:
                raise RfclassError(f"{preset!r} is no preset; choose from {', '.join(PRESETS)}")
            window, stride = PRESETS[preset]
        if not (1 <= window <= MAX_WINDOW and 1 <= stride <= MAX_WINDOW):
            raise RfclassError(f"window and stride must each be 1 to {MAX_WINDOW} samples")
        rate = sample_rate or (card and card.sample_rate) or NOMINAL_RATE
        port = Port((np.complex64, (window,)))
        reader = StreamReader(rate, None, live)
        super().__init__("rfclass_window_slicer", reader, np.complex64, [port])
        self.window, self.stride = window, stride
        conditioned = card and card.kind == "window"
        self._front_end = FrontEnd(rate, card.conditioning) if card and conditioned else None
        self._note = Note(stride, restart=True)
        self._tags: deque[Tag] = deque()  # by sample, since the restart
        self._restart()

    def _restart(self) -> None:
        self._samples, self._received, self._sliced = Fifo(), 0, 0

    def handle(self, piece: Piece) -> None:
        if isinstance(piece, Gap | Skip) or (isinstance(piece, Change) and piece.cut):
            self._cut()
        if isinstance(piece, Data):
            self._tags += (tag._replace(offset=self._received + tag.offset) for tag in piece.tags)
            self._received += len(piece.samples)
            if self._front_end:
                self._slice_conditioned(self._front_end.push(zero_invalid(piece.samples)[0]))
            else:
                self._slice(piece.samples)
        elif isinstance(piece, Skip):
            self._tags += (tag._replace(offset=0) for tag in piece.tags)
            self._note.breaks.append(Gap(piece.count, SKIPPED))
        else:
            self._note.breaks.append(piece)

    def conclude(self) -> None:
        self._cut()

    def _cut(self) -> None:
        if self._front_end:
            self._slice_conditioned(self._front_end.finish())
        port = self.ports[0]
        while self._sliced and self._tags:  # on samples that start no window
            port.tag(self._tags.popleft()._replace(offset=port.added - 1))
        self._tags = deque(tag._replace(offset=0) for tag in self._tags)
        covered = self._sliced and (self._sliced - 1) * self.stride + self.window
        self._note.unsliced += self._received - covered
        self._note.restart, self._note.gains = True, []
        self._restart()

    def _slice_conditioned(self, stretch: Stretch) -> None:
        self._note.gains += stretch.gains.tolist()
        self._slice(stretch.levelled)

    def _slice(self, samples: Samples) -> None:
        self._samples.append(samples)
        first = self._sliced * self.stride
        if self._samples.stop >= first + self.window:
            held = self._samples.view(first, self._samples.stop).copy()
            windows = sliding_window_view(held, self.window)[:: self.stride]
            self.ports[0].add(windows, self._tags_for(len(windows)))
            self._sliced += len(windows)
        self._samples.drop_before(self._sliced * self.stride)

    def _tags_for(self, count: int) -> list[Tag]:
        tags = []
        while self._tags and (index := self._tags[0].offset // self.stride - self._sliced) < count:
            tags.append(self._tags.popleft()._replace(offset=max(index, 0)))
        if self._note != Note(self.stride):
            self._note.live = self.reader.live
            tags.append(Tag(0, NOTE_KEY, self._note.to_pmt(), pmt.PMT_F))
            self._note = Note(self.stride)
        return tags
