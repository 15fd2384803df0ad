"""The TorchScript Classifier block."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import RfclassError
from ..models.file import Model, ModelSource, load_model
from ..options import Options
from ..pipeline.pipeline import Pipeline
from .backlog import Change, Piece
from .labelling import LabellingBridge, stream_of
from .vector_reader import VectorReader


class TorchScriptClassifier(LabellingBridge):
    """Vectors of the model's window in; events on the port `events`; the vectors out, tagged.

    It puts the stream together again and runs the Classifier's pipeline, so the two give the same
    labels, and overlapping windows share their work. docs/blocks.md describes the arguments.
    """

    def __init__(
        self,
        model: ModelSource = None,
        sample_rate: float | None = None,
        *,
        frequency: float | None = None,
        threshold: float | None = None,
        live: bool | None = None,
        source: str = "",
        engine: str = "auto",
        threads: int = 1,
        device: str = "cpu",
        labels: Sequence[str] | None = None,
        window: int | None = None,
        stride: int | None = None,
    ) -> None:
        loaded = load_model(model, labels=labels, window=window)
        self._window = loaded.card.window
        self._stride = stride or self._window
        stream = stream_of(loaded, sample_rate, frequency, source)
        pipeline = Pipeline(self.fitted(loaded), stream, Options(engine, threads, device))
        reader = VectorReader(self._window, self._stride, live)
        vector = np.dtype((np.complex64, (self._window,)))
        super().__init__("rfclass_torchscript_classifier", pipeline, reader, vector, threshold)

    def fitted(self, model: Model) -> Model:
        if model.card.window != self._window:
            raise RfclassError(
                f"{model.card.name} takes windows of {model.card.window} and this block "
                f"{self._window}; restart the flowgraph to change the window"
            )
        return replace(model, card=replace(model.card, stride=self._stride))

    def samples_an_item(self) -> int:
        return self._stride

    def handle(self, piece: Piece) -> None:
        if isinstance(piece, Change) and "stride" in piece.fields:
            self._stride = piece.fields["stride"]
            piece = Change({"model": self.fitted(self.pipeline.model)})
        super().handle(piece)
