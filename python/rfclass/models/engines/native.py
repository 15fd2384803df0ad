"""The C++ engine. It runs our own networks, and needs no torch."""

import os
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Classes, Floats, Samples
from ...dsp.kernels import native
from ...errors import RfclassError
from ...options import Options
from ..file import COMPILED_VERSION, Model, Tensors
from ..variants import EWINE, WINDOW_ARCHITECTURES
from .engine import Engine

SIMD_VARIABLE = "RFCLASS_SIMD"
MAX_WINDOW = 4096  # working memory grows with the window in every lane


def instruction_sets() -> list[str]:
    """Those that this processor can run, widest first."""
    return list(native.instruction_sets())


def instruction_set() -> str:
    """The one in use: the widest, unless RFCLASS_SIMD names another."""
    usable = instruction_sets()
    chosen = os.environ.get(SIMD_VARIABLE) or usable[0]
    if chosen not in usable:
        raise RfclassError(
            f"{SIMD_VARIABLE}={chosen} can't run here; unset it or choose from {', '.join(usable)}"
        )
    return chosen


def runs_natively(model: Model) -> bool:
    return model.card.architecture in WINDOW_ARCHITECTURES and model.card.window <= MAX_WINDOW


class NativeEngine(Engine):
    name = "native"

    def __init__(self, model: Model, options: Options) -> None:
        super().__init__(model)
        self._threads, self.instruction_set = options.threads, instruction_set()
        build = _snapshot_network if model.card.architecture == EWINE else _filter_network
        try:
            self._network = build(model)
            self._stream = self._kernel(self.stride)
            if self._stream.classes != self.classes:
                raise ValueError(f"{self._stream.classes} classes for {self.classes} labels")
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise RfclassError(
                f"{model.path or model.card.name}: its weights don't fit its card ({error}); "
                "train it again"
            ) from error
        self.method: str = self._stream.method
        self.tile = self._stream.tile

    def classify(self, samples: Samples) -> Classes:
        return self._stream.classify(samples)

    def scores(self, samples: Samples) -> Floats:
        return self._stream.scores(samples)

    def classify_windows(self, windows: Samples) -> Classes:
        return self._loose.classify(windows)

    def score_windows(self, windows: Samples) -> Floats:
        return self._loose.scores(windows)

    @cached_property
    def _loose(self) -> Any:
        """Loose windows, end to end, are a stream whose stride is the window."""
        return self._stream if self.stride == self.window else self._kernel(self.window)

    def _kernel(self, stride: int) -> Any:
        return native.Engine(self._network, stride, self._threads, self.instruction_set)


def _filter_network(model: Model) -> Any:
    folded = _folded(model)
    first, second = (
        native.ComplexLayer(
            (folded[f"{name}.taps"] @ np.array([1, 1j], np.complex64)).transpose(0, 2, 1),
            folded[f"{name}.affine"],
        )
        for name in ("first", "second")
    )
    inputs = np.pad(folded["inputs"], ((0, 0), (0, 0), (0, 1)))  # no offset
    polar, stride, pooled = (folded[name].item() for name in ("polar", "stride", "pooled"))
    return native.FilterNetwork(model.card.window, polar, inputs, first, second, stride, pooled)


def _folded(model: Model) -> Tensors:
    """The file's folded form, or a fresh one if it has none that this release knows."""
    if model.compiled.get("version") == COMPILED_VERSION:
        return model.compiled
    from ..compiled import compile_network
    from ..networks import load_network

    return compile_network(load_network(model))


def _snapshot_network(model: Model) -> Any:
    """The eWINE CNN has nothing to fold, so it runs from its own weights."""
    numbers = sorted({int(name.split(".")[1]) for name in model.weights})
    layers, channels = [], 2
    for number in numbers:
        weight, bias = (model.weights[f"layers.{number}.{part}"] for part in ("weight", "bias"))
        # After a flatten, a dense layer is a convolution as long as its input.
        taps = weight.reshape(len(weight), channels, -1)
        layers.append(native.RealLayer(taps.transpose(0, 2, 1), bias))
        channels = len(weight)
    return native.SnapshotNetwork(model.card.window, layers)
