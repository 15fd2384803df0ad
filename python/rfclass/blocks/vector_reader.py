"""Put the stream that a slicer's vectors were cut from together again."""

import numpy as np
import pmt

from ..arrays import Samples
from ..detect.whole_band.noise import BLOCK
from ..dsp.fifo import Fifo
from .backlog import Change, Data, Piece, Tag
from .slicing import NOTE_KEY, Note


class VectorReader:
    """Vectors that carry no slicer's note are taken to lie `stride` samples apart."""

    def __init__(self, window: int, stride: int, live: bool | None) -> None:
        self.live, self._may_go_live = bool(live), live is None
        self._window, self._stride = window, stride
        self._gains, self._position = Fifo(np.float32), 0  # since the restart

    def read(self, items: np.ndarray, tags: list[Tag]) -> list[Piece]:
        items = items.reshape(len(items), self._window)
        notes = {t.offset: Note.from_pmt(t.value) for t in tags if pmt.eq(t.key, NOTE_KEY)}
        others = [tag for tag in tags if not pmt.eq(tag.key, NOTE_KEY)]
        starts, pieces = sorted({0, *notes}), []
        for start, stop in zip(starts, [*starts[1:], len(items)], strict=True):
            if start in notes:
                pieces += self._follow(notes[start], items[:0])
            own = [t._replace(offset=t.offset - start) for t in others if start <= t.offset < stop]
            pieces.append(Data(self._new_samples(items[start:stop]), items[start:stop], own))
        return pieces

    def finish(self) -> list[Piece]:
        return []

    def _follow(self, note: Note, no_items: np.ndarray) -> list[Piece]:
        pieces: list[Piece] = []
        self.live |= self._may_go_live and note.live
        if note.unsliced:
            pieces.append(Data(np.zeros(note.unsliced, np.complex64), no_items))
        if note.stride != self._stride:
            self._stride = note.stride
            pieces.append(Change({"stride": note.stride}))
        if note.restart:
            self._gains, self._position = Fifo(np.float32), 0
        self._gains.append(np.array(note.gains, np.float32))
        return [*pieces, *note.breaks]

    def _new_samples(self, vectors: np.ndarray) -> Samples:
        """What each vector adds to the one before it, at the level that it was received."""
        # Where windows lie apart, each is repeated backwards over the samples between them.
        columns = np.arange(self._window - self._stride, self._window) % self._window
        if self._position:
            samples = vectors[:, columns].ravel()
        else:
            samples = np.concatenate([vectors[0], vectors[1:, columns].ravel()])
        positions = np.arange(self._position, self._position + len(samples))
        self._position += len(samples)
        if self._gains.stop:
            gains = self._gains.view(self._gains.start, self._gains.stop)
            samples /= gains[positions // BLOCK - self._gains.start]
            self._gains.drop_before(self._position // BLOCK)
        return samples
