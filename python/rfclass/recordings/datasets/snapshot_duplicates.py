"""Keep one of each snapshot, without an object for each."""

import logging
from dataclasses import replace

import numpy as np

from ..stacks.source import SPAN_VALUES, ArraySource, Rows
from .labelled import Labelled
from .snapshot_labels import with_rows

log = logging.getLogger(__name__)

PROBE_LENGTH = 8


def without_repeated_snapshots(items: list[Labelled]) -> list[Labelled]:
    sources = {index: source for index, item in enumerate(items) if (source := _snapshots(item))}
    if not sources:
        return items
    names = {items[index].label for index in sources}
    codes = {label: code for code, label in enumerate(names)}
    sizes = [len(source.rows) for source in sources.values()]
    labels = np.repeat([codes[items[index].label] for index in sources], sizes)
    keep = _first_copies(_digests(list(sources.values())), labels)
    if keep.all():
        return items
    log.warning("%d duplicate snapshots left out", np.sum(~keep))
    items = list(items)
    for (index, source), kept in zip(sources.items(), _split(keep, sizes), strict=True):
        recording = with_rows(items[index].recording, source.keeping(source.rows[kept]))
        items[index] = replace(items[index], recording=recording)
    return [item for item in items if item.recording.sample_count != 0]


def _snapshots(item: Labelled) -> ArraySource | None:
    """The source, narrowed to the recording, if that is whole snapshots."""
    recording, source = item.recording, item.recording.source
    length, count = recording.snapshot_length, recording.sample_count or 0
    if (
        not isinstance(source, ArraySource)
        or not length
        or recording.first % length
        or count % length
    ):
        return None
    return source.keeping(source.rows[recording.first // length :][: count // length])


def _digests(sources: list[ArraySource]) -> np.ndarray:
    """Of a few samples of each snapshot, and of all its samples only where those agree."""
    digests = [_digest(source, source.rows, PROBE_LENGTH) for source in sources]
    _, inverse, counts = np.unique(np.concatenate(digests), return_inverse=True, return_counts=True)
    suspects = _split(counts[inverse] > 1, list(map(len, digests)))
    for source, digest, suspect in zip(sources, digests, suspects, strict=True):
        digest[suspect] = _digest(source, source.rows[suspect], source.layout.length)
    return np.concatenate(digests)


def _digest(source: ArraySource, rows: Rows, count: int) -> np.ndarray:
    """A 64-bit multiply-add hash of the middle `count` samples of each row."""
    length = source.layout.length
    count = min(count, length)
    weights = np.random.default_rng(0).integers(0, 2**64, 2 * count, np.uint64) | np.uint64(1)
    digests = np.empty(len(rows), np.uint64)
    batch = max(1, SPAN_VALUES // length)
    for done in range(0, len(rows), batch):
        samples = source.read_rows(rows[done : done + batch], (length - count) // 2, count)
        digests[done : done + batch] = samples.view(np.uint32) @ weights
    return digests


def _first_copies(digests: np.ndarray, labels: np.ndarray) -> np.ndarray:
    _, first, inverse = np.unique(digests, return_index=True, return_inverse=True)
    disputed = np.zeros(len(first), bool)
    disputed[inverse[labels != labels[first][inverse]]] = True
    keep = np.zeros(len(digests), bool)
    keep[first[~disputed]] = True
    return keep


def _split(values: np.ndarray, sizes: list[int]) -> list[np.ndarray]:
    return np.split(values, np.cumsum(sizes)[:-1])
