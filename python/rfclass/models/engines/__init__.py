"""The ways to run a window model. Each is imported only when chosen, as torch is slow to load."""

from ...errors import RfclassError
from ...options import Options
from ..file import Model
from .engine import Engine
from .native import NativeEngine, runs_natively

__all__ = ["ENGINES", "Engine", "open_engine"]

ENGINES = ("auto", "native", "torch", "torchscript", "onnx")
TORCH_ENGINES = ("torch", "torchscript")


def open_engine(model: Model, options: Options) -> Engine:
    """The engine that `options` names; `auto` is the fastest that can run the model."""
    name = _choose(model, options)
    if name == "native":
        return NativeEngine(model, options)
    if name == "onnx":
        from .onnx import OnnxEngine

        return OnnxEngine(model, options)
    from .pytorch import TorchEngine, TorchScriptEngine

    return (TorchEngine if name == "torch" else TorchScriptEngine)(model, options)


def _choose(model: Model, options: Options) -> str:
    if options.engine not in ENGINES:
        raise RfclassError(f"{options.engine!r} is no engine; choose from {', '.join(ENGINES)}")
    if options.threads < 1:
        raise RfclassError(f"{options.threads} threads can't run a model; give 1 or more")
    source, able = model.path or model.card.name, _able_engines(model)
    if options.engine not in ("auto", *able):
        raise RfclassError(
            f"{source}: the {options.engine} engine can't run this model; "
            f"choose from auto, {', '.join(able)}"
        )
    chosen = able if options.engine == "auto" else [options.engine]
    for name in chosen:
        if options.device == "cpu" or name in TORCH_ENGINES:
            return name
    raise RfclassError(
        f"{source}: the {chosen[0]} engine doesn't run on {options.device!r}; use --device cpu"
    )


def _able_engines(model: Model) -> list[str]:
    """Fastest first."""
    if model.card.architecture == "onnx":
        return ["onnx"]
    return ["native"] * runs_natively(model) + [*TORCH_ENGINES, "onnx"]
