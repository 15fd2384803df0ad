"""The work behind `rfclass classify`."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..arrays import Samples
from ..errors import RfclassError
from ..models.file import Model
from ..options import Options
from ..outputs import text as event_text
from ..outputs.npy import growing_npy
from ..outputs.sigmf import Saver
from ..outputs.totals import Summary
from ..pipeline.batch import Outcome, classify_each
from ..pipeline.events import Event
from ..pipeline.offline import classify_recording
from ..pipeline.pipeline import Stream
from ..recordings import Annotation, Recording, add_annotations, check_annotatable, open_recording
from ..text import printable
from .outputs import ChosenOutputs

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FileOutputs:
    json: bool
    annotate: bool
    plot: Path | None
    plot_span: tuple[float, float] | None
    windows: Path | None
    chosen: ChosenOutputs


def classify_files(
    files: list[str],
    known: dict[str, Any],
    model: Model,
    options: Options,
    outputs: FileOutputs,
    scheduler: str | None,
) -> bool:
    """A file that is refused gets its line, and the others go on. True if none was."""
    recordings, done, summary = [], 0, Summary()
    for file in files:
        try:
            recording = open_recording(file, **known)
            if outputs.annotate:
                check_annotatable(recording)
            if outputs.chosen.saver and recording.snapshot_length:
                raise RfclassError(f"{file}: snapshots have no band to save; add --save-isolated")
            recordings.append(recording)
        except (RfclassError, OSError) as error:
            log.error("rfclass: %s", printable(str(error)))
    outcomes: Iterator[Outcome]
    if outputs.windows or outputs.chosen.saver:
        outcomes = (_tapped(model, each, options, outputs) for each in recordings)
    else:
        outcomes = classify_each(model, recordings, options, scheduler)
    for recording, outcome in zip(recordings, outcomes, strict=True):
        try:
            if isinstance(outcome, RfclassError):
                raise outcome
            if len(files) > 1 and not outputs.json:
                print(printable(recording.name))
            _deliver(recording, outcome, outputs, summary, model.card.name)
            done += 1
        except RfclassError as error:
            log.error("rfclass: %s", printable(str(error)))
    if done and not outputs.json:
        print("\n" + summary.text())
    return done == len(files)


def _tapped(
    model: Model, recording: Recording, options: Options, outputs: FileOutputs
) -> Iterator[Event]:
    """For the outputs that need more than events, and so run in this process."""
    with ExitStack() as stack:
        on_windows = None
        if outputs.windows:
            on_windows = stack.enter_context(growing_npy(outputs.windows, recording.files)).write
        if not (saver := outputs.chosen.saver):
            yield from classify_recording(model, recording, options, on_windows)
            return
        stack.callback(saver.cut)
        tap = _BandTap(saver)
        for event in classify_recording(model, recording, options, on_windows, tap.add_samples):
            if tap.stream:
                saver.add_event(event, tap.stream)
            yield event


class _BandTap:
    """Feeds a saver, and tells it where the stream breaks."""

    def __init__(self, saver: Saver) -> None:
        self._saver, self._position = saver, 0
        self.stream: Stream | None = None

    def add_samples(self, position: int, samples: Samples, stream: Stream) -> None:
        if (position, stream) != (self._position, self.stream):
            self._saver.cut()
        self._position, self.stream = position + len(samples), stream
        self._saver.add_samples(position, samples, stream.sample_rate)


def _deliver(
    recording: Recording,
    events: Iterable[Event],
    outputs: FileOutputs,
    summary: Summary,
    model: str,
) -> None:
    kept, invalid, rate = [], 0, recording.sample_rate
    store, is_pipe = outputs.chosen.store, recording.sample_count is None
    outputs.chosen.set_serial(recording.serial)
    with store.recording(recording) if store and not is_pipe else nullcontext():
        for event in events:
            summary.add(event, rate)
            outputs.chosen.add(event)
            if text := event.to_json() if outputs.json else event_text.line(event, rate):
                print(text, flush=is_pipe)
            if event.type == "transmission" and (outputs.plot or outputs.annotate):
                kept.append(replace(event, signal=None))
            invalid = max(invalid, event.invalid)
    if invalid:
        name = printable(recording.name)
        log.warning("%s: %d samples are NaN or infinite; taken as 0", name, invalid)
    if outputs.annotate:
        log.info("Annotated %s", add_annotations(recording, map(_annotation, kept), model))
    if outputs.plot:
        from ..outputs.plot import plot_events

        plot_events(recording, kept, outputs.plot, outputs.plot_span)


def _annotation(event: Event) -> Annotation:
    return Annotation(
        event.sample_start,
        event.sample_count,
        event.label,
        event.freq_lower_edge,
        event.freq_upper_edge,
        f"{event.label}: confidence {event.confidence:.2f}, SNR {event.snr_db:.0f} dB",
        event.model,
    )
