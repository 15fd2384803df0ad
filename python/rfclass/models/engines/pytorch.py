"""The engines that run on torch, on the processor or a GPU."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ...arrays import Floats, Samples, planes
from ...errors import RfclassError
from ...options import Options
from ..file import Model
from ..networks import load_network
from ..paper import PaperNetwork
from .engine import Engine, Layout, fitting_layout, last_line
from .memory import keep_freed_memory

SHARED_TILE_SAMPLES = 4096
SHARED_TILE_BYTES = 1 << 24  # caps what follows the shared layers, which grows with the tile
GPU_BATCH_FACTOR = 16
ROUNDING = 1e-4  # of the scores' scale

log = logging.getLogger(__name__)


class TorchScriptEngine(Engine):
    """The file's own TorchScript, window by window."""

    name = "torchscript"

    def __init__(self, model: Model, options: Options) -> None:
        super().__init__(model)
        self._threads, self._device = options.threads, usable_device(options.device)
        if self._device.type != "cpu":
            self.tile = self.batch = self.batch * GPU_BATCH_FACTOR
        keep_freed_memory()
        self._network = self._load(model)
        self._layout = fitting_layout(
            model, lambda windows, layout: self._run(partial(self._feed, layout), windows)
        )

    def score_windows(self, windows: Samples) -> Floats:
        return self._run(partial(self._feed, self._layout), windows)

    def _feed(self, layout: Layout, iq: Tensor) -> Tensor:
        return self._network(layout(iq).contiguous())

    def _load(self, model: Model) -> torch.nn.Module:
        return load_script(model, self._device)

    def _run(self, network: Callable[[Tensor], Tensor], samples: Samples) -> Floats:
        # By default cuDNN convolves with a 10-bit mantissa, which would change labels.
        full_precision = torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
        with torch_threads(self._threads), torch.no_grad(), full_precision:
            scores = network(torch.from_numpy(planes(samples)).to(self._device))
            return scores.float().cpu().numpy()


class TorchEngine(TorchScriptEngine):
    """Shares each convolution between overlapping windows, where the network allows it."""

    name = "torch"

    def __init__(self, model: Model, options: Options) -> None:
        super().__init__(model, options)
        self._stream: Callable[[Tensor], Tensor] | None = None
        if isinstance(network := self._network, PaperNetwork) and self.stride < self.window:
            self._stream = lambda iq: network.stream(iq[None], self.stride)[0]
            self.tile = max(self.batch, SHARED_TILE_SAMPLES // self.stride)
        elif not model.weights and self.stride < self.window:
            self._try_sharing()

    @property
    def shares(self) -> bool:
        return self._stream is not None

    def _load(self, model: Model) -> torch.nn.Module:
        return load_network(model).to(self._device) if model.weights else super()._load(model)

    def _score_tile(self, samples: Samples) -> Floats:
        if self._stream is None:
            return super()._score_tile(samples)
        return self._run(self._stream, samples)

    def _try_sharing(self) -> None:
        """Share in a network from elsewhere only if that gives its own scores on a trial batch."""
        from .sharing import Sharing

        sharing = Sharing()
        network = partial(self._feed, self._layout)
        stream = partial(sharing.run, network, window=self.window, step=self.stride)
        span = (self.batch - 1) * self.stride + self.window
        trial = np.random.default_rng(0).standard_normal(2 * span, np.float32).view(np.complex64)
        expected = self._score_tile(trial)
        try:
            error = np.abs(self._run(stream, trial) - expected).max()
        except RuntimeError as cause:
            log.debug("running window by window: %s", last_line(cause))
            return
        if sharing.shared_convolutions and error <= ROUNDING * np.abs(expected).max():
            self._stream = stream
            affordable = self.batch * SHARED_TILE_BYTES // sharing.largest_bytes
            self.tile = max(self.batch, min(SHARED_TILE_SAMPLES // self.stride, affordable))


def load_script(model: Model, device: torch.device) -> torch.nn.Module:
    """The model's TorchScript, frozen. Loading it can run code from the file."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # torch announces TorchScript's retirement
        if model.path is None:
            return torch.jit.freeze(torch.jit.script(load_network(model).to(device)))
        try:
            with model.path.open("rb") as stream:
                script = torch.jit.load(stream, map_location=device).eval()
        except RuntimeError as error:
            raise RfclassError(
                f"{model.path}: not TorchScript that this torch can load ({last_line(error)}); "
                "save it with torch.jit.save"
            ) from error
        # A module that was saved frozen has lost this attribute, and can't be frozen again.
        return torch.jit.freeze(script) if script._c.hasattr("training") else script


def usable_device(name: str) -> torch.device:
    try:
        probe = torch.zeros(1, device=name)
        probe.cpu()
    except (RuntimeError, AssertionError, ImportError) as error:  # torch raises any of them
        raise RfclassError(
            f"torch can't use the device {name!r} ({last_line(error)}); use --device cpu"
        ) from error
    return probe.device


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """The count is global to torch, so give the caller's back."""
    before = torch.get_num_threads()
    if count == before:
        yield
        return
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
