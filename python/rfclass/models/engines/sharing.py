"""Share convolutions between overlapping windows, in a network whose code we don't have.

The network gets its batch as an overlapping view of the stream, and each operation that it calls
is intercepted. Convolution, pooling and pointwise operations on such a view run once over the
stream behind it, and give another such view. Any other operation just sees an ordinary tensor
with the right values, so from there on the network runs window by window.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from .overlap import Grid, Overlap, settle
from .shared_layers import CONVOLUTIONS, Call, shared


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
            windows = Grid(2, count, window, step, 1).over(iq.clone()[None]).tensor()
            with self:
                return network(windows)

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        call = Call(func, args, kwargs or {})
        overlap = Overlap.of(call.tensors[0]) if call.tensors else None
        result = shared(call, overlap) if overlap else None
        if result is None:
            result = _window_by_window(call)
        else:
            self.shared_convolutions += call.name in CONVOLUTIONS
        if isinstance(result, Tensor):
            own = [result, *(vars(result).get("ends") or ())]
            size = sum(tensor.untyped_storage().nbytes() for tensor in own)
            self.largest_bytes = max(self.largest_bytes, size)
        return result


def _window_by_window(call: Call) -> Any:
    for tensor in call.tensors:
        settle(tensor)
    if call.func is torch.ops.aten.view.default:  # the network counts on a dense tensor here
        return call.args[0].reshape(call.args[1])
    if call.func._schema.is_mutable and Overlap.of(call.args[0]):
        raise RuntimeError(f"{call.name} would write to memory that windows share")
    return call.func(*call.args, **call.kwargs)
