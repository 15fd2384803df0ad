"""Judge any model on labelled recordings, through the pipeline that runs it live."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..models.card import UNKNOWN, Card
from ..models.file import Model
from ..options import Options
from ..pipeline.batch import workers_for
from ..pipeline.events import Event
from ..pipeline.invalid import warn_of_invalid
from ..pipeline.offline import events_and_votes
from ..pipeline.workers import in_processes
from ..recordings import Labelled
from .metrics import Confusion, against_chance, stranger_roc
from .progress import tracked

SCHEMA = 1
UNITS = ("window", "transmission", "recording")  # a report has figures `by_` each
NO_LABEL = (UNKNOWN, "not detected")  # the confusion matrices' last columns
# Transmissions in one recording may err together, so chance is tested on recordings if enough.
ENOUGH_RECORDINGS = 10

Report = dict[str, Any]


def evaluate(model: Model, labelled: Sequence[Labelled], options: Options | None = None) -> Report:
    """The figures of docs/training.md. A label that the model lacks is a stranger's."""
    tally = _Tally(model.card)
    options, recordings = options or Options(), [item.recording for item in labelled]
    # A window model's engine has threads of its own, and may be torch.
    workers = 1 if model.card.kind == "window" else workers_for(recordings, options)
    each = replace(options, threads=options.threads // workers)
    outcomes = in_processes(partial(events_and_votes, model, options=each), recordings, workers)
    for item, (events, votes) in zip(tracked(labelled, "Evaluating"), outcomes, strict=True):
        if events[-1].invalid:
            warn_of_invalid(item.recording.name)
        tally.add(item.label, [event for event in events if _concerns(event, item)], votes)
    return tally.report()


def evaluate_directory(
    model: Model, directory: str | Path, labelled: Sequence[Labelled], options: Options
) -> Report:
    report = evaluate(model, labelled, options)
    report["held_out"] = f"{len(labelled)} recordings in {directory}"
    report["notes"].append("These figures hold only if the model was not trained on them.")
    return report


def _concerns(event: Event, item: Labelled) -> bool:
    """An annotation speaks only for its own band."""
    centre = item.recording.frequency or 0
    lower, upper = item.band or (-np.inf, np.inf)
    overlaps = event.freq_lower_edge - centre <= upper and event.freq_upper_edge - centre >= lower
    return event.type == "transmission" and overlaps


class _Tally:
    def __init__(self, card: Card) -> None:
        self._card = card
        self._rows = {label: row for row, label in enumerate(card.labels)}
        size = len(card.labels)
        self._columns = {UNKNOWN: size, None: size + 1} | self._rows
        self._windows, self._transmissions, self._recordings = (
            Confusion(np.zeros((size, size + len(NO_LABEL)), np.int64)) for _ in range(3)
        )
        self._known_confidences: list[float] = []
        self._stranger_events: list[Event] = []
        self._stranger_labels: dict[str, None] = {}

    def add(self, label: str, events: list[Event], votes: np.ndarray | None) -> None:
        if label not in self._rows:
            self._stranger_labels[label] = None
            self._stranger_events += events
            return
        row, durations = self._rows[label], Counter[str]()
        if votes is not None:
            self._windows.counts[row, : len(votes)] += votes
        for event in events:
            self._transmissions.counts[row, self._columns[event.label]] += 1
            self._known_confidences.append(event.confidence)
            durations[event.label] += event.sample_count
        if not events:
            self._transmissions.counts[row, self._columns[None]] += 1
        longest = durations.most_common(1)[0][0] if events else None
        self._recordings.counts[row, self._columns[longest]] += 1

    def report(self) -> Report:
        card = self._card
        unit = "window" if self._windows.total else "transmission"
        headline = self._windows if self._windows.total else self._transmissions
        report: Report = {
            "schema": SCHEMA,
            "model": card.name,
            "architecture": card.architecture,
            "labels": list(card.labels),
            "accuracy": headline.right / max(headline.total, 1) if self._recordings.total else None,
            "accuracy_by": unit,
            "chance": 1 / len(card.labels) if card.labels[1:] else None,
            "by_window": self._windows.figures(),
            "by_transmission": self._transmissions.figures(),
            "by_recording": self._recordings.figures(),
            "strangers": self._strangers() if self._stranger_labels else None,
            "notes": [],
        }
        if missed := self._recordings.counts[:, -1].sum():
            report["notes"].append(
                f"No transmission was detected in {missed} of {self._recordings.total} recordings; "
                "each counts as one mistake."
            )
        if self._recordings.total and report["chance"] is None:
            verdict = "With one label, only recordings of strangers can show what the model tells."
            return report | {"verdict": verdict}
        if self._recordings.total >= ENOUGH_RECORDINGS:
            return report | against_chance(self._recordings, "recordings")
        if self._recordings.total:
            return report | against_chance(self._transmissions, "transmissions")
        return report | {"verdict": "The model knows none of these labels; check the folder names."}

    def _strangers(self) -> dict[str, Any]:
        events = self._stranger_events
        figures: dict[str, Any] = {
            "labels": list(self._stranger_labels),
            "count": len(events),
            "flagged": sum(event.label == UNKNOWN for event in events),
            "threshold": self._card.unknown_threshold,
        }
        if events and self._known_confidences:
            figures |= stranger_roc(self._known_confidences, [e.confidence for e in events])
        return figures
