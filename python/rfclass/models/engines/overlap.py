"""A batch of windows that is a view of one stream, recognised by its strides.

Padding gives each window ends of its own, which no stream can hold. They travel beside the view,
as its attribute `ends`, and the view's values there mean nothing.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

MIN_SHARING = 2  # times that a value of the stream must be used, for the detour to pay

Ends = tuple[Tensor, Tensor]  # the first and the last few values of each window
SlidingLayer = Callable[[Tensor, int, int], Tensor]  # takes a stride and a dilation along time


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

    def over(self, stream: Tensor, ends: Ends | None = None) -> "Overlap":
        """The windows [count, ..., length, ...] of a stream [1, ..., span, ...]."""
        shape, strides = list(stream.shape), list(stream.stride())
        unit = strides[self.axis]
        shape[0], strides[0] = self.count, self.step * unit
        shape[self.axis], strides[self.axis] = self.length, self.spacing * unit
        return Overlap(stream.as_strided(shape, strides), self, unit, ends)


@dataclass(frozen=True)
class Overlap:
    view: Tensor
    grid: Grid
    unit: int  # the stream's own stride in memory
    ends: Ends | None = None

    @classmethod
    def of(cls, view: object) -> "Overlap | None":
        if not isinstance(view, Tensor) or view.dim() < 3 or view.stride(0) == 0:
            return None
        for axis in reversed(range(1, view.dim())):
            if (unit := math.gcd(view.stride(0), view.stride(axis))) and view.stride(axis):
                step, spacing = view.stride(0) // unit, view.stride(axis) // unit
                grid = Grid(axis, view.shape[0], view.shape[axis], step, spacing)
                if MIN_SHARING * grid.span <= grid.count * grid.length:
                    return cls(view, grid, unit, vars(view).get("ends"))
        return None

    @property
    def end_lengths(self) -> tuple[int, int]:
        axis = self.grid.axis
        return (self.ends[0].shape[axis], self.ends[1].shape[axis]) if self.ends else (0, 0)

    def tensor(self) -> Tensor:
        """What the network gets: the view, or a dense copy once sharing no longer pays."""
        seen = Overlap.of(self.view)
        if not seen or seen.grid.axis != self.grid.axis:
            return self.part(0, self.grid.length)
        vars(self.view)["ends"] = self.ends if any(self.end_lengths) else None
        return self.view

    def stream(self) -> Tensor:
        shape, strides = list(self.view.shape), list(self.view.stride())
        shape[0] = 1
        shape[self.grid.axis], strides[self.grid.axis] = self.grid.span, self.unit
        return self.view.as_strided(shape, strides)

    def part(self, start: int, stop: int) -> Tensor:
        """A dense copy of the values from `start` to `stop` of each window, channels last."""
        axis, tail = self.grid.axis, self.end_lengths[1]
        part = self.view.narrow(axis, start, stop - start).movedim(1, -1)
        part = part.clone(memory_format=torch.contiguous_format).movedim(-1, 1)
        for end, first in zip(self.ends or (), (0, self.grid.length - tail), strict=False):
            low, high = max(start, first), min(stop, first + end.shape[axis])
            if low < high:
                own = end.narrow(axis, low - first, high - low)
                part.narrow(axis, low - start, high - low).copy_(own)
        return part

    def padded(self, before: int, after: int, value: float = 0) -> "Overlap":
        def pad(tensor: Tensor, before: int, after: int) -> Tensor:
            shape = list(tensor.shape)
            shape[grid.axis] += before + after
            wider = tensor.new_full([shape[0], *shape[2:], shape[1]], value).movedim(-1, 1)
            wider.narrow(grid.axis, before, tensor.shape[grid.axis]).copy_(tensor)
            return wider

        if not before and not after:
            return self
        grid, (head, tail) = self.grid, self.ends or (self.part(0, 0),) * 2
        return replace(grid, length=before + grid.length + after).over(
            pad(self.stream(), before * grid.spacing, after * grid.spacing),
            (pad(head, before, 0), pad(tail, 0, after)),
        )

    def slid(self, layer: SlidingLayer, taps: int, stride: int, dilation: int) -> Tensor | None:
        """An unpadded layer's result. It runs once over the stream, and on each window's ends.

        Its stride widens the spacing; only positions that no window uses are skipped.
        None if the ends would be most of a window.
        """
        grid, (head, tail) = self.grid, self.end_lengths
        reach = (taps - 1) * dilation + 1
        length = (grid.length - reach) // stride + 1
        shared = range(-(-head // stride), (grid.length - tail - reach) // stride + 1)
        if MIN_SHARING * len(shared) < length:
            return None
        skip = math.gcd(grid.step, stride * grid.spacing)
        stream = layer(self.stream(), skip, dilation * grid.spacing)
        step, spacing = grid.step // skip, stride * grid.spacing // skip
        result = replace(grid, length=length, step=step, spacing=spacing).over(stream)

        def end(first: int, stop: int) -> Tensor:
            if first == stop:
                return result.part(0, 0)
            return layer(self.part(first * stride, (stop - 1) * stride + reach), stride, dilation)

        return replace(result, ends=(end(0, shared.start), end(shared.stop, length))).tensor()

    def matches(self, other: Tensor) -> bool:
        """Whether `other` can meet the stream pointwise: it overlaps alike, or is constant."""
        rank = self.view.dim()
        if (theirs := Overlap.of(other)) is not None:
            return (theirs.grid, other.dim()) == (self.grid, rank)
        shape = (1,) * (rank - other.dim()) + other.shape
        return len(shape) == rank and shape[0] == shape[self.grid.axis] == 1


def settle(tensor: Tensor) -> None:
    """If its windows have ends of their own, make it an ordinary tensor, in place."""
    if (overlap := Overlap.of(tensor)) and overlap.ends:
        tensor.set_(overlap.part(0, overlap.grid.length))  # type: ignore[call-overload]
        vars(tensor)["ends"] = None
