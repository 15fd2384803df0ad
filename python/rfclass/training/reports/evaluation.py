"""An evaluation as a tidy CSV and an HTML page."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ...text import plot_text
from ..evaluation import NO_LABEL, UNITS, Report
from ..outputs import EVALUATION_TABLE, PAGE, RESULTS
from .page import Section, write_csv, write_page
from .text import accuracy_table, confusion_shares, details, summary

MOST_NAMED = 40  # labels on an axis
LONGEST_NAME = 24


def write_evaluation(report: Report, folder: Path) -> None:
    write_csv(folder / RESULTS, EVALUATION_TABLE, _rows(report))
    write_page(folder / PAGE, f"Evaluation of {report['model']}", _sections(report))


def _rows(report: Report) -> Iterator[Sequence[object]]:
    yield "by", "label", "answer", "count"
    names = [*report["labels"], *NO_LABEL]
    for unit in UNITS:
        if figures := report[f"by_{unit}"]:
            counts = np.array(figures["confusion"])
            for row, column in np.argwhere(counts):
                yield unit, names[row], names[column], counts[row, column]


def _sections(report: Report) -> Iterator[Section]:
    yield Section("Summary", summary(report) + details(report), accuracy_table(report))
    for unit in ("window", "transmission"):
        if figures := report[f"by_{unit}"]:
            yield Section(f"Confusion by {unit}", figure=_confusion(report["labels"], figures))
    if "roc" in (report["strangers"] or {}):
        yield Section("Strangers: ROC", figure=_roc(report["strangers"]))


def _confusion(labels: Sequence[str], figures: dict[str, Any]) -> Figure:
    shares, answers = confusion_shares(labels, figures)
    side = min(4 + len(labels) / 6, 10)
    figure = Figure((side + 1.5, side), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(100 * shares, cmap="Blues", vmin=0, vmax=100)
    figure.colorbar(image, label="% of the true label", shrink=0.7)
    axes.set(xlabel="answer", ylabel="true label")
    if len(labels) <= MOST_NAMED:
        names = [plot_text(name[-LONGEST_NAME:]) for name in answers]
        axes.set_xticks(range(len(answers)), names, rotation=90)
        axes.set_yticks(range(len(labels)), names[: len(labels)])
        for row, column in np.argwhere(shares >= 0.005):
            share = shares[row, column]
            colour = "white" if share > 0.5 else "black"
            axes.text(column, row, f"{100 * share:.0f}", c=colour, size=7, ha="center", va="center")
    return figure


def _roc(strangers: dict[str, Any]) -> Figure:
    figure = Figure((5, 5), layout="constrained")
    axes, roc, equal = figure.subplots(), strangers["roc"], strangers["equal_error_rate"]
    axes.plot(roc["known_rejected"], roc["strangers_flagged"], label=f"AUC {strangers['auc']:.3f}")
    axes.plot(equal, 1 - equal, "o", label=f"equal error rate {equal:.1%}")
    axes.plot((0, 1), (0, 1), ":", color="grey", label="chance")
    axes.set(xlabel="known transmissions called unknown", ylabel="strangers called unknown")
    axes.legend(loc="lower right")
    return figure
