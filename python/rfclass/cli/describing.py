"""The work behind `rfclass info`."""

import json
import logging
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..errors import RfclassError
from ..models.file import load_model
from ..recordings.summary import Summary, summarise_path
from ..text import aligned, printable

log = logging.getLogger(__name__)

MODEL_SUFFIXES = (".pt", ".pth", ".ts", ".onnx", ".ini")
SHIPPED_NAME = "subghz"
MAX_LISTED = 12  # values on one line

Field = tuple[str, str]


def show_each(paths: list[str], known: dict[str, Any], as_json: bool) -> bool:
    """A path that is refused gets its line, and the others go on. True if none was."""
    understood = True
    for path in paths:
        try:
            is_model = Path(path).suffix.lower() in MODEL_SUFFIXES
            is_model |= path == SHIPPED_NAME and not Path(path).exists()
            summary = _summarise_model(path) if is_model else summarise_path(path, **known)
        except RfclassError as error:
            log.error("rfclass: %s", printable(str(error)))
            understood = False
            continue
        print(json.dumps(summary) if as_json else "\n".join(_blocks(summary)))
        understood &= not summary.get("refused")
    return understood


def _summarise_model(path: str) -> Summary:
    model = load_model(path)
    weights = sum(tensor.size for tensor in model.weights.values())
    card = {**asdict(model.card), "model": model.card.name}
    return {**card, "type": "model", "name": path, "weights": weights}


def _blocks(summary: Summary) -> Iterator[str]:
    fields = {"recording": _recording_fields, "set": _set_fields, "model": _model_fields}
    yield printable(summary["name"])
    yield aligned(list(fields[summary["type"]](summary)), left=(0, 1), indent=2)
    if summary["type"] != "model" and summary.get("labels"):
        yield "\n" + aligned(list(_label_rows(summary["labels"])), left=(0, 5), indent=2)


def _recording_fields(summary: Summary) -> Iterator[Field]:
    def stated(fact: str, text: str) -> str:
        origin = summary["origins"].get(fact)
        return f"{text} (from {origin})" if origin else text

    yield "format", stated("sample_type", summary["format"])
    yield "rate", stated("rate", _with_prefix(summary["sample_rate"], "S/s"))
    yield "frequency", stated("frequency", _with_prefix(summary["frequency"], "Hz"))
    if summary["start_time"]:
        yield "start", stated("time", summary["start_time"])
    if summary["serial"]:
        yield "radio", summary["serial"]
    if summary["sample_count"]:
        yield "length", f"{summary['sample_count']:,} samples, {summary['seconds']:.6g} s"
    if summary["segments"] > 1:
        yield "segments", f"{summary['segments']}, with {summary['lost_samples']:,} samples lost"
    if summary["snapshots"]:
        yield "snapshots", f"{summary['snapshots']:,} of {summary['snapshot_length']:,} samples"
    level = f"{_decibels(summary['level_dbfs'])}, peak {_decibels(summary['peak_dbfs'])}"
    whole = summary["measured_samples"] == summary["sample_count"]
    yield "level", level if whole else f"{level} (of {summary['measured_samples']:,} samples)"
    yield "clipping", f"{summary['clipped_share']:.2%} of samples"
    if summary["invalid_samples"]:
        yield "NaN or inf", f"{summary['invalid_samples']:,} samples"
    if summary["model_annotations"]:
        yield "annotations", f"{_counted(summary['model_annotations'])} (model-labelled)"


def _set_fields(summary: Summary) -> Iterator[Field]:
    yield "labelled", f"{summary['recordings']} recordings, {len(summary['labels'])} labels"
    if summary["labels"]:
        yield "formats", _counted(summary["formats"])
        yield "rates from", _counted(summary["rates_from"])
        yield "balance", f"the shortest label is {summary['balance']:.0%} of the longest"
    for kind, values in summary["groups"].items():
        yield f"by {kind}", _listed(values)
    if summary["duplicates"]:
        yield "duplicates", f"{summary['duplicates']} left out"
    if summary["ignored"]:
        yield "ignored", _listed([Path(path).name for path in summary["ignored"]])
    for file in summary["unlabelled"]:
        rate = _with_prefix(file["sample_rate"], "S/s")
        length = f"{file['sample_count']:,} samples"
        yield "no label", f"{file['name']}: {file['format']}, {rate}, {length}"
    yield from (("empty", folder) for folder in summary["empty_folders"])
    yield from (("left out", reason) for reason in summary["left_out"])
    yield from (("refused", reason) for reason in summary["refused"])


def _model_fields(summary: Summary) -> Iterator[Field]:
    yield "model", f"{summary['model']}: {summary['architecture']}, a {summary['kind']} model"
    yield "labels", ", ".join(summary["labels"])
    yield "rate", _with_prefix(summary["sample_rate"], "S/s", missing="any")
    yield "frequency", _with_prefix(summary["centre_frequency"], "Hz")
    if summary["kind"] == "window":
        yield "window", f"{summary['window']} samples, stride {summary['stride']}"
    if kinds := summary["settings"].get("kinds"):
        yield "taught", ", ".join(kinds)
    if summary["weights"]:
        yield "weights", f"{summary['weights']:,}"
    yield "threshold", f"unknown below a confidence of {summary['unknown_threshold']:.3g}"
    for name, value in {**summary["settings"], **summary["figures"]}.items():
        if isinstance(value, int | float | str):
            yield name.replace("_", " "), f"{value:.6g}" if isinstance(value, float) else str(value)


def _label_rows(labels: dict[str, Summary]) -> Iterator[list[str]]:
    unit = "snapshots" if all(row["snapshots"] for row in labels.values()) else "recordings"
    yield ["label", unit, "seconds", "level", "clipping", "rate"]
    for label, row in labels.items():
        rates = _listed([_with_prefix(rate, "S/s") for rate in row["sample_rates"]])
        invalid = f"  ({row['invalid_samples']:,} NaN or inf)" if row["invalid_samples"] else ""
        level, clipping = _decibels(row["level_dbfs"]), f"{row['clipped_share']:.2%}"
        yield [label, f"{row[unit]:,}", f"{row['seconds']:.3f}", level, clipping, rates + invalid]


def _with_prefix(value: float | None, unit: str, missing: str = "not known") -> str:
    if value is None:
        return missing
    scale, prefix = (1e6, "M") if abs(value) >= 1e6 else (1e3, "k")
    return f"{value / scale:.10g} {prefix}{unit}"


def _decibels(value: float | None) -> str:
    return "silent" if value is None else f"{value:.1f} dBFS"


def _counted(counts: dict[str, int]) -> str:
    return _listed([f"{count} x {name}" for name, count in counts.items()], "; ")


def _listed(values: list[str], separator: str = ", ") -> str:
    more = [f"and {len(values) - MAX_LISTED} more"] if len(values) > MAX_LISTED else []
    return separator.join(values[:MAX_LISTED] + more)
