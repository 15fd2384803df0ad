"""Labelled sets: a tree of folders, a manifest, or one file that carries its own labels."""

import logging
import os
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import RfclassError, blaming
from ...text import printable
from ..facts import Facts
from ..opening import open_all, user_path
from ..recording import Recording
from . import manifest
from .duplicates import MAX_NAMED, without_duplicates
from .folders import Tree, open_tree
from .labelled import Labelled, natural_key
from .labelling import TreeLabeller

log = logging.getLogger(__name__)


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
    if found.tree.refused:
        raise found.tree.refused[0]
    if not found.labelled:
        raise _why_nothing(path, found)
    _warn_about(found)
    return found.labelled


def survey(
    path: str | os.PathLike[str],
    *,
    rate: float | None = None,
    frequency: float | None = None,
    format: str | None = None,
    channel: int | None = None,
) -> Survey:
    root = user_path(path)
    with blaming(path):
        given = Facts.given(rate, frequency, format, channel)
    if listing := manifest.manifest_at(root):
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
    found, labeller = Survey(tree=tree), TreeLabeller(root, tree)
    for path, recording in tree.recordings:
        with blaming(path):
            items = labeller.label(path, recording)
        found.labelled += items
        found.unlabelled += [] if items else [recording]
    if labeller.overruled:
        labels = printable(", ".join(sorted(labeller.overruled)[:MAX_NAMED]))
        log.warning("folders give the labels, so these annotations are not used: %s", labels)
    return found


def _why_nothing(path: object, found: Survey) -> RfclassError:
    if found.duplicates:
        cause = "each recording is also there under another label; remove the wrong copies"
    elif any(recording.details.annotations for recording in found.unlabelled):
        cause = (
            "its only labels were made by a model, so they are not ground truth; put the "
            "recordings in a folder for each label, or check each and remove its core:generator"
        )
    elif found.unlabelled:
        cause = "its recordings have no labels; make a folder for each label, or a CSV manifest"
    elif found.tree.left_out:
        return found.tree.left_out[0]
    else:
        cause = "no recordings found; make a folder for each label, of SigMF, WAV or raw IQ files"
    return RfclassError(f"{path}: {cause}")


def _warn_about(found: Survey) -> None:
    _warn_each([f"{refusal} (left out)" for refusal in found.tree.left_out])
    _warn_each([f"{r.name}: it is in no label's folder (left out)" for r in found.unlabelled])
    _warn_each([f"{folder}: the folder is empty" for folder in found.tree.empty_folders])
    if ignored := found.tree.ignored:
        example = printable(str(ignored[0]))
        log.info("ignoring %d files that are not recordings, such as %s", len(ignored), example)
    if guessed := sum(item.recording.details.model_labelled for item in found.labelled):
        log.warning("%d recordings were filed by a model; check their labels", guessed)


def _warn_each(messages: list[str]) -> None:
    for message in messages[:MAX_NAMED]:
        log.warning("%s", printable(message))
    if len(messages) > MAX_NAMED:
        log.warning("... and %d more like it; `rfclass info` lists all", len(messages) - MAX_NAMED)
