"""Torch's operations on overlapping windows, done once over their stream.

Each gives None for a call that it can't share.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import torch
from torch import Tensor

from .overlap import Overlap

CONVOLUTIONS = {"conv1d", "conv2d", "convolution", "_convolution", "_convolution_mode"}
POOLS = {"avg_pool1d", "avg_pool2d", "max_pool1d", "max_pool2d"}
AVERAGES = {"mean", "adaptive_avg_pool1d", "adaptive_avg_pool2d"}
PADS = {"pad", "constant_pad_nd"}
BY_CHANNEL = {"batch_norm", "prelu"}  # their parameters run along the channels
# Pointwise in time, though torch doesn't tag them so. In-place forms end in an underscore.
ALSO_POINTWISE = {
    *("relu6", "leaky_relu", "elu", "selu", "celu", "gelu", "silu", "mish"),
    *("hardtanh", "hardswish", "hardsigmoid", "softplus", "square", "cat", *BY_CHANNEL),
}
IDLE = {"contiguous", "dropout", "dropout_", "feature_dropout", "feature_dropout_"}


@dataclass(frozen=True)
class Call:
    func: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.func.overloadpacket.__name__)

    @cached_property
    def tensors(self) -> list[Tensor]:
        given = [*self.args, *self.kwargs.values()]
        lists = (each if isinstance(each, list) else [each] for each in given)
        return [item for items in lists for item in items if isinstance(item, Tensor)]

    @cached_property
    def named(self) -> dict[str, Any]:
        defaults = {each.name: each.default_value for each in self.func._schema.arguments}
        return defaults | dict(zip(defaults, self.args, strict=False)) | self.kwargs


def shared(call: Call, overlap: Overlap) -> Tensor | None:
    """`overlap` is the call's first tensor."""
    if call.name in IDLE and not call.named.get("train"):
        return overlap.view
    if call.name in CONVOLUTIONS:
        return _convolve(overlap, call.named)
    if call.name in POOLS:
        return _pool(overlap, call)
    if call.name in AVERAGES:
        return _average(overlap, call)
    if call.name in PADS:
        return _pad(overlap, call.named)
    if torch.Tag.pointwise in call.func.tags or call.name.rstrip("_") in ALSO_POINTWISE:
        return _pointwise(overlap, call)
    return None


def _each_axis(setting: int | list[int], axes: int) -> list[int]:
    values = [setting] if isinstance(setting, int) else list(setting)
    return values * (axes // len(values))


def _convolve(overlap: Overlap, named: dict[str, Any]) -> Tensor | None:
    weight, time = named["weight"], overlap.grid.axis - 2
    if time < 0 or named.get("transposed") or weight.dim() != overlap.view.dim():
        return None
    sizes = list(weight.shape[2:])
    strides, dilations = (_each_axis(named[name], len(sizes)) for name in ("stride", "dilation"))
    if named["padding"] == "same":
        totals = [(size - 1) * dilation for size, dilation in zip(sizes, dilations, strict=True)]
    else:
        given = 0 if named["padding"] == "valid" else named["padding"]
        totals = [2 * padding for padding in _each_axis(given, len(sizes))]
    total, totals[time] = totals[time], 0
    if any(other % 2 for other in totals):
        return None
    paddings = [other // 2 for other in totals]

    def layer(signal: Tensor, stride: int, dilation: int) -> Tensor:
        strides[time], dilations[time] = stride, dilation
        return _channels_last_convolution(
            signal, weight, named["bias"], strides, paddings, dilations, named["groups"]
        )

    padded = overlap.padded(total // 2, total - total // 2)
    return padded.slid(layer, sizes[time], strides[time], dilations[time])


def _channels_last_convolution(
    signal: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    strides: list[int],
    paddings: list[int],
    dilations: list[int],
    groups: int,
) -> Tensor:
    """conv1d or conv2d in the layout that is fastest, and that conv1d itself would undo."""
    flat = weight.dim() == 3
    if flat:
        signal, weight = signal.unsqueeze(2), weight.unsqueeze(2)
        strides, paddings, dilations = [1, strides[0]], [0, paddings[0]], [1, dilations[0]]
    signal = signal.contiguous(memory_format=torch.channels_last)
    weight = weight.contiguous(memory_format=torch.channels_last)
    result = torch.conv2d(signal, weight, bias, strides, paddings, dilations, groups)
    return result.squeeze(2) if flat else result


def _pool(overlap: Overlap, call: Call) -> Tensor | None:
    """Pool along time here, as torch's averages have no dilation; torch does any other axis."""
    named, axes, axis = call.named, 1 if call.name.endswith("1d") else 2, overlap.grid.axis
    time, is_max = axis - (overlap.view.dim() - axes), call.name.startswith("max")
    settings = named["kernel_size"], named["stride"] or named["kernel_size"], named["padding"]
    sizes, strides, paddings = (_each_axis(value, axes) for value in settings)
    if time < 0 or named["ceil_mode"] or named.get("divisor_override"):
        return None
    taps, step, padding = sizes[time], strides[time], paddings[time]
    if padding and not named.get("count_include_pad", True):
        return None
    sizes[time], strides[time], paddings[time] = 1, 1, 0

    def layer(signal: Tensor, stride: int, dilation: int) -> Tensor:
        spans = signal.unfold(axis, (taps - 1) * dilation + 1, stride)
        pooled = reduce(torch.maximum if is_max else torch.add, spans[..., ::dilation].unbind(-1))
        pooled = pooled / (1 if is_max else taps)  # also a copy, were there only one tap
        if math.prod(sizes + strides) > 1:
            return call.func(pooled, sizes, strides, paddings, *list(named.values())[4:])
        return pooled

    padded = overlap.padded(padding, padding, -math.inf if is_max else 0)
    return padded.slid(layer, taps, step, _each_axis(named.get("dilation", 1), axes)[time])


def _average(overlap: Overlap, call: Call) -> Tensor | None:
    """Over all of time, which needs no copy of the windows. Torch then does any other axis."""
    grid, rank, named = overlap.grid, overlap.view.dim(), call.named
    if call.name == "mean":
        over_time = grid.axis in [dim % rank for dim in named.get("dim") or ()]
    else:
        sizes = named["output_size"]
        over_time = grid.axis >= rank - len(sizes) and sizes[grid.axis - rank] == 1
    if not over_time or not overlap.ends:
        return None
    head, tail = overlap.end_lengths
    parts = overlap.view.narrow(grid.axis, head, grid.length - head - tail), *overlap.ends
    total = reduce(torch.add, (part.sum(grid.axis, keepdim=True) for part in parts))
    return call.func(total / grid.length, *call.args[1:], **call.kwargs)


def _pad(overlap: Overlap, named: dict[str, Any]) -> Tensor | None:
    place = 2 * (overlap.view.dim() - 1 - overlap.grid.axis)  # the last axis comes first
    amounts = named["pad"][place : place + 2]
    only_in_time = sum(map(abs, named["pad"])) == sum(amounts) > 0
    if not only_in_time or named.get("mode", "constant") != "constant":
        return None
    return overlap.padded(amounts[0], amounts[1], named["value"] or 0).tensor()


def _pointwise(overlap: Overlap, call: Call) -> Tensor | None:
    grid, named = overlap.grid, call.named
    operands = call.tensors[:1] if call.name in BY_CHANNEL else call.tensors
    if call.name in BY_CHANNEL and (grid.axis == 1 or named.get("training")):
        return None
    if call.name == "cat" and named["dim"] % overlap.view.dim() in (0, grid.axis):
        return None
    lengths = [own.end_lengths for operand in operands if (own := Overlap.of(operand))]
    head, tail = map(max, zip(*lengths, strict=True))
    if head + tail > grid.length or not all(map(overlap.matches, operands)):
        return None

    def apply(piece_of: Callable[[Overlap], Tensor]) -> Tensor:
        def operand(given: Any) -> Any:
            if isinstance(given, list):
                return [operand(item) for item in given]
            own = Overlap.of(given)
            return piece_of(own) if own else given

        return call.func(*map(operand, call.args), **call.kwargs)

    ends = None
    if head or tail:  # before the stream, which the call may change in place
        ends = (
            apply(lambda own: own.part(0, head)),
            apply(lambda own: own.part(grid.length - tail, grid.length)),
        )
    stream = apply(Overlap.stream)
    in_place = call.func._schema.is_mutable
    return (replace(overlap, ends=ends) if in_place else grid.over(stream, ends)).tensor()
