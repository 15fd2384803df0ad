"""Find the recordings in a tree, among all else that people keep there."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import RfclassError
from .. import gnuradio_meta, wav
from ..facts import Facts
from ..layouts import is_spectrum_twin
from ..names import type_in_name
from ..opening import blaming, open_all, open_pair
from ..recording import Recording
from ..sigmf.metadata import META
from ..sigmf.pairing import ARCHIVE, DATA_SUFFIXES, beside, pair_by_checksum
from ..stacks.stored import ARRAY_SUFFIXES
from .labelled import natural_key

UNTYPED_SUFFIXES = (*DATA_SUFFIXES, ".raw", ".iq", ".data", ".meta")
RECORDING_SUFFIXES = (META, ARCHIVE, *wav.SUFFIXES, *ARRAY_SUFFIXES, *UNTYPED_SUFFIXES)
SYSTEM_FOLDERS = ("__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "lost+found")
DOCUMENT = re.compile(
    r"read_?me|licen[cs]e|copying|notes?|todo|changelog|authors|makefile|\w+sums|icon\r", re.I
)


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
    if path.suffix.lower() in RECORDING_SUFFIXES or type_in_name(path):
        return not is_spectrum_twin(path)
    if path.suffix.lower() == gnuradio_meta.SUFFIX:  # opened with its data, or reported without
        return not path.with_suffix("").exists()
    if beside(path, gnuradio_meta.SUFFIX):
        return True
    # GNU Radio's file sinks add no extension, and people often don't.
    bare = not re.fullmatch(r"\.[a-z]\w*|\.7z", path.suffix, re.I)
    return bare and not DOCUMENT.match(path.name)
