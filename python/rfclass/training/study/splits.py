"""Cut a labelled set into the paper's S = P x M splits, each with signal that it never sees."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from ...errors import RfclassError
from ...recordings import Labelled, Recording
from ..carrier import CarrierReader
from ..conditioning import notes_on
from ..holdout import HELD_OUT_SHARE, cut_in_time, hold_out
from ..labelled import by_label
from ..progress import tracked
from ..protocol import Layout, lay_out, shortfall, split_number
from ..window_model import untrained_card
from ..windows import Windows
from .config import StudyConfig
from .job import Split

Pair = tuple[Recording, Recording]  # a transmission, and the one that its models never see


@dataclass(frozen=True)
class StudyData:
    labels: tuple[str, ...]
    splits: list[Split]
    unseen: str  # what the unseen signal is, in words
    notes: list[str]

    def digest(self) -> str:
        digest = hashlib.sha256()
        for split in self.splits:
            for windows in (*split.partitions, *split.unseen):
                digest.update(windows.samples.tobytes())
        return digest.hexdigest()


def cut_splits(labelled: Sequence[Labelled], config: StudyConfig) -> StudyData:
    """`config` is settled: it has a P and an M."""
    training, labels = config.training, list(by_label(labelled))[: config.devices]
    labelled = [item for item in labelled if item.label in labels]
    assert training.partitions and training.transmissions
    devices, unseen = _pairs(labelled, training.split, training.transmissions)
    card = untrained_card(labelled, training)
    reader = CarrierReader.for_card(card)
    count = cache(reader.count)
    shortest = min(
        _enough(recording, count(recording), card.window)
        for pairs in tracked(devices.values(), "Finding the carrier")
        for recording, _ in pairs
    )

    def cut(recording: Recording, wanted: int, least: int | None) -> tuple[Layout, list[Windows]]:
        available = _enough(recording, count(recording), card.window)
        layout = lay_out(available, wanted, card.window, least)
        return layout, layout.partitions(reader.take(recording, layout.positions()))

    splits, layouts = [], []
    transmissions = list(zip(*devices.values(), strict=False))
    for m, pairs in enumerate(tracked(transmissions, "Cutting partitions"), 1):
        own = [cut(recording, training.partitions, shortest) for recording, _ in pairs]
        layouts += [layout for layout, _ in own]
        fitted = len(layouts[0].starts)
        others = [cut(other, fitted, None)[1] for _, other in pairs]
        for p in range(fitted):
            partitions = [parts[p] for _, parts in own]
            fresh = _balanced([parts[p % len(parts)] for parts in others])
            number = split_number(m, p + 1, fitted)
            splits.append(Split(number, m, p + 1, layouts[0], partitions, fresh))

    notes = shortfall(layouts, training.partitions)
    notes += notes_on(card.conditioning)
    for letter, found, wanted in (
        ("K", len(devices), config.devices or len(labels)),
        ("M", len(transmissions), training.transmissions),
    ):
        if found < wanted:
            notes.append(f"The recordings allow {letter} = {found}, not {wanted}.")
    return StudyData(tuple(devices), splits, unseen, notes)


def _pairs(
    labelled: Sequence[Labelled], split: str, transmissions: int
) -> tuple[dict[str, list[Pair]], str]:
    """The first M transmissions of each device, each with its unseen one."""
    if split == "auto":
        devices = by_label(labelled)
        if all(len(items) > 1 for items in devices.values()):
            following = {label: items[1:] + items[:1] for label, items in devices.items()}
            return _matched(devices, following, transmissions), "each device's next recording"
        split = "time"
    if split == "time":
        used = [item for items in by_label(labelled).values() for item in items[:transmissions]]
        early, late = zip(*cut_in_time(used, HELD_OUT_SHARE), strict=True)
        description = f"the last {HELD_OUT_SHARE:.0%} of the same recording, set aside first"
        return _matched(by_label(early), by_label(late), transmissions), description
    parts = hold_out(labelled, split)
    pairs = _matched(by_label(parts.train), by_label(parts.held_out), transmissions)
    if len(pairs) < 2:
        raise RfclassError(f"--split {split}: under two devices are on both sides; choose another")
    return pairs, f"drawn from {parts.description}"


def _matched(
    seen: dict[str, list[Labelled]], unseen: dict[str, list[Labelled]], transmissions: int
) -> dict[str, list[Pair]]:
    return {
        label: [
            (item.recording, unseen[label][m % len(unseen[label])].recording)
            for m, item in enumerate(items[:transmissions])
        ]
        for label, items in seen.items()
        if label in unseen
    }


def _enough(recording: Recording, count: int, window: int) -> int:
    if not lay_out(count, 1, window).test:
        raise RfclassError(
            f"{recording.name}: only {count} windows have carrier, too few for a partition; "
            "leave it out, or record it again"
        )
    return count


def _balanced(classes: list[Windows]) -> list[Windows]:
    fewest = min(map(len, classes))
    return [windows[:fewest] for windows in classes]
