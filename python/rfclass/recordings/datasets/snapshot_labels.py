"""Snapshots that their own file labels."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...errors import RfclassError
from ..recording import Recording
from ..stacks.reader import arrays_by_name, label_array
from ..stacks.source import ArraySource
from ..stacks.stored import StoredArray
from .labelled import Labelled, normal_label

MAX_LABELS = 4096  # as many as a model can have


def labelled_snapshots(recording: Recording, groups: dict[str, str]) -> Iterator[Labelled]:
    """One recording for each label, if the file labels its snapshots."""
    source = recording.source
    if not isinstance(source, ArraySource) or not recording.snapshot_length:
        return
    labels = label_array(arrays_by_name(source.array.path), source.array)
    if labels is None:
        return
    values, classes = np.unique(_label_values(labels, len(source.rows)), return_inverse=True)
    if len(values) > MAX_LABELS:
        raise RfclassError(f"{labels.key} has over {MAX_LABELS} values; label with classes")
    order = np.argsort(classes, kind="stable")
    for value, rows in zip(values, np.split(order, np.cumsum(np.bincount(classes))), strict=False):
        label = _label_text(value)
        part = with_rows(recording, source.keeping(rows))
        yield Labelled(replace(part, name=f"{recording.name} [{label}]"), label, groups)


def with_rows(recording: Recording, source: ArraySource) -> Recording:
    count = len(source.rows) * source.layout.length
    return replace(recording, source=source, sample_count=count, first=0)


def _label_values(labels: StoredArray, count: int) -> np.ndarray:
    """One for each snapshot: numbers, text, or one-hot rows."""
    if count in labels.shape and sum(size > 1 for size in labels.shape) <= 2:
        values = np.moveaxis(labels.load(), labels.shape.index(count), 0).reshape(count, -1)
        numeric = values.dtype.kind in "fiub"
        if values.shape[1] == 1 and not (numeric and np.isnan(values).any()):
            if values.dtype != object:
                return values[:, 0]
            cells = [np.ravel(cell) for cell in values[:, 0]]
            if all(cell.size == 1 and cell.dtype != object for cell in cells):
                return np.array([_label_text(cell[0]) for cell in cells])
        elif numeric and np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all():
            return values.argmax(axis=1)
    raise RfclassError(
        f"{labels.key}, of shape {labels.shape}, does not give one label to each of the "
        f"{count} snapshots; save a number or a word for each"
    )


def _label_text(value: np.generic) -> str:
    item = value.item()
    if isinstance(item, float) and item.is_integer():
        return str(int(item))
    return normal_label(item.decode(errors="replace") if isinstance(item, bytes) else str(item))
