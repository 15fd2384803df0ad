"""A batch of windows that is a view of one stream, recognised by its strides."""

import math
from dataclasses import dataclass, replace

from torch import Tensor

MIN_SHARING = 2  # times that a value of the stream must be used, for the detour to pay


@dataclass(frozen=True)
class Grid:
    """Along `axis`, value t of window w is value `w * step + t * spacing` of the stream."""

    axis: int
    count: int
    length: int
    step: int
    spacing: int

    @property
    def span(self) -> int:
        return (self.count - 1) * self.step + (self.length - 1) * self.spacing + 1

    def windows(self, stream: Tensor) -> Tensor:
        """[1, ..., span, ...] -> [count, ..., length, ...]: an Overlap's view, or else dense."""
        shape, strides = list(stream.shape), list(stream.stride())
        unit = strides[self.axis]
        shape[0], strides[0] = self.count, self.step * unit
        shape[self.axis], strides[self.axis] = self.length, self.spacing * unit
        view = stream.as_strided(shape, strides)
        return view if Overlap.of(view) else view.contiguous()


@dataclass(frozen=True)
class Slide:
    """How a sliding layer runs over the stream, and where the windows lie in its result."""

    stride: int
    dilation: int
    grid: Grid


@dataclass(frozen=True)
class Overlap:
    view: Tensor
    grid: Grid
    unit: int  # the stream's own stride in memory

    @classmethod
    def of(cls, view: object) -> "Overlap | None":
        if not isinstance(view, Tensor) or view.dim() < 3 or view.stride(0) == 0:
            return None
        for axis in reversed(range(1, view.dim())):
            if (unit := math.gcd(view.stride(0), view.stride(axis))) and view.stride(axis):
                step, spacing = view.stride(0) // unit, view.stride(axis) // unit
                grid = Grid(axis, view.shape[0], view.shape[axis], step, spacing)
                if MIN_SHARING * grid.span <= grid.count * grid.length:
                    return cls(view, grid, unit)
        return None

    def stream(self) -> Tensor:
        shape, strides = list(self.view.shape), list(self.view.stride())
        shape[0] = 1
        shape[self.grid.axis], strides[self.grid.axis] = self.grid.span, self.unit
        return self.view.as_strided(shape, strides)

    def slide(self, taps: int, stride: int, dilation: int) -> Slide:
        """A layer's stride widens the spacing; only positions that no window uses are skipped."""
        grid = self.grid
        length = (grid.length - (taps - 1) * dilation - 1) // stride + 1
        skip = math.gcd(grid.step, stride * grid.spacing)
        after = replace(
            grid, length=length, step=grid.step // skip, spacing=stride * grid.spacing // skip
        )
        return Slide(skip, dilation * grid.spacing, after)

    def aligned(self, other: Tensor) -> Tensor | None:
        """`other` as an operand of the stream, if it overlaps alike or is constant in time."""
        rank = self.view.dim()
        if (theirs := Overlap.of(other)) is not None:
            return theirs.stream() if (theirs.grid, other.dim()) == (self.grid, rank) else None
        shape = (1,) * (rank - other.dim()) + other.shape
        return other if len(shape) == rank and shape[0] == shape[self.grid.axis] == 1 else None
