"""Complex convolution and batch norm on real tensors.

A complex signal is float32 [batch, 2 * channels, time]: every real part, then every imaginary one.
"""

import math

import torch
from torch import Tensor, nn

from .variants import BOTH, Kept

FFT_FROM_FILTER_LENGTHS = 6  # on a shorter signal, direct convolution is as fast


class ComplexFilters(nn.Module):
    """A bank of complex FIR filters W = A + iB, with no bias."""

    kept: Tensor

    def __init__(self, inputs: int, outputs: int, length: int, kept: Kept = BOTH) -> None:
        super().__init__()
        self.register_buffer("kept", torch.tensor(kept).view(2, 1, 1, 1), persistent=False)
        self.fft_from = FFT_FROM_FILTER_LENGTHS * length
        bound = 1 / math.sqrt(2 * inputs * length)
        initial = torch.empty(2, outputs, inputs, length).uniform_(-bound, bound)
        self.weight = nn.Parameter(initial * self.kept)

    def taps(self) -> Tensor:
        """Complex [outputs, inputs, length], applied as conv1d does: not reversed."""
        real, imaginary = (self.weight * self.kept).unbind()
        return torch.complex(real, imaginary)

    def real_weight(self) -> Tensor:
        """The same filters as one real convolution, [[A, -B], [B, A]]."""
        real, imaginary = (self.weight * self.kept).unbind()
        return torch.cat((torch.cat((real, -imaginary), 1), torch.cat((imaginary, real), 1)))

    def forward(self, signal: Tensor, stride: int = 1, dilation: int = 1) -> Tensor:
        if dilation == 1 and stride > 1 and signal.shape[-1] >= self.fft_from:
            real, imaginary = signal.chunk(2, 1)
            filtered = _strided_by_fft(torch.complex(real, imaginary), self.taps(), stride)
            return torch.cat((filtered.real, filtered.imag), 1)
        return torch.conv1d(signal, self.real_weight(), None, stride, 0, dilation)


class ComplexBatchNorm(nn.Module):
    """Whiten each channel as a point in the plane, then apply a learned 2x2 map and offset.

    A part that is not kept is zero going in, so that whitening can't carry it over to the other
    part, and zero coming out.
    """

    kept: Tensor
    running_mean: Tensor
    running_covariance: Tensor

    def __init__(self, channels: int, kept: Kept = BOTH) -> None:
        super().__init__()
        self.eps = 1e-5
        self.momentum = 0.1
        identity = torch.eye(2).repeat(channels, 1, 1)
        self.weight = nn.Parameter(identity / math.sqrt(2))
        self.bias = nn.Parameter(torch.zeros(channels, 2))
        self.register_buffer("kept", torch.tensor(kept), persistent=False)
        self.register_buffer("running_mean", torch.zeros(channels, 2))
        self.register_buffer("running_covariance", identity)

    def settled(self) -> tuple[Tensor, Tensor]:
        """The eval-mode form: matrix [channels, 2, 2] @ (re, im) + offset [channels, 2]."""
        return self._affine(self.running_mean, self.running_covariance)

    def forward(self, signal: Tensor) -> Tensor:
        parts = signal.unflatten(1, (2, -1))
        matrix, offset = self._adapt_to(parts) if self.training else self.settled()
        from_real, from_imaginary = matrix.permute(2, 1, 0).unsqueeze(-1).unbind()
        mapped = torch.addcmul(offset.t().unsqueeze(-1), from_real, parts[:, :1])
        return torch.addcmul(mapped, from_imaginary, parts[:, 1:]).flatten(1, 2)

    def _adapt_to(self, parts: Tensor) -> tuple[Tensor, Tensor]:
        points = parts.permute(2, 1, 0, 3).flatten(2)
        mean = points.mean(-1)
        centred = points - mean.unsqueeze(-1)
        return self.adapt(mean, centred @ centred.transpose(1, 2) / points.shape[-1])

    def adapt(self, mean: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
        """The map for a batch with these statistics, which also join the running ones."""
        self.running_mean.lerp_(mean.detach(), self.momentum)
        self.running_covariance.lerp_(covariance.detach(), self.momentum)
        return self._affine(mean, covariance)

    def _affine(self, mean: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
        kept = torch.outer(self.kept, self.kept)
        matrix = (self.weight @ _inverse_root(covariance * kept, self.eps)) * kept
        return matrix, (self.bias - (matrix @ mean.unsqueeze(-1)).squeeze(-1)) * self.kept


def _strided_by_fft(signal: Tensor, taps: Tensor, stride: int) -> Tensor:
    """Complex conv1d. Each phase of the stride becomes a channel, and each bin a matrix product."""
    count = (signal.shape[-1] - taps.shape[-1]) // stride + 1
    reach = (taps.shape[-1] + stride - 1) // stride
    bins = count + reach - 1
    spectra = torch.fft.fft(_by_phase(signal, bins, stride), dim=0).contiguous()
    # So few taps are transformed faster by a product than by a padded FFT.
    transform = torch.fft.ifft(torch.eye(bins, reach, device=signal.device), dim=0, norm="forward")
    responses = transform @ _by_phase(taps, reach, stride).transpose(1, 2).flatten(1)
    products = spectra @ responses.view(bins, -1, len(taps))
    return torch.fft.ifft(products, dim=0)[:count].permute(1, 2, 0)


def _by_phase(values: Tensor, steps: int, stride: int) -> Tensor:
    """[rows, channels, time] -> [steps, rows, channels * stride], cut or padded to fit."""
    fitted = nn.functional.pad(values, (0, steps * stride - values.shape[-1]))
    return fitted.unflatten(2, (steps, stride)).permute(2, 0, 1, 3).flatten(2)


def _inverse_root(covariance: Tensor, eps: float) -> Tensor:
    """(V + eps I)^(-1/2) of each 2x2 matrix, in closed form."""
    rr, ri, _, ii = covariance.flatten(1).unbind(1)
    # Rounding can make the determinant of a signal on one line negative.
    root_det = ((rr * ii - ri * ri).clamp(min=0) + eps * (rr + ii + eps)).sqrt()
    scale = root_det * (rr + ii + 2 * (eps + root_det)).sqrt()
    adjugate = torch.stack((ii + eps + root_det, -ri, -ri, rr + eps + root_det), 1)
    return (adjugate / scale.unsqueeze(1)).view(-1, 2, 2)
