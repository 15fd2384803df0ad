"""ONNX Runtime, window by window. It is an optional dependency."""

import numpy as np

from ...arrays import Floats, Samples, planes
from ...errors import RfclassError
from ...options import Options
from ..file import Model
from ..onnx_file import onnx_extra
from .engine import Engine, Layout, fitting_layout, last_line

FATAL_ONLY = 4  # the runtime would print each error that it also raises


class OnnxEngine(Engine):
    name = "onnx"

    def __init__(self, model: Model, options: Options) -> None:
        super().__init__(model)
        runtime = onnx_extra("onnxruntime")
        settings = runtime.SessionOptions()
        settings.intra_op_num_threads = options.threads
        settings.log_severity_level = FATAL_ONLY
        # Idle threads would otherwise spin on cores that GNU Radio needs.
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
        graph = _graph(model)
        try:
            self._session = runtime.InferenceSession(graph, settings, ["CPUExecutionProvider"])
            self._input = self._session.get_inputs()[0]
        except Exception as error:  # the runtime's errors share no other base
            raise RfclassError(
                f"{model.path}: damaged, or not an ONNX model ({last_line(error)}); export it again"
            ) from error
        self._layout = fitting_layout(model, self._score)

    def score_windows(self, windows: Samples) -> Floats:
        return self._score(windows, self._layout)

    def _score(self, windows: Samples, layout: Layout) -> Floats:
        iq = np.ascontiguousarray(layout(planes(windows)))
        declared = self._input.shape[0] if self._input.shape else None
        size = declared if isinstance(declared, int) else len(iq)
        if size == len(iq):
            return self._run(iq)
        # Exporters fix the batch size unless they are told otherwise.
        padded = np.pad(iq, [(0, -len(iq) % size)] + [(0, 0)] * (iq.ndim - 1))
        batches = padded.reshape(-1, size, *iq.shape[1:])
        return np.concatenate([self._run(batch) for batch in batches])[: len(iq)]

    def _run(self, iq: Floats) -> Floats:
        return self._session.run(None, {self._input.name: iq})[0].astype(np.float32, copy=False)


def _graph(model: Model) -> str | bytes:
    if model.card.architecture == "onnx":
        return str(model.path)
    from .export import to_onnx

    return to_onnx(model)
