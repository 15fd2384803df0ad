"""Classify many recordings: in turn, or spread over cores or a cluster."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from ..errors import RfclassError
from ..models.file import Model
from ..options import Options
from ..recordings import Recording
from .cluster import completed, dask_client, in_order
from .events import Event
from .offline import classify_recording
from .workers import in_processes

WORTH_SPREADING = 1 << 22  # samples in all; fewer are done before the workers have started
MOST_A_JOB = 1 << 31  # samples; a job's events are held until it ends

Outcome = Iterable[Event] | RfclassError  # a recording that fails costs the others nothing


def classify_each(
    model: Model, recordings: Sequence[Recording], options: Options, scheduler: str | None
) -> Iterator[Outcome]:
    """In their order."""
    job = partial(_classify_whole, model, replace(options, threads=1))
    if scheduler:
        with dask_client(scheduler) as client:
            yield from in_order(completed(client, job, recordings))
    elif (workers := workers_for(recordings, options)) > 1:
        yield from in_processes(job, recordings, workers)
    else:
        yield from (classify_recording(model, recording, options) for recording in recordings)


def workers_for(recordings: Sequence[Recording], options: Options) -> int:
    """How many processes should share these recordings, a whole one at a time."""
    sizes = [recording.sample_count or 0 for recording in recordings]
    worth_it = options.device == "cpu" and sum(sizes) > WORTH_SPREADING and max(sizes) < MOST_A_JOB
    return min(options.threads, len(recordings)) if worth_it else 1


def _classify_whole(model: Model, options: Options, recording: Recording) -> Outcome:
    try:
        return list(classify_recording(model, recording, options))
    except (RfclassError, OSError) as error:
        return RfclassError(str(error))
