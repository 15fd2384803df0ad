"""The Python API, for notebooks and programs. None of it needs GNU Radio."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .errors import RfclassError
from .models.file import ModelSource, load_model
from .options import Options
from .pipeline.events import Event
from .pipeline.offline import classify_recording
from .pipeline.pipeline import Pipeline, Stream
from .recordings import Recording, open_recording


def classify(
    signal: np.ndarray | str | Path | Recording,
    model: ModelSource = None,
    sample_rate: float | None = None,
    frequency: float | None = None,
    *,
    format: str | None = None,
    isolate: bool = False,
    deep: bool | None = None,
    ppm: float | None = None,
    engine: str = "auto",
    threads: int = 1,
    device: str = "cpu",
) -> list[Event]:
    """The transmissions in a file, or in an array of complex samples at `sample_rate`."""
    if isinstance(signal, str | os.PathLike):
        signal = open_recording(signal, rate=sample_rate, frequency=frequency, format=format)
    elif not isinstance(signal, Recording):
        if sample_rate is None:
            raise RfclassError("an array has no sample rate of its own; give sample_rate")
        signal = Recording.from_array(_complex(signal), sample_rate, frequency)
    events = classify_recording(
        load_model(model), signal, Options(engine, threads, device, isolate, deep, ppm)
    )
    return [event for event in events if event.type == "transmission"]


def stream(
    chunks: Iterable[np.ndarray],
    sample_rate: float,
    model: ModelSource = None,
    frequency: float | None = None,
    *,
    isolate: bool = False,
    deep: bool | None = None,
    ppm: float | None = None,
    engine: str = "auto",
    threads: int = 1,
    device: str = "cpu",
) -> Iterator[Event]:
    """Every event of a stream that comes in chunks of any size, as soon as it is known."""
    about, options = (
        Stream(sample_rate, frequency, "stream"),
        Options(engine, threads, device, isolate, deep, ppm),
    )
    pipeline = Pipeline(load_model(model), about, options)
    for chunk in chunks:
        yield from pipeline.push(_complex(chunk).ravel())
    yield from pipeline.finish()


def train(directory: str | Path, output: str | Path, **settings: Any) -> dict[str, Any]:
    """Train on a folder a label, save the model, and return what `train --json` prints.

    `settings` are the fields of `training.config.TrainConfig`.
    """
    from .training.config import TrainConfig
    from .training.train import train

    return train(Path(directory), Path(output), TrainConfig(**settings))


def _complex(samples: np.ndarray) -> np.ndarray:
    if not np.iscomplexobj(samples):
        raise RfclassError("the samples are real; join I and Q first, as in `i + 1j * q`")
    return np.asarray(samples)
