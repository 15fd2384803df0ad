"""The work behind `rfclass classify`."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import RfclassError
from ..models.file import Model
from ..options import Options
from ..outputs import text as event_text
from ..outputs.npy import growing_npy
from ..outputs.totals import Summary
from ..pipeline.batch import Outcome, classify_each
from ..pipeline.events import Event
from ..pipeline.offline import classify_recording
from ..recordings import Annotation, Recording, add_annotations, check_annotatable, open_recording
from ..text import printable

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outputs:
    json: bool
    annotate: bool
    plot: Path | None
    windows: Path | None


def classify_files(
    files: list[str],
    known: dict[str, Any],
    model: Model,
    options: Options,
    outputs: Outputs,
    scheduler: str | None,
) -> bool:
    """A file that is refused gets its line, and the others go on. True if none was."""
    recordings, done, summary = [], 0, Summary()
    for file in files:
        try:
            recording = open_recording(file, **known)
            if outputs.annotate:
                check_annotatable(recording)
            recordings.append(recording)
        except (RfclassError, OSError) as error:
            log.error("rfclass: %s", printable(str(error)))
    outcomes: Iterator[Outcome]
    if outputs.windows:
        outcomes = (_saving_windows(outputs.windows, model, each, options) for each in recordings)
    else:
        outcomes = classify_each(model, recordings, options, scheduler)
    for recording, outcome in zip(recordings, outcomes, strict=True):
        try:
            if isinstance(outcome, RfclassError):
                raise outcome
            if len(files) > 1 and not outputs.json:
                print(printable(recording.name))
            _deliver(recording, outcome, outputs, summary)
            done += 1
        except RfclassError as error:
            log.error("rfclass: %s", printable(str(error)))
    if done and not outputs.json:
        print("\n" + summary.text())
    return done == len(files)


def _saving_windows(
    path: Path, model: Model, recording: Recording, options: Options
) -> Iterator[Event]:
    with growing_npy(path) as stream:
        yield from classify_recording(model, recording, options, stream.write)


def _deliver(
    recording: Recording, events: Iterable[Event], outputs: Outputs, summary: Summary
) -> None:
    kept = []
    for event in events:
        summary.add(event, recording.sample_rate)
        text = event.to_json() if outputs.json else event_text.line(event, recording.sample_rate)
        if text:
            print(text, flush=recording.sample_count is None)
        if event.type == "transmission" and (outputs.plot or outputs.annotate):
            kept.append(event)
        if event.invalid:
            name = printable(recording.name)
            log.warning("%s: %d samples are NaN or infinite; taken as 0", name, event.invalid)
    if outputs.annotate:
        log.info("Annotated %s", add_annotations(recording, map(_annotation, kept)))
    if outputs.plot:
        from ..outputs.plot import plot_events

        plot_events(recording, kept, outputs.plot)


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
