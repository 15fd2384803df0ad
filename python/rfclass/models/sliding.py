"""Run a stack of layers once over a stream, in place of once for each window.

Convolution and pooling are shift-invariant. If each layer keeps every position, and its stride
becomes the dilation of the layers after it, position t of the result belongs to the window that
starts at sample t.
"""

from collections.abc import Callable, Iterable
from typing import Protocol, runtime_checkable

from torch import Tensor


@runtime_checkable
class Sliding(Protocol):
    """A layer that mixes neighbours along the last axis, without padding."""

    step: int  # its stride when it runs on one window

    def slide(self, values: Tensor, dilation: int) -> Tensor:
        """The layer's output at every position, with its taps `dilation` apart."""
        ...


Layer = Sliding | Callable[[Tensor], Tensor]  # any other layer must be pointwise in time


def over_stream(layers: Iterable[Layer], values: Tensor) -> Tensor:
    """Apply `layers` to `values`, whose last axis is time."""
    dilation = 1
    for layer in layers:
        if isinstance(layer, Sliding):
            values = layer.slide(values, dilation)
            dilation *= layer.step
        else:
            values = layer(values)
    return values
