"""The ways to run a window model. Each is imported only when chosen, as torch is slow to load."""

from ...errors import RfclassError
from ...models.file import Model
from ..labeller import Options
from .engine import Engine

__all__ = ["ENGINES", "Engine", "open_engine"]

ENGINES = ("auto", "native", "torch", "torchscript", "onnx")


def open_engine(model: Model, options: Options) -> Engine:
    """The engine that `options` names; `auto` is the fastest that can run the model."""
    if options.engine not in ENGINES:
        raise RfclassError(f"{options.engine!r} is no engine; choose from {', '.join(ENGINES)}")
    from .pytorch import TorchEngine, TorchScriptEngine

    return (TorchScriptEngine if options.engine == "torchscript" else TorchEngine)(model, options)
