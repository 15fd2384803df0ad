"""Small operations on lists of labelled recordings."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from ..errors import RfclassError
from ..models.card import MAX_CLASSES
from ..recordings import Labelled, find_labelled
from .config import TrainConfig

Item = TypeVar("Item")


def find_training_set(directory: str | Path, config: TrainConfig) -> list[Labelled]:
    labelled = find_labelled(
        directory, rate=config.rate, frequency=config.frequency, format=config.format
    )
    labels = list(by_label(labelled))
    if len(labels) < 2 and config.architecture != "fingerprint":  # which tells one from strangers
        raise RfclassError(
            f"{directory}: it holds only the label {labels[0]!r}; "
            "give a folder of recordings for each of two labels or more"
        )
    if len(labels) > MAX_CLASSES:
        raise RfclassError(f"{directory}: {len(labels)} labels; keep at most {MAX_CLASSES}")
    return labelled


def by_label(labelled: Iterable[Labelled]) -> dict[str, list[Labelled]]:
    grouped: dict[str, list[Labelled]] = {}
    for item in labelled:
        grouped.setdefault(item.label, []).append(item)
    return grouped


def evenly(items: Sequence[Item], limit: int) -> list[Item]:
    """At most `limit` of the items, evenly spread."""
    count = min(limit, len(items))
    return [items[(2 * index + 1) * len(items) // (2 * count)] for index in range(count)]
