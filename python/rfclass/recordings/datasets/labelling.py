"""Which label each recording of a tree gets."""

from pathlib import Path
from urllib.parse import unquote

from ...text import file_name
from ..layouts import label_among_groups, public_label, split_folders
from ..recording import Recording
from .folders import Tree
from .labelled import Labelled, annotated_stretches, normal_label
from .snapshot_labels import labelled_snapshots


class TreeLabeller:
    """The first that applies: a public set's layout, the file's own, its folder, annotations."""

    def __init__(self, root: Path, tree: Tree) -> None:
        self._root = root
        self.overruled: set[str] = set()  # labels of annotations that a folder's name replaced
        places = {self._folders(path) for path, _ in tree.recordings}
        self._branches = {place[:depth] for place in places for depth in range(len(place))}
        names = {split_folders(place)[0] for place in places} - {None}
        annotated = set().union(*(_true_labels(recording) for _, recording in tree.recordings))
        # One folder that holds everything is no label if annotations tell its signals apart.
        self._folders_label = len(names) > 1 or len(annotated) < 2 or bool(names & annotated)

    def label(self, path: Path, recording: Recording) -> list[Labelled]:
        details, folders = recording.details, self._folders(path)
        folder, groups = split_folders(folders)
        groups = {**details.groups, **groups}
        if public := public_label(path, in_label_folder=folder is not None):
            groups.pop("folder", None)
            return [Labelled(recording, public[0], {**groups, **public[1]})]
        if snapshots := list(labelled_snapshots(recording, groups)):
            return snapshots
        if details.label:
            where = {"folder": "/".join(folders)} if folder else {}
            return [Labelled(recording, normal_label(details.label), {**groups, **where})]
        if folder and self._folders_label:
            self.overruled |= _true_labels(recording) - {_folder_label(folder)}
            return [Labelled(recording, _folder_label(folder), groups)]
        stretches = list(annotated_stretches(recording, groups))
        if stretches or not folders or folders in self._branches or not self._folders_label:
            return stretches
        folder, groups = label_among_groups(folders)
        return [Labelled(recording, _folder_label(folder), {**details.groups, **groups})]

    def _folders(self, path: Path) -> tuple[str, ...]:
        return path.relative_to(self._root).parts[:-1]


def _true_labels(recording: Recording) -> set[str]:
    return {a.label for a in recording.details.annotations if a.model is None}


def _folder_label(folder: str) -> str:
    """`rfclass record` escapes what a folder's name can't hold; this undoes it."""
    return normal_label(unquote(folder) if file_name(unquote(folder)) == folder else folder)
