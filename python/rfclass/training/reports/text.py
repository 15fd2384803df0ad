"""An evaluation as plain text."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...text import aligned, printable
from ..evaluation import NO_LABEL, UNITS, Report

WIDEST_MATRIX = 32  # labels; past that, each row shows only its commonest mistake

Table = list[list[str]]  # the first row is the heading


def as_text(report: Report) -> str:
    blocks = ["\n".join(map(printable, summary(report)))]
    if report["by_transmission"]:
        unit = report["accuracy_by"] if report[f"by_{report['accuracy_by']}"] else "transmission"
        blocks.append(aligned(accuracy_table(report)))
        blocks.append(f"Confusion by {unit}, in % of each true label:")
        blocks.append(aligned(_confusion_table(report["labels"], report[f"by_{unit}"])))
    if remarks := details(report):
        blocks.append("\n".join(map(printable, remarks)))
    return "\n\n".join(blocks)


def summary(report: Report) -> list[str]:
    lines = [f"{report['model']}: {report['architecture']}, {len(report['labels'])} labels"]
    lines.append(f"Judged on {report['held_out']}.")
    if report["accuracy"] is not None:
        chance = f"; chance is {report['chance']:.1%}" if report["chance"] else ""
        lines.append(f"Accuracy {report['accuracy']:.1%} by {report['accuracy_by']}{chance}.")
    if report.get("protocol_accuracy") is not None:
        lines.append(
            f"The paper's protocol gives {report['protocol_accuracy']:.1%}, "
            "on windows that lie next to the training windows."
        )
    return [*lines, report["verdict"]]


def details(report: Report) -> list[str]:
    lines = _strangers(report["strangers"]) if report["strangers"] else []
    for name, value in report.get("training", {}).items():
        if not isinstance(value, list | dict):
            shown = f"{value:.4g}" if isinstance(value, float) else value
            lines.append(f"{name.replace('_', ' ').capitalize()}: {shown}")
    return lines + report["notes"]


def accuracy_table(report: Report) -> Table:
    rows = [["by", "accuracy", "mean of labels", "right", "of"]]
    for unit in UNITS:
        if figures := report[f"by_{unit}"]:
            shares = (f"{figures[name]:.1%}" for name in ("accuracy", "balanced_accuracy"))
            rows.append([unit, *shares, f"{figures['right']:,}", f"{figures['count']:,}"])
    return rows


def confusion_shares(
    labels: Sequence[str], figures: dict[str, Any]
) -> tuple[np.ndarray, list[str]]:
    """Each row's shares and the columns' names, less the "no label" columns that are empty."""
    counts, names = np.array(figures["confusion"]), [*labels, *NO_LABEL]
    used = np.flatnonzero(counts.any(0) | (np.arange(len(names)) < len(labels)))
    return counts[:, used] / counts.sum(1, keepdims=True).clip(1), [names[i] for i in used]


def _confusion_table(labels: Sequence[str], figures: dict[str, Any]) -> Table:
    shares, answers = confusion_shares(labels, figures)
    if len(labels) > WIDEST_MATRIX:
        table = [["true label", "right", "most taken for", ""]]
        for index, (label, row) in enumerate(zip(labels, 100 * shares, strict=True)):
            right, row[index] = row[index], 0
            mistake = [answers[row.argmax()], f"{row.max():.0f}"] if row.any() else ["", ""]
            table.append([label, f"{right:.0f}", *mistake])
        return table
    numbers = [str(number) for number in range(1, len(labels) + 1)]
    table = [["", *numbers, *answers[len(labels) :]]]
    for number, label, row in zip(numbers, labels, 100 * shares, strict=True):
        table.append([f"{number:>2} {label}", *(f"{share:.0f}" if share else "." for share in row)])
    return table


def _strangers(figures: dict[str, Any]) -> list[str]:
    lines = [
        f"Labels that the model never saw: {', '.join(figures['labels'])}.",
        f"{figures['flagged']} of their {figures['count']} transmissions were called unknown, "
        f"at the threshold of {figures['threshold']:.3g}.",
    ]
    if "auc" in figures:
        lines.append(
            f"AUC {figures['auc']:.3f}, equal error rate {figures['equal_error_rate']:.1%}."
        )
    return lines
