"""The work behind `rfclass classify`."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import RfclassError
from ..models.file import Model
from ..pipeline import event_text
from ..pipeline.batch import Job, growing_npy
from ..pipeline.cores import in_processes
from ..pipeline.events import Event
from ..pipeline.labeller import Options
from ..pipeline.offline import classify_recording
from ..recordings import Annotation, Recording, add_annotations, check_annotatable, open_recording
from ..text import printable

log = logging.getLogger(__name__)

WORTH_SPREADING = 1 << 22  # samples in all; fewer are done before the workers have started
MOST_A_JOB = 1 << 31  # samples; a job's events are held until it ends

Outcome = Iterable[Event] | RfclassError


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
    recordings, done, summary = [], 0, event_text.Summary()
    for file in files:
        try:
            recording = open_recording(file, **known)
            if outputs.annotate:
                check_annotatable(recording)
            recordings.append(recording)
        except (RfclassError, OSError) as error:
            log.error("rfclass: %s", printable(str(error)))
    outcomes = _outcomes(recordings, model, options, outputs, scheduler)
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


def _outcomes(
    recordings: list[Recording],
    model: Model,
    options: Options,
    outputs: Outputs,
    scheduler: str | None,
) -> Iterator[Outcome]:
    sizes = [recording.sample_count or 0 for recording in recordings]
    single = replace(options, threads=1)
    jobs = [Job(number, model, recording, single) for number, recording in enumerate(recordings)]
    workers = min(options.threads, len(jobs)) if options.device == "cpu" else 1
    if outputs.windows:
        yield from (_saving_windows(outputs.windows, model, r, options) for r in recordings)
    elif scheduler:
        yield from _on_cluster(scheduler, jobs)
    elif workers > 1 and sum(sizes) > WORTH_SPREADING and max(sizes) < MOST_A_JOB:
        yield from (outcome for _, outcome in in_processes(Job.run, jobs, workers))
    else:
        yield from (classify_recording(model, recording, options) for recording in recordings)


def _saving_windows(
    path: Path, model: Model, recording: Recording, options: Options
) -> Iterator[Event]:
    with growing_npy(path) as stream:
        yield from classify_recording(model, recording, options, stream.write)


def _on_cluster(scheduler: str, jobs: list[Job]) -> Iterator[Outcome]:
    from ..training.cluster import completed, dask_client

    finished, turn = {}, 0
    with dask_client(scheduler) as client:
        for number, outcome in completed(client, Job.run, jobs):
            finished[number] = outcome
            while turn in finished:
                yield finished.pop(turn)
                turn += 1


def _deliver(
    recording: Recording, events: Iterable[Event], outputs: Outputs, summary: event_text.Summary
) -> None:
    kept = []
    for event in events:
        summary.add(event, recording.sample_rate)
        if (
            text := event.to_json()
            if outputs.json
            else event_text.line(event, recording.sample_rate)
        ):
            print(text, flush=recording.sample_count is None)
        if event.type == "transmission" and (outputs.plot or outputs.annotate):
            kept.append(event)
        if event.invalid:
            name = printable(recording.name)
            log.warning("%s: %d samples are NaN or infinite; taken as 0", name, event.invalid)
    if outputs.annotate:
        log.info("Annotated %s", add_annotations(recording, map(_annotation, kept)))
    if outputs.plot:
        from .plot import plot_events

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
