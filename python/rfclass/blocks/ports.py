"""What waits to leave through one output of a block."""

from collections import deque
from collections.abc import Iterable

import numpy as np
import numpy.typing as npt

from .backlog import Tag


class Port:
    def __init__(self, dtype: npt.DTypeLike) -> None:
        self.dtype = np.dtype(dtype)
        self.added = self.sent = 0
        self.delay = 1  # items that stay behind, for tags that are decided later
        self._released = 0  # no more tags will come for the items before this one
        self._arrays: deque[np.ndarray] = deque()
        self._tags: list[Tag] = []

    @property
    def ready(self) -> int:
        """How many items may leave."""
        return max(self.added - self.delay, self._released, self.sent) - self.sent

    def release(self, but: int = 0) -> None:
        """Let the items leave without their delay."""
        self._released = self.added - but

    def add(self, items: np.ndarray, tags: Iterable[Tag] = ()) -> None:
        """The items are not copied, so they must stay as they are."""
        for tag in tags:
            self.tag(tag._replace(offset=self.added + tag.offset))
        if len(items):
            self._arrays.append(items)
            self.added += len(items)

    def add_zeros(self, count: int, tags: Iterable[Tag] = ()) -> None:
        self.add(np.broadcast_to(np.zeros((), self.dtype.base), (count, *self.dtype.shape)), tags)

    def tag(self, tag: Tag) -> None:
        """Its offset counts from the first item ever. One that has left gives way to the next."""
        self._tags.append(tag._replace(offset=max(tag.offset, self.sent)))

    def send(self, out: np.ndarray) -> tuple[int, list[Tag]]:
        """Fill `out`. Returns how many items went, and their tags."""
        count, filled = min(len(out), self.ready), 0
        while filled < count:
            items = self._arrays.popleft()
            taken = min(len(items), count - filled)
            out[filled : filled + taken] = items[:taken]
            filled += taken
            if taken < len(items):
                self._arrays.appendleft(items[taken:])
        self.sent += count
        leaving = [tag for tag in self._tags if tag.offset < self.sent]
        self._tags = [tag for tag in self._tags if tag.offset >= self.sent]
        return count, leaving

    def clear(self) -> None:
        self._arrays.clear()
        self._tags.clear()
        self.sent = self.added
