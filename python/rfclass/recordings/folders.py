"""Find the recordings in a tree, among all else that people keep there."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import RfclassError
from . import wav
from .facts import Facts
from .labelled import natural_key
from .layouts import is_spectrum_twin
from .names import type_in_name
from .opening import blaming, open_all, open_pair
from .recording import Recording
from .sigmf_files import ARCHIVE, DATA_SUFFIXES, pair_by_checksum
from .sigmf_meta import META

UNTYPED_SUFFIXES = (*DATA_SUFFIXES, ".raw", ".iq", ".data", ".sdriq")
RECORDING_SUFFIXES = (META, ARCHIVE, *wav.SUFFIXES, *UNTYPED_SUFFIXES)
SYSTEM_FOLDERS = ("__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "lost+found")


@dataclass
class Tree:
    recordings: list[tuple[Path, Recording]] = field(default_factory=list)
    refusals: list[RfclassError] = field(default_factory=list)
    ignored: list[Path] = field(default_factory=list)  # files that are not recordings by name
    empty_folders: list[Path] = field(default_factory=list)


def open_tree(root: Path, given: Facts) -> Tree:
    tree = Tree()
    files = []
    for path in _walk(root, set(), tree.empty_folders):
        (files if _is_recording(path) else tree.ignored).append(path)
    metadata_files = [path for path in files if path.suffix.lower() == META]
    unpaired = (path.absolute() for path in files if path.suffix.lower() in DATA_SUFFIXES)
    pairs = pair_by_checksum(metadata_files, unpaired)
    described: set[Path | None] = set()
    for path in sorted(files, key=lambda path: path.suffix.lower() != META):
        if path.absolute() in described:
            continue
        try:
            with blaming(path):
                if path.suffix.lower() == META:
                    opened = [open_pair(path.absolute(), pairs.get(path), str(path), given)]
                else:
                    opened = open_all(str(path), given)
        except RfclassError as error:
            tree.refusals.append(error)
        else:
            described.update(recording.details.path for recording in opened)
            tree.recordings += [(path, recording) for recording in opened]
    tree.recordings.sort(key=lambda found: natural_key(found[1].name))
    return tree


def _walk(folder: Path, ancestors: set[Path], empty: list[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in ancestors:  # a link back up
        return
    with blaming(folder):
        names = sorted((path.name for path in folder.iterdir()), key=natural_key)
    paths = [folder / n for n in names if not n.startswith(".") and n not in SYSTEM_FOLDERS]
    if not paths:
        empty.append(folder)
    for path in paths:
        if path.is_dir():
            yield from _walk(path, ancestors | {real}, empty)
        elif path.is_file() or not path.exists():  # a broken link is reported when it is opened
            yield path


def _is_recording(path: Path) -> bool:
    known = path.suffix.lower() in RECORDING_SUFFIXES or type_in_name(path) is not None
    return known and not is_spectrum_twin(path)
