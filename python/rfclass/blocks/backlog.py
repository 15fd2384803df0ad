"""The bounded queue between the thread that takes samples in and the one that works on them."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Samples

LIVE_BYTES = 1 << 28
LIVE_DELAY_S = 2.0
FILE_BYTES = 1 << 23
WORTH_JOINING = 1 << 17  # samples; a longer piece would gain less than its copy costs
# Shares of the two live limits above.
DEEP = 0.5  # from here on, work that can be left out should be
KEPT, KEPT_AGAIN = 0.75, 0.25  # after a skip, and after each further one before it has run empty


class Tag(NamedTuple):
    offset: int  # of the item, from the start of its piece
    key: Any
    value: Any
    srcid: Any


@dataclass(frozen=True)
class Data:
    samples: Samples
    items: np.ndarray  # what the block was given: the same samples, or vectors of them
    tags: list[Tag] = field(default_factory=list)
    arrived: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class Skip:
    """Data that there was no time for."""

    count: int
    item_count: int
    tags: list[Tag] = field(default_factory=list)


@dataclass(frozen=True)
class Gap:
    """Samples that never reached the block."""

    count: int
    cause: str
    estimated: bool = False


@dataclass(frozen=True)
class Change:
    """Arguments for `Pipeline.change`. What follows does not continue what came before if `cut`."""

    fields: dict[str, Any]
    cut: bool = False


Piece = Data | Skip | Gap | Change


class Backlog:
    """Live, it makes room by skipping its oldest data. Otherwise the writer has to wait."""

    def __init__(self) -> None:
        self.live = False
        self.ended = False  # no more will be put
        self.count = self.peak = 0  # samples
        self._bytes, self._kept = 0, KEPT
        self._pieces: deque[Piece] = deque()
        self._changed = threading.Condition()

    def has_room(self, timeout_s: float) -> bool:
        with self._changed:
            return self._changed.wait_for(
                lambda: self.live or self.ended or self._bytes < FILE_BYTES, timeout_s
            )

    def put(self, *pieces: Piece) -> None:
        with self._changed:
            if self.ended:
                return
            self._skip_if_behind()
            self._pieces += pieces
            for piece in pieces:
                self._account(piece, 1)
            self.peak = max(self.peak, self.count)
            self._changed.notify_all()

    def take(self, most: int, timeout_s: float) -> Piece | None:
        """The next piece. Short data that is waiting comes joined, up to about `most` samples."""
        with self._changed:
            self._changed.wait_for(lambda: self._pieces or self.ended, timeout_s)
            self._skip_if_behind()
            if not self._pieces:
                return None
            if not isinstance(self._pieces[0], Data):
                return self._pieces.popleft()
            batch: list[Data] = []
            while self._pieces and most > 0 and isinstance(data := self._pieces[0], Data):
                alone = len(data.samples) > WORTH_JOINING
                if alone and batch:
                    break
                self._account(self._pieces.popleft(), -1)
                batch.append(data)
                most = 0 if alone else most - len(data.samples)
            if not self.count:
                self._kept = KEPT
            self._changed.notify_all()
        return _joined(batch)

    def end(self, last_pieces: Callable[[], list[Piece]]) -> None:
        with self._changed:
            self.put(*last_pieces())
            self.ended = True
            self._changed.notify_all()

    def give_up(self) -> None:
        """Skip all the data that waits."""
        with self._changed:
            self._skip_down_to(-1)

    @property
    def deep(self) -> bool:
        """Samples will have to be skipped unless they are taken faster."""
        with self._changed:
            return self.live and self._fill() > DEEP

    @property
    def exhausted(self) -> bool:
        with self._changed:
            return self.ended and not self._pieces

    def _account(self, piece: Piece, sign: int) -> None:
        if isinstance(piece, Data):
            self.count += sign * len(piece.samples)
            self._bytes += sign * piece.items.nbytes

    def _fill(self) -> float:
        """The share of a live limit that the waiting data has reached."""
        oldest = next((piece for piece in self._pieces if isinstance(piece, Data)), None)
        age_s = time.monotonic() - oldest.arrived if oldest else 0.0
        return max(age_s / LIVE_DELAY_S, self._bytes / LIVE_BYTES)

    def _skip_if_behind(self) -> None:
        if self.live and self._fill() > 1:
            self._skip_down_to(self._kept)
            # If leaving work out can't catch up, a backlog that stayed deep would give no labels.
            self._kept = KEPT_AGAIN

    def _skip_down_to(self, fill: float) -> None:
        passed: list[Piece] = []
        while self._pieces and self._fill() > fill:
            piece = self._pieces.popleft()
            self._account(piece, -1)
            if isinstance(piece, Data):
                piece = Skip(len(piece.samples), len(piece.items), piece.tags)
            if isinstance(piece, Skip) and passed and isinstance(last := passed[-1], Skip):
                tags = last.tags + _shifted(piece.tags, last.item_count)
                passed[-1] = Skip(
                    last.count + piece.count, last.item_count + piece.item_count, tags
                )
            else:
                passed.append(piece)
        self._pieces.extendleft(reversed(passed))


def _shifted(tags: list[Tag], by: int) -> list[Tag]:
    return [tag._replace(offset=tag.offset + by) for tag in tags]


def _joined(batch: list[Data]) -> Data:
    if len(batch) == 1:
        return batch[0]
    tags, offset = [], 0
    for data in batch:
        tags += _shifted(data.tags, offset)
        offset += len(data.items)
    samples = np.concatenate([data.samples for data in batch])
    plain = batch[0].items is batch[0].samples
    items = samples if plain else np.concatenate([data.items for data in batch])
    return replace(batch[0], samples=samples, items=items, tags=tags)
