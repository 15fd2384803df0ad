"""Share convolutions between overlapping windows, in a network whose code we don't have.

The network gets its batch as an overlapping view of the stream, and each operation that it calls
is intercepted. Convolution, pooling and pointwise operations on such a view run once over the
stream behind it, and give another such view. Any other operation just sees an ordinary tensor
with the right values, so from there on the network runs window by window.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from .overlap import Grid, Overlap

Arguments = dict[str, Any]

CONVOLUTIONS = {"conv1d", "conv2d", "convolution", "_convolution"}
POOLS = {"avg_pool1d", "avg_pool2d", "max_pool1d", "max_pool2d"}
# Pointwise in time, though torch doesn't tag them so. In-place forms end in an underscore.
ALSO_POINTWISE = {
    *("batch_norm", "prelu", "relu6", "leaky_relu", "elu", "selu", "celu", "gelu", "silu", "mish"),
    *("hardtanh", "hardswish", "hardsigmoid", "softplus", "square", "cat"),
}


class Sharing(TorchDispatchMode):
    """`run` gives scores [windows, classes] for a stream [2, samples], and counts what it saw."""

    def __init__(self) -> None:
        super().__init__()
        self.shared_convolutions = 0
        self.largest_bytes = 0  # of any tensor that an operation made

    def run(
        self, network: Callable[[Tensor], Tensor], iq: Tensor, window: int, step: int
    ) -> Tensor:
        # Inference mode shows operations whole; the optimiser would fuse them out of sight.
        with torch.inference_mode(), torch.jit.optimized_execution(False):
            count = (iq.shape[1] - window) // step + 1
            windows = Grid(2, count, window, step, 1).windows(iq.clone()[None])
            with self:
                return network(windows)

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = self._shared(func, args, kwargs or {})
        if result is None:
            result = func(*args, **(kwargs or {}))
        if isinstance(result, Tensor):
            self.largest_bytes = max(self.largest_bytes, result.untyped_storage().nbytes())
        return result

    def _shared(self, func: Any, args: Any, kwargs: Arguments) -> Tensor | None:
        if func is torch.ops.aten.view.default:  # the network counts on a dense tensor here
            return args[0].reshape(args[1])
        name = func.overloadpacket.__name__
        first = args[0][0] if name == "cat" else args[0] if args else None
        if (overlap := Overlap.of(first)) is None:
            return None
        if name == "contiguous":
            return first
        named = _by_name(func, args, kwargs)
        if name in CONVOLUTIONS:
            result = _convolve(overlap, named)
            self.shared_convolutions += result is not None
            return result
        if name in POOLS:
            return _pool(func, name, overlap, named)
        pointwise = torch.Tag.pointwise in func.tags or name.rstrip("_") in ALSO_POINTWISE
        result = _pointwise(func, overlap, args, kwargs, named) if pointwise else None
        if result is None and func._schema.is_mutable:
            raise RuntimeError(f"{name} would write to memory that windows share")
        return result


def _by_name(func: Any, args: Any, kwargs: Arguments) -> Arguments:
    declared = func._schema.arguments
    defaults = {argument.name: argument.default_value for argument in declared}
    return defaults | dict(zip(defaults, args, strict=False)) | kwargs


def _each_axis(setting: int | list[int], axes: int) -> list[int]:
    values = [setting] if isinstance(setting, int) else list(setting)
    return values * (axes // len(values))


def _convolve(overlap: Overlap, named: Arguments) -> Tensor | None:
    weight, time = named["weight"], overlap.grid.axis - 2
    if named["padding"] == "same" or named.get("transposed"):
        return None
    settings = (
        named["stride"],
        named["dilation"],
        0 if named["padding"] == "valid" else named["padding"],
    )
    stride, dilation, padding = (_each_axis(value, weight.dim() - 2) for value in settings)
    if time < 0 or padding[time] or weight.dim() != overlap.view.dim():
        return None  # with padding, each window has edges of its own
    slide = overlap.slide(weight.shape[overlap.grid.axis], stride[time], dilation[time])
    stride[time], dilation[time] = slide.stride, slide.dilation
    convolve = torch.conv1d if weight.dim() == 3 else torch.conv2d
    return slide.grid.windows(
        convolve(
            overlap.stream(), weight, named["bias"], stride, padding, dilation, named["groups"]
        )
    )


def _pool(func: Any, name: str, overlap: Overlap, named: Arguments) -> Tensor | None:
    """Pool along time here, as torch's averages have no dilation; torch does any other axis."""
    axes = 1 if name.endswith("1d") else 2
    time = overlap.grid.axis - (overlap.view.dim() - axes)
    settings = named["kernel_size"], named["stride"] or named["kernel_size"], named["padding"]
    size, stride, padding = (_each_axis(value, axes) for value in settings)
    if time < 0 or padding[time] or named["ceil_mode"] or named.get("divisor_override"):
        return None
    slide = overlap.slide(
        size[time], stride[time], _each_axis(named.get("dilation", 1), axes)[time]
    )
    reach = (size[time] - 1) * slide.dilation + 1
    taps = overlap.stream().unfold(overlap.grid.axis, reach, slide.stride)[..., :: slide.dilation]
    taps = taps.movedim(-1, 0)
    pooled = taps.amax(0) if name.startswith("max") else taps.mean(0)
    size[time] = stride[time] = 1
    if math.prod(size + stride) > 1:
        pooled = func(pooled, size, stride, *list(named.values())[3:])
    return slide.grid.windows(pooled)


def _pointwise(
    func: Any, overlap: Overlap, args: Any, kwargs: Arguments, named: Arguments
) -> Tensor | None:
    name, rank = func.overloadpacket.__name__, overlap.view.dim()
    if name == "cat":
        streams = [overlap.aligned(part) for part in args[0]]
        if named["dim"] % rank in (0, overlap.grid.axis) or any(part is None for part in streams):
            return None
        return overlap.grid.windows(func(streams, named["dim"]))
    if name in ("batch_norm", "prelu"):  # their parameters run along the channels
        if overlap.grid.axis == 1 or named.get("training"):
            return None
        return overlap.grid.windows(func(overlap.stream(), *args[1:], **kwargs))
    operands = [overlap.aligned(a) if isinstance(a, Tensor) else a for a in args]
    if any(new is None and old is not None for new, old in zip(operands, args, strict=True)):
        return None
    result = func(*operands, **kwargs)
    return args[0] if func._schema.is_mutable else overlap.grid.windows(result)
