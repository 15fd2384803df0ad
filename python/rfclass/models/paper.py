"""The CVNN paper's networks: two layers of filters, batch norm and ReLU, then an average."""

import torch
from torch import Tensor, nn

from ..errors import RfclassError
from .layer import ComplexLayer, RealLayer
from .variants import FIRST_TAPS, MIN_WINDOW, PAPER_WINDOW, SECOND_TAPS, STRIDE, Variant

# First-layer widths that give the three networks about the same number of weights.
HIDDEN = {"cvnn": 64, "rvnn": 128, "rvnn-mixed": 121}


class Representation(nn.Module):
    """I and Q, or magnitude and phase in radians. An unused one is zeroed."""

    kept: Tensor

    def __init__(self, variant: Variant) -> None:
        super().__init__()
        self.polar = variant.polar
        self.register_buffer("kept", torch.tensor(variant.kept_inputs)[:, None], persistent=False)

    def forward(self, iq: Tensor) -> Tensor:
        if self.polar:
            i, q = iq.unbind(1)
            iq = torch.stack(((i * i + q * q).sqrt(), torch.atan2(q, i)), 1)
        return iq * self.kept


class PaperNetwork(nn.Module):
    """The CVNN, the RVNN or the mixing control, on one window or along a stream."""

    def __init__(self, variant: Variant, classes: int, window: int = PAPER_WINDOW) -> None:
        super().__init__()
        if window < MIN_WINDOW:
            raise RfclassError(f"a window of {window} is too short; use {MIN_WINDOW} or more")
        self.classes, self.window = classes, window
        self.stride, self.total_stride = STRIDE, STRIDE**2
        self.pooled = (window - MIN_WINDOW) // self.total_stride + 1  # positions in the average
        # The RVNN runs I and Q through the same filters, apart, until the average.
        self.input_channels = 1 if variant.architecture == "rvnn" else 2
        self.representation = Representation(variant)
        hidden = HIDDEN[variant.architecture]
        self.first: ComplexLayer | RealLayer
        self.second: ComplexLayer | RealLayer
        if variant.architecture == "cvnn":
            self.first = ComplexLayer(1, hidden, FIRST_TAPS, variant, 1)
            self.second = ComplexLayer(hidden, classes, SECOND_TAPS, variant, 2)
        else:
            self.first = RealLayer(self.input_channels, hidden, FIRST_TAPS)
            self.second = RealLayer(hidden, classes, SECOND_TAPS)

    def forward(self, windows: Tensor) -> Tensor:
        """[batch, 2, window] -> [batch, classes]"""
        return self.stream(windows, self.total_stride)[:, 0]

    def stream(self, iq: Tensor, step: int = 1) -> Tensor:
        """[batch, 2, samples] -> [batch, windows, classes], for a window every `step` samples.

        Each layer runs once over the stream, so overlapping windows share their work: a stride
        that the step has no use for becomes a dilation of all that follows.
        """
        batch, _, length = iq.shape
        first = self.stride if step % self.stride == 0 else 1
        second = self.stride if step % self.total_stride == 0 else 1
        signal = self.representation(iq).reshape(-1, self.input_channels, length)
        signal = self.second(self.first(signal, first, 1), second, self.stride // first)
        scores = signal.reshape(batch, -1, self.classes, signal.shape[-1]).mean(1)
        spacing = first * second
        reach = self.total_stride // spacing
        pooled = scores.unfold(2, (self.pooled - 1) * reach + 1, step // spacing)[..., ::reach]
        return pooled[:, :, : (length - self.window) // step + 1].mean(-1).transpose(1, 2)
