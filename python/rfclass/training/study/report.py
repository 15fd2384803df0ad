"""A study as text, JSON, two CSV files and an HTML page."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...text import aligned, printable
from ..outputs import PAGE, RESULTS, STUDY_TABLE, SUMMARY
from ..reports.page import Section, write_csv, write_page
from ..reports.text import Table
from .config import NO_ABLATION
from .figures import figures
from .job import PROTOCOL, SHUFFLED, UNSEEN
from .results import CONFIDENCE, FINDINGS, Results

SCHEMA = 1
RECONSTRUCTION = (
    "The layer sizes are a reconstruction from the paper's weight counts, the optimiser is ours, "
    "and 99 windows are left out between training and test so that they share no sample."
)
SHUFFLED_WARNING = (
    "Shuffled test windows overlap the training windows. shuffled_noise is what the same "
    "procedure scores on pure noise, where there is nothing to learn."
)


def write_study(results: Results, folder: Path) -> None:
    write_csv(folder / RESULTS, STUDY_TABLE, _each_training(results))
    means = list(_means(results))
    write_csv(
        folder / SUMMARY, STUDY_TABLE, [list(means[0]), *(list(row.values()) for row in means)]
    )
    write_page(folder / PAGE, "Complex- and real-valued networks compared", _sections(results))


def as_text(results: Results) -> str:
    tables = [table for table in (_grid(results), _findings(results)) if table[1:]]
    return "\n\n".join([*map(aligned, tables), "\n".join(map(printable, _summary(results)))])


def as_json(results: Results) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "settings": results.settings,
        "unseen": results.data.unseen,
        "notes": results.data.notes,
        "results": list(_means(results)),
    }


def _each_training(results: Results) -> Iterator[Sequence[object]]:
    place = ("split", "transmission", "partition")
    yield "architecture", "input", "ablation", *place, "test_set", "accuracy"
    for cell, by_test_set in results.accuracies.items():
        names = cell.architecture, cell.input, cell.ablation or NO_ABLATION
        for test_set, accuracies in by_test_set.items():
            for split, accuracy in zip(results.data.splits, accuracies, strict=True):
                numbers = split.number, split.transmission, split.partition
                yield *names, *numbers, test_set, round(accuracy, 6)


def _means(results: Results) -> Iterator[dict[str, Any]]:
    for cell in results.accuracies:
        for test_set in results.test_sets:
            estimate = results.estimate(cell, test_set)
            mean, margin = estimate.mean, estimate.margin
            yield {
                "architecture": cell.architecture,
                "input": cell.input,
                "ablation": cell.ablation or NO_ABLATION,
                "test_set": test_set,
                "splits": len(results.data.splits),
                "accuracy": round(mean, 6),
                "ci_low": None if margin is None else round(max(mean - margin, 0), 6),
                "ci_high": None if margin is None else round(min(mean + margin, 1), 6),
                "chance": round(results.chance, 6),
            }


def _summary(results: Results) -> list[str]:
    data = results.data
    return [
        f"{len(data.labels)} devices, so chance is {results.chance:.1%}. {len(data.splits)} of "
        f"{results.total_splits} splits, {results.settings['epochs']} epochs each.",
        f"Accuracy is in % of windows, with a {CONFIDENCE:.0%} interval over the splits. "
        "Splits of one recording are alike, so it says nothing of other days or places.",
        f"{PROTOCOL}: windows just after the training windows. {UNSEEN}: {data.unseen}.",
        *([SHUFFLED_WARNING] if SHUFFLED in results.test_sets else []),
        *data.notes,
    ]


def _grid(results: Results) -> Table:
    return [["network, input, ablation", *results.test_sets]] + [
        [
            " ".join(filter(None, (cell.architecture, cell.input, cell.ablation))),
            *(results.estimate(cell, test_set).points() for test_set in results.test_sets),
        ]
        for cell in results.accuracies
    ]


def _findings(results: Results) -> Table:
    return [["difference, in points", "the paper", PROTOCOL, UNSEEN]] + [
        [name, found, *(estimate.points("+") for estimate in results.differences(*cells))]
        for name, found, *cells in FINDINGS
        if all(cell in results.accuracies for cell in cells)
    ]


def _sections(results: Results) -> Iterator[Section]:
    yield Section("Summary", [*_summary(results), RECONSTRUCTION])
    if (findings := _findings(results))[1:]:
        yield Section("The paper's findings", ["Differences are paired by split."], findings)
    for title, figure in figures(results):
        yield Section(title, figure=figure)
    yield Section("The grid", table=_grid(results))
    settings = {**results.settings, "labels": ", ".join(results.data.labels)}
    yield Section("Settings", [f"{name}: {value}" for name, value in settings.items()])
