"""Fold a trained network: into arrays for the native engine, or plain layers for other runtimes."""

import torch
from torch import Tensor, nn

from .file import COMPILED_VERSION, Tensors
from .layer import Layer
from .paper import PaperNetwork


@torch.no_grad()
def compile_network(network: nn.Module) -> Tensors:
    """The folded form of `network` in eval mode; empty if the native engine can't run it."""
    if not isinstance(network, PaperNetwork):
        return {}
    folded = {"version": torch.tensor(COMPILED_VERSION), **_fold_paper_network(network)}
    return {name: value.cpu().numpy().copy() for name, value in folded.items()}


def _fold_paper_network(network: PaperNetwork) -> dict[str, Tensor]:
    """All three networks as two layers of complex filters, each with a 2x2 map and a ReLU.

    A layer is `taps` [outputs, inputs, length, 2] and `affine` [outputs, 2, 3]: matrix, offset.
    The score is the sum of both parts over the pooled positions; the mean's factor is folded in.
    """
    inputs = torch.diag(network.representation.kept[:, 0])[None]
    parts = 2
    if network.first.parts == 2 or network.input_channels == 1:
        first, second = _as_complex(network.first), _as_complex(network.second)
    else:
        # I and Q go in as two real signals, and each pair of hidden channels is one complex one.
        inputs = inputs * torch.eye(2, device=inputs.device)[:, :, None]
        inputs[1] = inputs[1].flip(0)
        first, second, parts = _paired_outputs(network.first), _paired_inputs(network.second), 1
    return {
        "polar": torch.tensor(int(network.representation.polar)),
        "stride": torch.tensor(network.stride),
        "pooled": torch.tensor(network.pooled),
        "inputs": inputs,
        "first.taps": torch.view_as_real(first[0]),
        "first.affine": first[1],
        "second.taps": torch.view_as_real(second[0]),
        "second.affine": second[1] / (parts * network.pooled),
    }


def _as_complex(layer: Layer) -> tuple[Tensor, Tensor]:
    """Real filters on I and Q apart are complex filters that have no imaginary part."""
    matrix, offset = layer.affine()
    if layer.parts == 1:
        matrix, offset = matrix * torch.eye(2, device=matrix.device), offset.expand(-1, 2)
    return layer.taps().to(torch.complex64), torch.cat((matrix, offset[..., None]), 2)


def _paired_outputs(layer: Layer) -> tuple[Tensor, Tensor]:
    """Output channels 2c and 2c + 1 become the parts of channel c."""
    scale, offset = layer.affine()
    matrix = torch.diag_embed(_pairs(scale[:, 0, 0], 0))
    affine = torch.cat((matrix, _pairs(offset[:, 0], 0)[..., None]), 2)
    return torch.view_as_complex(_pairs(layer.taps(), 0)), affine


def _paired_inputs(layer: Layer) -> tuple[Tensor, Tensor]:
    """a u + b v is the real part of (a - ib)(u + iv); the imaginary part is dropped."""
    affine = _as_complex(layer)[1]
    affine[:, 1] = 0
    return torch.view_as_complex(_pairs(layer.taps(), 1)).conj().resolve_conj(), affine


def _pairs(values: Tensor, axis: int) -> Tensor:
    """Move neighbours along `axis` into a last axis of two; an odd one out is paired with zero."""
    last = values.movedim(axis, -1)
    paired = nn.functional.pad(last, (0, last.shape[-1] % 2)).unflatten(-1, (-1, 2))
    return paired.movedim(-2, axis).contiguous()


def plain_network(network: nn.Module) -> nn.Module:
    """The same function with nothing left to fold, for running window by window."""
    return (PlainPaperNetwork(network) if isinstance(network, PaperNetwork) else network).eval()


class PlainPaperNetwork(nn.Module):
    """Two real convolutions that hold the batch norms and the ablations."""

    def __init__(self, network: PaperNetwork) -> None:
        super().__init__()
        as_given = not network.representation.polar and bool(network.representation.kept.all())
        self.representation: nn.Module = nn.Identity() if as_given else network.representation
        self.first = _real_convolution(network.first, network.stride)
        self.second = _real_convolution(network.second, network.stride)
        self.channels, self.classes = network.input_channels, network.classes

    def forward(self, windows: Tensor) -> Tensor:
        signal = self.representation(windows).reshape(-1, self.channels, 1, windows.shape[2])
        pooled = self.second(self.first(signal).relu_()).relu_().mean((2, 3))
        return pooled.reshape(windows.shape[0], -1, self.classes).mean(1)


@torch.no_grad()
def _real_convolution(layer: Layer, stride: int) -> nn.Conv2d:
    """Two-dimensional, with one row, as runtimes keep their fastest layouts for those."""
    matrix, offset = layer.affine()
    by_part = layer.filters.real_weight().unflatten(0, (layer.parts, -1))
    weight = torch.einsum("cpq,qcit->pcit", matrix, by_part).flatten(0, 1)
    outputs, inputs, length = weight.shape
    convolution = nn.Conv2d(inputs, outputs, (1, length), (1, stride))
    convolution.weight = nn.Parameter(weight[:, :, None])
    convolution.bias = nn.Parameter(offset.t().flatten())
    return convolution.requires_grad_(False)
