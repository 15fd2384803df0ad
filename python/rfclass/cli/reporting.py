"""The report that `train` and `evaluate` end with."""

import json
from pathlib import Path
from typing import Any

from ..errors import RfclassError
from ..training.outputs import PAGE, STUDY_SETTINGS, check_writable
from ..training.reports.text import as_text


def check_report_folder(folder: Path | None) -> None:
    if folder:
        if (folder / STUDY_SETTINGS).exists():
            raise RfclassError(f"{folder}: it holds a study's results; choose another folder")
        check_writable(folder / PAGE)


def show_report(report: dict[str, Any], folder: Path | None, as_json: bool) -> None:
    print(json.dumps(report) if as_json else as_text(report))
    if folder:
        from ..training.reports.evaluation import write_evaluation  # loads matplotlib

        write_evaluation(report, folder)
