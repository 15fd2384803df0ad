"""Labelled sets: a tree of folders, a manifest, or one file that carries its own labels."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import RfclassError
from ...text import printable
from ..facts import Facts, NoSignalError
from ..layouts import public_label, split_folders
from ..opening import blaming, open_all
from ..recording import Recording
from . import manifest
from .duplicates import without_duplicates
from .folders import Tree, open_tree
from .labelled import Labelled, annotated_stretches, natural_key, normal_label
from .snapshot_labels import labelled_snapshots

log = logging.getLogger(__name__)

MAX_NAMED = 5  # warnings of one kind


@dataclass
class Survey:
    """All that was found, usable or not."""

    labelled: list[Labelled] = field(default_factory=list)
    unlabelled: list[Recording] = field(default_factory=list)
    tree: Tree = field(default_factory=Tree)
    duplicates: int = 0  # recordings left out as copies


def find_labelled(
    path: str | os.PathLike[str],
    *,
    rate: float | None = None,
    frequency: float | None = None,
    format: str | None = None,
    channel: int | None = None,
) -> list[Labelled]:
    """The labelled recordings at `path`, by label in natural order, each only once.

    A file that can't be understood stops it. One that holds no signal is left out with a warning.
    """
    found = survey(path, rate=rate, frequency=frequency, format=format, channel=channel)
    for refusal in found.tree.refusals:
        if not isinstance(refusal, NoSignalError) or not found.labelled:
            raise refusal
    if not found.labelled:
        raise RfclassError(f"{path}: {_why_nothing(found)}")
    _warn_each([f"{refusal} (left out)" for refusal in found.tree.refusals])
    _warn_each([f"{r.name}: it is in no label's folder (left out)" for r in found.unlabelled])
    _warn_each([f"{folder}: the folder is empty" for folder in found.tree.empty_folders])
    if guessed := sum(item.recording.details.model_labelled for item in found.labelled):
        log.warning("%d recordings were filed by a model; check their labels", guessed)
    return found.labelled


def survey(
    path: str | os.PathLike[str],
    *,
    rate: float | None = None,
    frequency: float | None = None,
    format: str | None = None,
    channel: int | None = None,
) -> Survey:
    root = Path(path).expanduser()
    with blaming(path):
        given = Facts.given(rate, frequency, format, channel)
    listing = root / manifest.DEFAULT_NAME if root.is_dir() else root
    if listing.suffix.lower() in manifest.SUFFIXES and listing.exists():
        found = Survey(manifest.read_manifest(listing, given))
    else:
        found = _survey_files(root, given)
    ordered = sorted(found.labelled, key=lambda item: natural_key(item.label))
    found.labelled = without_duplicates(ordered)
    found.duplicates = len(ordered) - len(found.labelled)
    return found


def _survey_files(root: Path, given: Facts) -> Survey:
    if root.is_dir():
        tree = open_tree(root, given)
    else:
        with blaming(root):
            tree = Tree([(root, recording) for recording in open_all(str(root), given)])
    found = Survey(tree=tree)
    folders = [path.relative_to(root).parts[:-1] for path, _ in tree.recordings]
    folders_label = _folders_are_labels(tree, folders)
    for (path, recording), above in zip(tree.recordings, folders, strict=True):
        with blaming(path):
            items = list(_labelled(path, recording, above, folders_label))
        found.labelled += items
        found.unlabelled += [] if items else [recording]
    return found


def _folders_are_labels(tree: Tree, folders: list[tuple[str, ...]]) -> bool:
    """They are, unless one folder holds everything and annotations tell it apart."""
    names = {split_folders(above)[0] for above in folders} - {None}
    annotations = (a for _, recording in tree.recordings for a in recording.details.annotations)
    annotated = {annotation.label for annotation in annotations if annotation.model is None}
    return len(names) > 1 or len(annotated) < 2 or bool(names & annotated)


def _labelled(
    path: Path, recording: Recording, folders: tuple[str, ...], folders_label: bool
) -> Iterator[Labelled]:
    details = recording.details
    folder_label, groups = split_folders(folders)
    groups = {**details.groups, **groups}
    if public := public_label(path):
        groups.pop("folder", None)
        yield Labelled(recording, public[0], {**groups, **public[1]})
    elif snapshots := list(labelled_snapshots(recording, groups)):
        yield from snapshots
    elif details.label:
        where = {"folder": "/".join(folders)} if folder_label else {}
        yield Labelled(recording, normal_label(details.label), {**groups, **where})
    elif folder_label and folders_label:
        yield Labelled(recording, normal_label(folder_label), groups)
    elif stretches := list(annotated_stretches(recording, groups)):
        yield from stretches
    elif folders and folders_label:  # named like groups, as rx1 and rx2, with no other label
        groups = {**details.groups, **split_folders(folders[:-1])[1]}
        yield Labelled(recording, normal_label(folders[-1]), groups)


def _why_nothing(found: Survey) -> str:
    if any(recording.details.annotations for recording in found.unlabelled):
        return (
            "its only labels were made by a model, so they are not ground truth; put the "
            "recordings in a folder for each label, or check each and remove its core:generator"
        )
    if found.unlabelled:
        return "its recordings have no labels; make a folder for each label, or a CSV manifest"
    if found.duplicates:
        return "each recording is also there under another label; remove the wrong copies"
    return "no recordings found; make a folder for each label, with SigMF, WAV or raw IQ files"


def _warn_each(messages: list[str]) -> None:
    for message in messages[:MAX_NAMED]:
        log.warning("%s", printable(message))
    if len(messages) > MAX_NAMED:
        log.warning("... and %d more like it; `rfclass info` lists all", len(messages) - MAX_NAMED)
