"""The Classifier block: the whole pipeline, on the fast path."""

from collections.abc import Sequence

import numpy as np

from ..models.file import ModelSource, load_model
from ..options import Options
from ..pipeline.pipeline import Pipeline
from ..pipeline.within import Within
from .labelling import LabellingBridge, stream_of
from .ports import Port
from .stream_reader import StreamReader


class Classifier(LabellingBridge):
    """Complex samples in; events on the port `events`; the same samples out, tagged.

    With `windows`, a second output gives the best class of every window, as int16.
    docs/blocks.md describes the arguments.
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
        windows: bool = False,
        within: str = "",
        isolate: bool = False,
        deep: bool | None = None,
        ppm: float | None = None,
        engine: str = "auto",
        threads: int = 1,
        device: str = "cpu",
        labels: Sequence[str] | None = None,
        window: int | None = None,
        stride: int | None = None,
    ) -> None:
        loaded = load_model(model, labels=labels, window=window, stride=stride)
        stream = stream_of(loaded, sample_rate, frequency, source)
        classes = [Port(np.int16)] if windows else []
        on_windows = classes[0].add if windows else None
        pipeline = Pipeline(
            loaded, stream, Options(engine, threads, device, isolate, deep, ppm), on_windows
        )
        reader = StreamReader(stream.sample_rate, frequency, live)
        super().__init__("rfclass_classifier", pipeline, reader, np.complex64, threshold, classes)
        self.within = Within(within) if within else None
