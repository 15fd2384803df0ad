"""Decide which array of a file holds the samples, how it is laid out, and what labels it."""

from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from ...errors import RfclassError
from ..facts import Facts, NoSignalError
from ..raw import evidence_for
from ..recording import Capture, Details, Recording
from .source import ArraySource, Layout, integer_type
from .stored import StoredArray, arrays_in

MIN_SNAPSHOT, MAX_SNAPSHOTS = 16, 100_000_000
PROBE_ROWS, PROBE_COLUMNS = 64, 4096
LABEL_KEYS = ("label", "labels", "y")
RATE_KEYS = ("fs", "sample_rate", "samp_rate", "samplerate")
FREQUENCY_KEYS = ("fc", "center_freq", "center_frequency", "centre_frequency")
# Public sets whose rows hold all of I, then all of Q: the array's name, and its label's.
HALVED_SETS = {"x_combined": "x_combined_label", "data": "label"}
PUBLISHED = {
    ("x_combined", 1000): Facts("the eWINE layout", rate=1e6),
    ("data", 16384): Facts("the layout of Shen's LoRa set", rate=1e6),
}

Arrays = dict[str, StoredArray]


def open_array(path: Path, name: str, given: Facts) -> Recording:
    arrays = arrays_by_name(path)
    array, layout = _samples_among(arrays)
    rows = 1 if layout.row_axis is None else array.shape[layout.row_axis]
    if rows > MAX_SNAPSHOTS:
        raise RfclassError(f"it holds over {MAX_SNAPSHOTS} snapshots; split it")
    evidence = evidence_for(path, given, _stated(arrays, array))
    evidence.stated.append(PUBLISHED.get((_leaf(array), array.shape[-1]), Facts()))
    evidence.channel(1)
    shape = " x ".join(map(str, array.shape))
    description = f"{array.container}, {array.key or 'array'} of {shape} {array.dtype}"
    integers = integer_type(array.dtype)
    ceiling = integers.ceiling if integers else None
    return Recording(
        ArraySource(array, layout, np.arange(rows)),
        name,
        evidence.rate(),
        rows * layout.length,
        (Capture(frequency=evidence.frequency()),),
        Details(description, evidence.origins, ceiling, path),
        snapshot_length=None if layout.row_axis is None else layout.length,
    )


def arrays_by_name(path: Path) -> Arrays:
    return {array.key.lower(): array for array in arrays_in(path)}


def _samples_among(arrays: Arrays) -> tuple[StoredArray, Layout]:
    numeric = [a for a in arrays.values() if a.is_numeric and a.size >= MIN_SNAPSHOT]
    numeric = [a for a in numeric if not a.key.lower().endswith(("label", "labels"))]
    found = [(a, layout) for a in numeric if (layout := _layout(a, arrays))]
    if len(found) > 1:  # one-hot labels of two classes look like I and Q
        found = [(a, layout) for a, layout in found if a.is_complex or _leaf(a) != "y"]
    if len(found) == 1:
        return found[0]
    if found:
        names = ", ".join(array.key for array, _ in found[:4])
        raise RfclassError(f"several arrays could be the samples ({names}); save just one")
    if wide := [a for a in numeric if a.size > max(a.shape)]:
        raise RfclassError(
            f"I and Q can't be told apart in its array of shape {wide[0].shape}; "
            "save it as complex numbers, or as N x 2 x length"
        )
    raise NoSignalError("it holds no array of IQ samples; save them as complex numbers")


def _layout(array: StoredArray, arrays: Arrays) -> Layout | None:
    shape = array.shape
    axes = [axis for axis, size in enumerate(shape) if size > 1]
    if array.is_complex:
        return _arranged(array, axes, Layout(0, 0), arrays)
    label = HALVED_SETS.get(_leaf(array))
    if label and _nearest(arrays, array, label) and len(shape) == 2 and shape[1] > 2:
        halved = shape[1] % 2 == 0 and not _is_interleaved(array)
        return Layout(shape[1] // 2, 1, 0, "halves") if halved else None
    pairs = [axis for axis in axes if shape[axis] == 2]
    if not pairs:
        return None
    axes.remove(pairs[-1])
    return _arranged(array, axes, Layout(0, 0, parts=pairs[-1]), arrays)


def _is_interleaved(array: StoredArray) -> bool:
    """Then a value resembles the next but one, and not the next."""
    with array.opened() as stored:
        rows = np.nan_to_num(np.array(stored[:PROBE_ROWS, :PROBE_COLUMNS], np.float64))
    rows -= rows.mean()
    power, next_one, next_but_one = (np.sum(rows * np.roll(rows, lag, 1)) for lag in range(3))
    return bool(next_but_one > max(0.3 * power, 3 * abs(next_one)))


def _arranged(array: StoredArray, axes: list[int], base: Layout, arrays: Arrays) -> Layout | None:
    """A snapshot is a row, unless the labels, or rows too short to be one, say a column."""
    if len(axes) == 1:
        return replace(base, length=array.shape[axes[0]], time_axis=axes[0])
    if len(axes) != 2:
        return None
    row_axis, time_axis = axes
    rows, length = array.shape[row_axis], array.shape[time_axis]
    labels = label_array(arrays, array)
    if length < MIN_SNAPSHOT or (labels and rows not in labels.shape and length in labels.shape):
        row_axis, time_axis, length = time_axis, row_axis, rows
    return replace(base, length=length, time_axis=time_axis, row_axis=row_axis)


def _stated(arrays: Arrays, samples: StoredArray) -> Facts:
    numbers = dict(samples.attributes)
    for key in (*RATE_KEYS, *FREQUENCY_KEYS):
        array = _nearest(arrays, samples, key)
        if array and array.size in (1, samples.shape[0]) and array.dtype.kind in "fiu":
            values = np.unique(array.load())  # each of an array of structs has its own
            numbers |= {key: float(values[0])} if len(values) == 1 else {}
    rate, frequency = (
        next((numbers[key] for key in keys if np.isfinite(numbers.get(key, np.nan))), None)
        for keys in (RATE_KEYS, FREQUENCY_KEYS)
    )
    return Facts("a number in the file", rate, frequency)


def _leaf(array: StoredArray) -> str:
    return array.key.lower().rpartition("/")[2]


def _nearest(arrays: Arrays, samples: StoredArray, name: str) -> StoredArray | None:
    """In the struct or group of the samples, or else in one around it."""
    places = PurePosixPath(samples.key.lower() or "array").parents
    return next(filter(None, (arrays.get(str(place / name)) for place in places)), None)


def label_array(arrays: Arrays, samples: StoredArray) -> StoredArray | None:
    keys = (f"{_leaf(samples)}_label", f"{_leaf(samples)}_labels", *LABEL_KEYS)
    found = filter(None, (_nearest(arrays, samples, key) for key in keys))
    return next((array for array in found if array is not samples and not array.is_complex), None)
