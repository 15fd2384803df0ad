"""Run the pipeline over the recordings, measure each transmission, and group them."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...detect.burst import Burst
from ...errors import RfclassError
from ...grouping import LONER, by_kind
from ...models.card import UNKNOWN
from ...models.file import Model, ModelSource, load_model
from ...models.technology import TECHNOLOGY
from ...options import Options
from ...pipeline.events import Event
from ...pipeline.invalid import warn_of_invalid
from ...pipeline.offline import classify_recording
from ...protocols.blind import Signature, signature_of
from ...recordings import Recording, open_recording
from ..progress import tracked
from .folders import check_folder, write_folders
from .group import Discovery, Group, Member

Source = str | Path | Recording


def discover(
    files: Source | Sequence[Source],
    output: str | Path | None = None,
    *,
    by: str = "kind",
    model: ModelSource = None,
    rate: float | None = None,
    frequency: float | None = None,
    format: str | None = None,
    channel: int | None = None,
    threads: int = 1,
) -> Discovery:
    """Group what `model` calls unknown by its kind, or every transmission by its device.

    `output` gets a sheet of pictures, and a folder of transmissions for each group.
    """
    measure, group = _method(by)
    loaded = load_model(model)
    if loaded.card.architecture != TECHNOLOGY:
        raise RfclassError(f"{loaded.card.name} is not a technology model; omit --model")
    recordings = [
        each
        if isinstance(each, Recording)
        else open_recording(each, rate=rate, frequency=frequency, format=format, channel=channel)
        for each in ([files] if isinstance(files, str | os.PathLike | Recording) else files)
    ]
    folder = Path(output).expanduser() if output else None
    if folder:
        check_folder(folder, by, recordings)
    options = Options(threads=threads, measure=measure)
    heard = [
        Member(event, recording)
        for recording in tracked(recordings, "Measuring transmissions")
        for event in _transmissions(loaded, recording, options)
    ]
    unnamed = [each for each in heard if by == "device" or each.event.label == UNKNOWN]
    numbers = group([each.event.measured for each in unnamed])
    groups = [
        Group(f"{by}_{number + 1:02}", [unnamed[at] for at in np.flatnonzero(numbers == number)])
        for number in range(numbers.max(initial=LONER) + 1)
    ]
    if folder:
        write_folders(folder, by, groups, heard)
    names: dict[Member, str | None] = dict.fromkeys(unnamed)
    names |= {each: group.name for group in groups for each in group.members}
    events = [replace(each.event, measured=None) for each in heard]
    return Discovery(events, [names.get(each, each.event.label) for each in heard], groups)


def _transmissions(model: Model, recording: Recording, options: Options) -> list[Event]:
    events = list(classify_recording(model, recording, options))
    if events[-1].invalid:
        warn_of_invalid(recording.name)
    return sorted((e for e in events if e.type == "transmission"), key=lambda e: e.sample_start)


def _method(by: str) -> tuple[Callable[[Burst, float | None], Any], Callable[[Any], np.ndarray]]:
    """What is measured of each burst, and how those measures are grouped."""
    if by == "kind":
        return _signature, _kinds_of
    if by == "device":
        from ...pipeline.fingerprint import fingerprint_of
        from ..fingerprint.senders import senders_of

        return fingerprint_of, senders_of
    raise RfclassError(f"transmissions are grouped by kind or by device, not by {by!r}")


def _kinds_of(signatures: Sequence[Signature]) -> np.ndarray:
    """Clicks and bursts of noise are of no kind, as there is nothing to teach of them."""
    numbers = np.full(len(signatures), LONER)
    told = [at for at, each in enumerate(signatures) if each.describable]
    numbers[told] = by_kind([signatures[at] for at in told], closely=True)
    return numbers


def _signature(burst: Burst, frequency: float | None) -> Signature:
    return signature_of(burst)
