"""Keep each finished training, so that an interrupted study resumes."""

import json
from pathlib import Path
from typing import Any

from ...errors import RfclassError
from ...files import FileKind, replacing
from ..outputs import PAGE, RESULTS, STUDY_SETTINGS

FORMAT_VERSION = 1
STORED = FileKind.json("part of a study")


class Store:
    """A folder of results that all come from the same settings."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self._finished = folder / "finished"
        file, settings = folder / STUDY_SETTINGS, {"format_version": FORMAT_VERSION} | settings
        if file.exists():
            earlier = _read(file)
            if changed := [name for name in settings if earlier.get(name) != settings[name]]:
                raise RfclassError(
                    f"{folder}: it holds a study with different settings ({', '.join(changed)}); "
                    f"use those in its {STUDY_SETTINGS}, or another folder"
                )
        elif any((folder / name).exists() for name in (RESULTS, PAGE, self._finished.name)):
            raise RfclassError(
                f"{folder}: it holds results of unknown settings; use another folder"
            )
        else:
            _write(file, settings)
        self._finished.mkdir(exist_ok=True)

    def __contains__(self, job: str) -> bool:
        return self._file(job).exists()

    def __getitem__(self, job: str) -> dict[str, float]:
        return _read(self._file(job))

    def __setitem__(self, job: str, accuracies: dict[str, float]) -> None:
        _write(self._file(job), accuracies)

    def _file(self, job: str) -> Path:
        return self._finished / f"{job}.json"


def _read(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (ValueError, TypeError) as error:
        raise RfclassError(f"{file}: damaged ({error}); delete it") from error


def _write(file: Path, fields: dict[str, Any]) -> None:
    with replacing(file, STORED) as scratch:
        scratch.write_text(json.dumps(fields, indent=1))
