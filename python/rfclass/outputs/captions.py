"""What the plot and the display share: a colour for each label, and a place for its caption."""

from collections.abc import Collection, Iterator
from itertools import chain, count, product
from typing import NamedTuple

import numpy as np

from ..models.card import UNKNOWN

Colour = tuple[int, int, int]

UNKNOWN_COLOUR = (211, 211, 211)
FIRST_COLOURS = ((0, 191, 255), (255, 165, 0), (50, 205, 50), (255, 99, 71), (238, 130, 238))
LUMA, LEAST_LUMA = np.array([0.3, 0.59, 0.11]), 120  # black text and a dark picture both show it
LEVELS = np.arange(0, 256, 8)
REMEMBERED = 12  # labels that keep their colour while out of sight


class Palette:
    """No two labels on show share a colour, and a label keeps its own for as long as it can."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}  # the longest unseen first
        self._colours: list[Colour] = []
        self._more = _distinct_colours()

    def colour(self, label: str, on_show: Collection[str]) -> Colour:
        if label == UNKNOWN:
            return UNKNOWN_COLOUR
        if (number := self._numbers.pop(label, None)) is None:
            unseen = [name for name in self._numbers if name not in on_show]
            if unseen and len(self._numbers) >= REMEMBERED:
                number = self._numbers.pop(unseen[0])
            else:
                number = len(self._colours)
                self._colours.append(next(self._more))
        self._numbers[label] = number
        return self._colours[number]


def _distinct_colours() -> Iterator[Colour]:
    """Each is the light colour that lies farthest from the greys and from those before it."""
    grid = np.stack(np.meshgrid(LEVELS, LEVELS, LEVELS), -1).reshape(-1, 3)
    grid = grid[grid @ LUMA >= LEAST_LUMA]
    distances = np.square(grid - grid.mean(1, keepdims=True)) @ LUMA
    for number in count():
        farthest = grid[distances.argmax()].tolist()
        red, green, blue = FIRST_COLOURS[number] if number < len(FIRST_COLOURS) else farthest
        distances = np.minimum(distances, np.square(grid - (red, green, blue)) @ LUMA)
        yield red, green, blue


class Area(NamedTuple):
    """In any units, with x to the right and y upwards."""

    left: float
    bottom: float
    right: float
    top: float

    def meets(self, other: "Area") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.bottom < other.top and other.bottom < self.top


class Layout:
    """Places captions so that none covers another. Those that come first get the best places."""

    def __init__(self, frame: Area) -> None:
        self._frame, self._taken = frame, list[Area]()

    def place(self, box: Area, width: float, height: float) -> Area | None:
        """At a corner of the box, if there is room."""
        frame = self._frame
        bottoms = (box.top, box.bottom - height, box.top - height, box.bottom)
        over, beside = (box.left, box.right - width), (box.right, box.left - width)
        for bottom, left in chain(product(bottoms, over), product(bottoms[2:], beside)):
            left = max(min(left, frame.right - width), frame.left)
            bottom = max(min(bottom, frame.top - height), frame.bottom)
            area = Area(left, bottom, left + width, bottom + height)
            if not any(map(area.meets, self._taken)):
                self._taken.append(area)
                return area
        return None
