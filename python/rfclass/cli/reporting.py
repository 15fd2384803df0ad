"""The report that `train` and `evaluate` end with."""

import json
from pathlib import Path
from typing import Any

from .. import files
from ..errors import RfclassError
from ..training.outputs import EVALUATION_TABLE, PAGE, RESULTS, STUDY_SETTINGS
from ..training.reports.text import as_text


def check_report_folder(folder: Path | None) -> None:
    if folder:
        if (folder / STUDY_SETTINGS).exists():
            raise RfclassError(f"{folder}: it holds a study's results; choose another folder")
        files.make_folder(folder)
        files.check_output(folder / PAGE, files.PAGE)
        files.check_output(folder / RESULTS, EVALUATION_TABLE)


def show_report(report: dict[str, Any], folder: Path | None, as_json: bool) -> None:
    print(json.dumps(report) if as_json else as_text(report))
    if folder:
        from ..training.reports.evaluation import write_evaluation  # loads matplotlib

        write_evaluation(report, folder)
