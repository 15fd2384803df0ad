"""Keep one of each recording, so that no signal lands on both sides of a split."""

import hashlib
import logging
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...text import printable
from ..plausibility import probe_starts
from ..recording import CHUNK_SIZE
from .labelled import Labelled
from .snapshot_duplicates import without_repeated_snapshots

log = logging.getLogger(__name__)

PROBE_LENGTH = 256
MAX_NAMED = 5  # warnings of one kind


def without_duplicates(items: list[Labelled]) -> list[Labelled]:
    """The first copy stays. Copies under different labels all go, since one label is wrong."""
    return without_repeated_snapshots(_without_overlaps(_without_copies(items)))


def _without_copies(items: list[Labelled]) -> list[Labelled]:
    dropped: set[int] = set()
    for number, copies in enumerate(_identical_sets(items)):
        agreed = len({copy.label for copy in copies}) == 1
        dropped.update(map(id, copies[1:] if agreed else copies))
        if number < MAX_NAMED:
            first = copies[0]
            other = next((copy for copy in copies if copy.label != first.label), copies[1])
            verdict = "using it once" if agreed else "their labels differ, so neither is used"
            names = printable(other.recording.name), printable(first.recording.name)
            log.warning("%s is a duplicate of %s; %s", *names, verdict)
    if len(dropped) > MAX_NAMED:
        log.warning("%d duplicate recordings left out in all", len(dropped))
    return [item for item in items if id(item) not in dropped]


def _without_overlaps(items: list[Labelled]) -> list[Labelled]:
    """Where stretches of one file, label and band share samples, the earlier one keeps them."""
    trimmed = {}
    for stretches in _alike(items, lambda i: (i.recording.source, i.label, i.band)):
        covered = 0
        for item in sorted(stretches, key=lambda item: item.recording.first):
            first, count = item.recording.first, item.recording.sample_count or 0
            if first < covered:
                rest = item.recording.slice(min(covered - first, count), count)
                trimmed[id(item)] = replace(item, recording=rest)
            covered = max(covered, first + count)
    if trimmed:
        log.warning("%d stretches overlap others; the shared samples are used once", len(trimmed))
    kept = (trimmed.get(id(item), item) for item in items)
    return [item for item in kept if item.recording.sample_count != 0]


def _identical_sets(items: list[Labelled]) -> Iterator[list[Labelled]]:
    """Compare lengths, then a few samples, then all: only true copies are read to the end."""
    for alike in _alike(items, lambda item: (item.recording.sample_count, item.band)):
        total = alike[0].recording.sample_count or 0
        suspects = [alike]
        for start, count in _stretches_to_compare(total):
            digest = partial(_digest, start=start, count=count)
            suspects = [same for suspect in suspects for same in _alike(suspect, digest)]
            if not suspects:
                break
        yield from suspects


def _stretches_to_compare(total: int) -> Iterator[tuple[int, int]]:
    for start in probe_starts(total, PROBE_LENGTH) if total > CHUNK_SIZE else ():
        yield start, PROBE_LENGTH
    yield 0, CHUNK_SIZE
    # Out of order, so that recordings which differ only late part early.
    for start in np.random.default_rng(0).permutation(np.arange(CHUNK_SIZE, total, CHUNK_SIZE)):
        yield int(start), CHUNK_SIZE


def _alike(items: Iterable[Labelled], key: Callable[[Labelled], Hashable]) -> list[list[Labelled]]:
    sets: dict[Hashable, list[Labelled]] = {}
    for item in items:
        sets.setdefault(key(item), []).append(item)
    return [members for members in sets.values() if len(members) > 1]


def _digest(item: Labelled, start: int, count: int) -> bytes:
    return hashlib.sha256(item.recording.read(start, count).data).digest()
