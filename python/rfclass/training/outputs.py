"""Where results go. A bad place is refused before the work, not after it."""

import tempfile
from pathlib import Path

from ..errors import RfclassError
from ..files import FileKind

RESULTS, PAGE, STUDY_SETTINGS = "results.csv", "report.html", "settings.json"
SUMMARY = "summary.csv"
EVALUATION_TABLE = FileKind.csv("an evaluation's table", "by", "label", "answer")
STUDY_TABLE = FileKind.csv("a study's table", "architecture", "input", "ablation")


def check_writable(file: Path) -> None:
    if file.exists() and not file.is_file():
        raise RfclassError(f"{file}: not a file; name the file to write")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=file.resolve().parent).close()
    except OSError as error:
        raise RfclassError(
            f"{file}: can't be written ({error.strerror}); choose another place"
        ) from error
