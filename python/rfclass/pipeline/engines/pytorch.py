"""The engines that run on torch, on the processor or a GPU."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from ...arrays import Floats, Samples
from ...errors import RfclassError
from ...models.file import Model
from ...models.networks import load_network
from ..labeller import Options
from .engine import Engine, check_fit, last_line, planes

SHARED_TILE_SAMPLES = 4096
GPU_BATCH_FACTOR = 16

Stream = Callable[[Tensor, int], Tensor]  # [batch, 2, samples], step -> [batch, windows, classes]


class TorchScriptEngine(Engine):
    """The file's own TorchScript, window by window."""

    name = "torchscript"

    def __init__(self, model: Model, options: Options) -> None:
        super().__init__(model)
        self._threads, self._device = options.threads, _usable_device(options.device)
        if self._device.type != "cpu":
            self.tile = self.batch = self.batch * GPU_BATCH_FACTOR
        self._network = self._load(model)
        check_fit(model, self.score_windows)

    def score_windows(self, windows: Samples) -> Floats:
        return self._run(self._network, windows)

    def _load(self, model: Model) -> torch.nn.Module:
        return load_script(model, self._device)

    def _run(self, network: Callable[[Tensor], Tensor], samples: Samples) -> Floats:
        with _threads(self._threads), torch.no_grad(), _full_precision():
            scores = network(torch.from_numpy(planes(samples)).to(self._device))
            return scores.float().cpu().numpy()


class TorchEngine(TorchScriptEngine):
    """Shares each convolution between overlapping windows, where the network allows it."""

    name = "torch"

    def __init__(self, model: Model, options: Options) -> None:
        super().__init__(model, options)
        self._stream: Stream | None = None
        if self.stride < self.window:
            self._stream = getattr(self._network, "stream", None) if model.weights else None
        if self._stream:
            self.tile = max(self.batch, SHARED_TILE_SAMPLES // self.stride)

    def _load(self, model: Model) -> torch.nn.Module:
        return load_network(model).to(self._device) if model.weights else super()._load(model)

    def _score_tile(self, samples: Samples) -> Floats:
        if (stream := self._stream) is None:
            return super()._score_tile(samples)
        return self._run(lambda iq: stream(iq[None], self.stride)[0], samples)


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


def _usable_device(name: str) -> torch.device:
    try:
        return torch.empty(0, device=name).cpu().new_empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:  # torch raises any of them
        raise RfclassError(
            f"torch can't use the device {name!r} ({last_line(error)}); use --device cpu"
        ) from error


@contextmanager
def _threads(count: int) -> Iterator[None]:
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


@contextmanager
def _full_precision() -> Iterator[None]:
    """cuDNN convolves with a 10-bit mantissa by default, which would change labels."""
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield
