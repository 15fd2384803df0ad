"""Run the pipeline over a recording."""

from collections.abc import Callable, Iterator

import numpy as np

from ..arrays import Classes
from ..errors import RfclassError
from ..models.file import Model
from ..recordings import Recording
from .events import Event
from .labeller import Options
from .pipeline import Pipeline, Stream


def classify_recording(
    model: Model,
    recording: Recording,
    options: Options | None = None,
    on_windows: Callable[[Classes], None] | None = None,
) -> Iterator[Event]:
    """Every event of the recording; the last is a status."""
    return _events(_pipeline(model, recording, options, on_windows), recording)


def window_votes(model: Model, recording: Recording, options: Options | None = None) -> np.ndarray:
    """How many windows with carrier a window model gave to each class."""
    from .windows import WindowLabeller

    pipeline = _pipeline(model, recording, options)
    for _ in _events(pipeline, recording):
        pass
    assert isinstance(pipeline.labeller, WindowLabeller)
    return pipeline.labeller.total_votes


def _pipeline(
    model: Model,
    recording: Recording,
    options: Options | None,
    on_windows: Callable[[Classes], None] | None = None,
) -> Pipeline:
    stream = Stream(recording.sample_rate, recording.frequency, recording.name)
    try:
        return Pipeline(model, stream, options, on_windows)
    except RfclassError as error:
        raise RfclassError(f"{recording.name}: {error}") from error


def _events(pipeline: Pipeline, recording: Recording) -> Iterator[Event]:
    for segment in recording.segments():
        part = segment.recording
        yield from pipeline.flush()
        if segment.lost_before:
            pipeline.jump_to(segment.start - segment.lost_before)
            yield from pipeline.gap(segment.lost_before, "recording")
        pipeline.jump_to(segment.start)
        known_time = {"start_time": part.start_time.timestamp()} if part.start_time else {}
        yield from pipeline.change(frequency=part.frequency, **known_time)
        for chunk in part.chunks():
            yield from pipeline.push(chunk)
    yield from pipeline.finish()
