"""One layer of the paper's networks: filters, batch norm and ReLU, real or complex.

A channel has one part if it is real and two if it is complex.
"""

import torch
from torch import Tensor, nn

from .complex_layers import ComplexBatchNorm, ComplexFilters
from .variants import Variant

MAX_PATCH = 128  # inputs x taps, up to which a batch's statistics are cheaper before the filters


class RealFilters(nn.Conv1d):
    def __init__(self, inputs: int, outputs: int, length: int) -> None:
        super().__init__(inputs, outputs, length, bias=False)

    def taps(self) -> Tensor:
        return self.weight

    def real_weight(self) -> Tensor:
        return self.weight

    def forward(self, signal: Tensor, stride: int = 1, dilation: int = 1) -> Tensor:
        return torch.conv1d(signal, self.weight, None, stride, 0, dilation)


class RealBatchNorm(nn.BatchNorm1d):
    """Torch's batch norm, with ComplexBatchNorm's two ways to get it as an affine map."""

    running_mean: Tensor
    running_var: Tensor
    momentum: float

    def settled(self) -> tuple[Tensor, Tensor]:
        return self._affine(self.running_mean, self.running_var)

    def adapt(self, mean: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
        mean, variance = mean.flatten(), covariance.flatten().clamp(min=0)
        self.running_mean.lerp_(mean.detach(), self.momentum)
        self.running_var.lerp_(variance.detach(), self.momentum)
        return self._affine(mean, variance)

    def _affine(self, mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor]:
        scale = self.weight * (variance + self.eps).rsqrt()
        return scale[:, None, None], (self.bias - scale * mean)[:, None]


class Layer(nn.Module):
    """Batch norm is folded into the filters where it can be, which saves passes over the signal."""

    def __init__(
        self, filters: RealFilters | ComplexFilters, norm: RealBatchNorm | ComplexBatchNorm
    ) -> None:
        super().__init__()
        self.filters, self.norm = filters, norm
        self.parts = 2 if isinstance(filters, ComplexFilters) else 1
        self.folds_in_training = filters.real_weight()[0].numel() <= MAX_PATCH

    def taps(self) -> Tensor:
        """[outputs, inputs, length], real or complex."""
        return self.filters.taps()

    def affine(self) -> tuple[Tensor, Tensor]:
        """Eval-mode batch norm: matrix [outputs, parts, parts] and offset [outputs, parts]."""
        return self.norm.settled()

    def forward(self, signal: Tensor, stride: int, dilation: int) -> Tensor:
        if self.training and (dilation > 1 or not self.folds_in_training):
            return self.norm(self.filters(signal, stride, dilation)).relu_()
        weight = self.filters.real_weight()
        rows = weight.flatten(1).unflatten(0, (self.parts, -1)).transpose(0, 1)
        if self.training:
            matrix, offset = self._adapt(rows, signal.unfold(2, weight.shape[2], stride))
        else:
            matrix, offset = self.norm.settled()
        folded = (matrix @ rows).transpose(0, 1).reshape(weight.shape)
        return torch.conv1d(signal, folded, offset.t().flatten(), stride, 0, dilation).relu_()

    def _adapt(self, rows: Tensor, patches: Tensor) -> tuple[Tensor, Tensor]:
        """Filters are linear, so their outputs' mean and covariance follow from their inputs'."""
        points = patches.transpose(1, 2).flatten(2).flatten(0, 1)
        mean = points.mean(0)
        centred = points - mean
        covariance = centred.t() @ centred / len(points)
        return self.norm.adapt(rows @ mean, rows @ covariance @ rows.transpose(1, 2))


class RealLayer(Layer):
    def __init__(self, inputs: int, outputs: int, length: int) -> None:
        super().__init__(RealFilters(inputs, outputs, length), RealBatchNorm(outputs))


class ComplexLayer(Layer):
    """Its ReLU acts on each part. `number` is its place, 1 or 2, by which ablations name it."""

    def __init__(self, inputs: int, outputs: int, length: int, variant: Variant, number: int):
        filters = ComplexFilters(inputs, outputs, length, variant.kept(number, "C"))
        super().__init__(filters, ComplexBatchNorm(outputs, variant.kept(number, "O")))
