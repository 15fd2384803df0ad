"""A sliding view of an endless array, addressed by position in the stream."""

import numpy as np
import numpy.typing as npt


class Fifo:
    """Holds items `start` to `stop`. Appending costs constant time for each item."""

    def __init__(self, dtype: npt.DTypeLike = np.complex64, room: int = 0) -> None:
        self._items = np.empty(room, dtype)
        self._origin = 0  # the position of _items[0]
        self.start = self.stop = 0

    def __len__(self) -> int:
        return self.stop - self.start

    def append(self, items: np.ndarray) -> None:
        self.extend(len(items))[:] = items

    def extend(self, count: int) -> np.ndarray:
        """Add `count` items and return them to be filled in. Earlier views become invalid."""
        if self.stop + count - self._origin > len(self._items):
            held = self.view(self.start, self.stop)
            if 1.4 * len(held) + count > len(self._items):
                self._items = np.empty(2 * (len(held) + count), self._items.dtype)
            self._items[: len(held)] = held
            self._origin = self.start
        self.stop += count
        return self.view(self.stop - count, self.stop)

    def view(self, start: int, stop: int) -> np.ndarray:
        return self._items[start - self._origin : min(stop, self.stop) - self._origin]

    def clear(self) -> None:
        """Begin again at position 0."""
        self._origin = self.start = self.stop = 0

    def drop_before(self, position: int) -> None:
        self.start = min(max(position, self.start), self.stop)
