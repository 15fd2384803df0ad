"""The Classifier block: the whole pipeline, on the fast path."""

from collections.abc import Sequence

import numpy as np

from ..errors import RfclassError
from ..models.file import ModelSource, load_model
from ..options import Options
from ..pipeline.pipeline import Pipeline
from ..pipeline.tuner import MAX_RATE
from ..pipeline.within import Within
from .labelling import LabellingBridge, stream_of
from .ports import Port
from .stream_reader import StreamReader


class Classifier(LabellingBridge):
    """Complex samples in; the same samples out, tagged; messages on `events` and `bursts`.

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
        serial: str | None = None,
        keep_signals: bool = False,
        tags: str = "event",
        burst_rate: float | None = None,
        engine: str = "auto",
        threads: int = 1,
        device: str = "cpu",
        labels: Sequence[str] | None = None,
        window: int | None = None,
        stride: int | None = None,
    ) -> None:
        if burst_rate and not 0 < burst_rate <= MAX_RATE:
            raise RfclassError(f"bursts can't have {burst_rate:g} S/s; give a sample rate, or 0")
        loaded = load_model(model, labels=labels, window=window, stride=stride)
        stream = stream_of(loaded, sample_rate, frequency, source)
        classes = [Port(np.int16)] if windows else []
        on_windows = classes[0].add if windows else None
        options = Options(engine, threads, device, isolate, deep, ppm, serial or None, keep_signals)
        pipeline = Pipeline(loaded, stream, options, on_windows)
        reader = StreamReader(stream.sample_rate, frequency, live)
        super().__init__(
            "rfclass_classifier", pipeline, reader, np.complex64, threshold, classes, tags
        )
        self.burst_rate = burst_rate
        self.within = Within(within) if within else None
