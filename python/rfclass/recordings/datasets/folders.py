"""Find the recordings in a tree, among all else that people keep there."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import RfclassError, blaming
from .. import gnuradio_meta, sdrangel, wav
from ..facts import Facts, NoSignalError
from ..layouts import is_spectrum_twin
from ..names import VAGUE_SUFFIXES, type_in_name
from ..opening import open_all, open_pair
from ..plausibility import head_of, is_text
from ..recording import Recording
from ..sigmf.archive import is_archive
from ..sigmf.metadata import DATA, META
from ..sigmf.pairing import DATA_SUFFIXES, beside, pair_by_checksum
from ..stacks.stored import ARRAY_SUFFIXES
from .labelled import natural_key

SELF_LABELLING_SUFFIXES = (META, *ARRAY_SUFFIXES)
RECORDING_SUFFIXES = (DATA, sdrangel.SUFFIX, *SELF_LABELLING_SUFFIXES, *wav.SUFFIXES)
SYSTEM_FOLDERS = ("__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "lost+found")
MIN_BARE_BYTES = 1024  # a smaller file with no extension is a note or a marker
_EXTENSION = re.compile(r"\.(?:[a-z].*|7z)", re.I)  # the end of capture_433.92M is none


@dataclass
class Tree:
    recordings: list[tuple[Path, Recording]] = field(default_factory=list)
    refused: list[RfclassError] = field(default_factory=list)
    left_out: list[RfclassError] = field(default_factory=list)  # no labelled signal is lost
    ignored: list[Path] = field(default_factory=list)  # not recordings at all
    empty_folders: list[Path] = field(default_factory=list)


def open_tree(root: Path, given: Facts) -> Tree:
    tree = Tree()
    files: list[Path] = []
    for path in _walk(root, set(), tree.empty_folders):
        (files if _is_recording(path) else tree.ignored).append(path)
    metadata_files = [path for path in files if path.suffix.lower() == META]
    data_files = (path.absolute() for path in files if path.suffix.lower() in DATA_SUFFIXES)
    pairs: dict[Path, list[Path]] = {}
    for metadata_path, data_path in pair_by_checksum(metadata_files, data_files):
        pairs.setdefault(metadata_path, []).append(data_path)
    described: set[Path | None] = set()
    for path in sorted(files, key=lambda path: path.suffix.lower() != META):
        if path.absolute() in described:
            continue
        try:
            opened = _open(path, pairs.get(path), given)
        except RfclassError as error:
            # Where checksums pair the files, the labels are in the metadata and not in folders.
            stray = (path.parent == root or pairs) and not _labels_itself(path)
            harmless = stray or isinstance(error, NoSignalError)
            (tree.left_out if harmless else tree.refused).append(error)
        else:
            described.update(recording.details.path for recording in opened)
            tree.recordings += [(path, recording) for recording in opened]
    tree.recordings.sort(key=lambda found: natural_key(found[1].name))
    return tree


def _open(path: Path, data_paths: list[Path] | None, given: Facts) -> list[Recording]:
    with blaming(path):
        if data_paths:
            return [open_pair(path.absolute(), data, str(path), given) for data in data_paths]
        return open_all(str(path), given)


def _labels_itself(path: Path) -> bool:
    return path.suffix.lower() in SELF_LABELLING_SUFFIXES or is_archive(path)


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
    suffix = path.suffix.lower()
    if is_spectrum_twin(path):
        return False
    if suffix in RECORDING_SUFFIXES or is_archive(path) or type_in_name(path):
        return True
    if suffix == gnuradio_meta.SUFFIX:  # it is opened with its data, or reported without
        return not path.with_suffix("").exists()
    if suffix in VAGUE_SUFFIXES:
        return not (path.is_file() and _holds_text(path))
    if _EXTENSION.fullmatch(suffix):
        return beside(path, gnuradio_meta.SUFFIX) is not None
    # GNU Radio's file sinks add no extension, and people often don't either.
    return path.is_file() and path.stat().st_size >= MIN_BARE_BYTES and not _holds_text(path)


def _holds_text(path: Path) -> bool:
    with blaming(path):
        return is_text(head_of(path))
