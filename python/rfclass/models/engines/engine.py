"""What every engine offers, and the part of it that follows from scoring loose windows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...arrays import Classes, Floats, Samples
from ...errors import RfclassError
from ..file import Model

BATCH_WINDOWS = 256
BATCH_SAMPLES = 1 << 16  # caps a batch of long windows, whose activations would leave the cache
FEW_WINDOWS = 32  # cheaper one by one than by shared convolution
TRIAL_BATCH = 3  # so that no model can take the batch for I and Q, or for its one channel

# From [batch, 2, window] to what a model takes, for arrays and tensors alike.
Layout = Callable[[Any], Any]
LAYOUTS: dict[str, Layout] = {
    "[batch, 2, window]": lambda iq: iq,
    "[batch, 1, 2, window]": lambda iq: iq[:, None],
    "[batch, window, 2]": lambda iq: iq.swapaxes(1, 2),
    "[batch, 2, window, 1]": lambda iq: iq[..., None],
    "[batch, window, 2, 1]": lambda iq: iq.swapaxes(1, 2)[..., None],
    "[batch, 1, window, 2]": lambda iq: iq.swapaxes(1, 2)[:, None],
}


class Engine(ABC):
    """Runs a window model on conditioned samples. It keeps nothing from one call to the next.

    Work is done `tile` windows at a time. A whole tile gives the same bits in any call that
    starts on a multiple of `tile`; the tile that a call cuts short agrees up to rounding.
    """

    name: str

    def __init__(self, model: Model) -> None:
        card = model.card
        self.window, self.stride, self.classes = card.window, card.stride, len(card.labels)
        self.batch = max(1, min(BATCH_WINDOWS, BATCH_SAMPLES // max(self.window, self.stride)))
        self.tile = self.batch

    def window_count(self, sample_count: int) -> int:
        return max(0, (sample_count - self.window) // self.stride + 1)

    def classify(self, samples: Samples) -> Classes:
        """The best class of every whole window in `samples`."""
        return _best(self._tile_scores(samples))

    def scores(self, samples: Samples) -> Floats:
        """[windows, classes], for every whole window in `samples`."""
        return np.concatenate(
            [np.empty((0, self.classes), np.float32), *self._tile_scores(samples)]
        )

    def classify_windows(self, windows: Samples) -> Classes:
        """The best class of each row of [count, window]."""
        return _best(self._batch_scores(windows))

    def classify_apart(self, streams: Sequence[Samples]) -> list[Classes]:
        """`classify` for each stream. Where each has few windows, they share batches."""
        counts = [self.window_count(len(samples)) for samples in streams]
        if not 0 < max(counts, default=0) <= FEW_WINDOWS:
            return [self.classify(samples) for samples in streams]
        firsts = np.cumsum([0, *map(len, streams)])
        starts = [
            first + self.stride * np.arange(n) for first, n in zip(firsts, counts, strict=False)
        ]
        windows = sliding_window_view(np.concatenate(streams), self.window)[np.concatenate(starts)]
        return np.split(self.classify_windows(windows), np.cumsum(counts)[:-1])

    @abstractmethod
    def score_windows(self, windows: Samples) -> Floats:
        """[count, window] -> [count, classes], in one batch."""

    def _score_tile(self, samples: Samples) -> Floats:
        return self.score_windows(sliding_window_view(samples, self.window)[:: self.stride])

    def _tile_scores(self, samples: Samples) -> Iterator[Floats]:
        span = (self.tile - 1) * self.stride + self.window
        for first in range(0, self.window_count(len(samples)), self.tile):
            yield self._score_tile(samples[first * self.stride :][:span])

    def _batch_scores(self, windows: Samples) -> Iterator[Floats]:
        for first in range(0, len(windows), self.batch):
            yield self.score_windows(windows[first : first + self.batch])


def fitting_layout(model: Model, score: Callable[[Samples, Layout], Floats]) -> Layout:
    """The first layout in which a model takes the card's window and gives its classes."""
    card, causes, shapes = model.card, [], []
    for layout in LAYOUTS.values():
        try:
            shapes.append(score(np.ones((TRIAL_BATCH, card.window), np.complex64), layout).shape)
        except Exception as error:  # each runtime has its own, and the model's code may raise any
            causes.append(last_line(error))
            continue
        if shapes[-1] == (TRIAL_BATCH, len(card.labels)):
            return layout
    if shapes:
        raise RfclassError(
            f"{model.path}: it gives scores of shape {list(shapes[0])} for {TRIAL_BATCH} windows "
            f"and {len(card.labels)} labels; give one label for each class"
        )
    raise RfclassError(
        f"{model.path}: it fails on float32 [batch, 2, {card.window}] ({causes[0]}), and on "
        f"{', '.join(list(LAYOUTS)[1:])}; give the window that it was trained on"
    )


def last_line(error: Exception) -> str:
    """The cause, without the traceback that a runtime puts before it."""
    return str(error).strip().rpartition("\n")[2]


def _best(scores: Iterable[Floats]) -> Classes:
    best = [part.argmax(1).astype(np.int16) for part in scores]
    return np.concatenate([np.empty(0, np.int16), *best])
