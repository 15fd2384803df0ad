"""Run the pipeline over a recording."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ..arrays import Samples
from ..errors import blaming
from ..models.file import Model
from ..options import Options
from ..recordings import Recording
from .events import Event
from .labeller import WindowSink
from .pipeline import Pipeline, Stream

SampleSink = Callable[[int, Samples, Stream], object]  # gets each chunk, with its position


def classify_recording(
    model: Model,
    recording: Recording,
    options: Options | None = None,
    on_windows: WindowSink | None = None,
    on_samples: SampleSink | None = None,
) -> Iterator[Event]:
    """Every event of the recording; the last is a status."""
    yield from _events(_pipeline(model, recording, options, on_windows), recording, on_samples)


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
    options = replace(options or Options(), serial=recording.serial)
    with blaming(recording.name):
        return Pipeline(model, stream, options, on_windows)


def _events(
    pipeline: Pipeline, recording: Recording, on_samples: SampleSink | None = None
) -> Iterator[Event]:
    if recording.snapshot_length:
        yield from _of_snapshots(pipeline, recording)
    else:
        yield from _of_segments(pipeline, recording, on_samples)
    yield from pipeline.finish()


def _of_snapshots(pipeline: Pipeline, recording: Recording) -> Iterator[Event]:
    for batch in recording.snapshot_batches():
        yield from pipeline.push_snapshots(batch)


def _of_segments(
    pipeline: Pipeline, recording: Recording, on_samples: SampleSink | None
) -> Iterator[Event]:
    for segment in recording.segments():
        part = segment.recording
        yield from pipeline.flush()
        if segment.lost_before:
            yield from pipeline.gap(segment.lost_before, "recording")
        start_time = part.start_time.timestamp() if part.start_time else None
        yield from pipeline.change(frequency=part.frequency, start_time=start_time)
        for chunk in part.chunks():
            if on_samples:
                on_samples(pipeline.position, chunk, pipeline.stream)
            second = pipeline.position // recording.sample_rate
            yield from pipeline.push(chunk)
            if (
                recording.sample_count is None
                and pipeline.position // recording.sample_rate > second
            ):
                yield pipeline.status()  # a pipe may be stopped before its last status
