"""Run the pipeline over a recording."""

from collections.abc import Iterator

import numpy as np

from ..errors import blaming
from ..models.file import Model
from ..options import Options
from ..recordings import Recording
from .events import Event
from .labeller import WindowSink
from .pipeline import Pipeline, Stream


def classify_recording(
    model: Model,
    recording: Recording,
    options: Options | None = None,
    on_windows: WindowSink | None = None,
) -> Iterator[Event]:
    """Every event of the recording; the last is a status."""
    yield from _events(_pipeline(model, recording, options, on_windows), recording)


def events_and_votes(
    model: Model, recording: Recording, options: Options | None = None
) -> tuple[list[Event], np.ndarray | None]:
    """The events and, from a window model, how many windows with carrier each class got."""
    pipeline = _pipeline(model, recording, options)
    events = list(_events(pipeline, recording))
    return events, getattr(pipeline.labeller, "total_votes", None)


def _pipeline(
    model: Model,
    recording: Recording,
    options: Options | None,
    on_windows: WindowSink | None = None,
) -> Pipeline:
    stream = Stream(recording.sample_rate, recording.frequency, recording.name)
    with blaming(recording.name):
        return Pipeline(model, stream, options, on_windows)


def _events(pipeline: Pipeline, recording: Recording) -> Iterator[Event]:
    yield from (_of_snapshots if recording.snapshot_length else _of_segments)(pipeline, recording)
    yield from pipeline.finish()


def _of_snapshots(pipeline: Pipeline, recording: Recording) -> Iterator[Event]:
    for batch in recording.snapshot_batches():
        yield from pipeline.push_snapshots(batch)


def _of_segments(pipeline: Pipeline, recording: Recording) -> Iterator[Event]:
    for segment in recording.segments():
        part = segment.recording
        yield from pipeline.flush()
        if segment.lost_before:
            yield from pipeline.gap(segment.lost_before, "recording")
        start_time = part.start_time.timestamp() if part.start_time else None
        yield from pipeline.change(frequency=part.frequency, start_time=start_time)
        for chunk in part.chunks():
            yield from pipeline.push(chunk)
