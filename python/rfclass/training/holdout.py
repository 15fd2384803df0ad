"""Set aside the signal that a model is judged on, before training sees any of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import RfclassError
from ..models.card import Conditioning
from ..recordings import Labelled, Recording, natural_key
from .carrier import conditioned, model_rate
from .conditioning import choose_conditioning
from .labelled import by_label

HELD_OUT_SHARE = 0.2
BY_POSITION = ("auto", "recording", "time")


@dataclass(frozen=True)
class HoldOut:
    train: list[Labelled]
    held_out: list[Labelled]
    description: str


def hold_out(
    labelled: Sequence[Labelled], split: str, share: float = HELD_OUT_SHARE, any_rate: bool = False
) -> HoldOut:
    """`split` is auto, recording, time, a group such as day, or one member such as day=Day2.

    `any_rate` is for a model that works on bursts, and so has no sample rate of its own.
    """
    split = _users_own_split(labelled) if split == "auto" else split
    if split not in BY_POSITION:
        return _by_group(labelled, split, any_rate)
    train, held_out, to_cut = [], [], []
    slowest = min(labelled, key=lambda item: item.recording.sample_rate)
    for label, items in by_label(labelled).items():
        if split == "recording" and len(items) == 1:
            raise RfclassError(
                f"{items[0].recording.name}: the only recording of {label!r}; use --split time"
            )
        if split == "time" or len(items) == 1:
            to_cut += items
        else:
            count = max(round(share * len(items)), 1)
            items.sort(key=lambda item: item is not slowest)  # it sets the model's rate
            train += items[:-count]
            held_out += items[-count:]

    parts = [f"the last {len(held_out)} of {len(labelled)} recordings"] if held_out else []
    if to_cut:
        parts.append(f"about the last {share:.0%} of the signal in {len(to_cut)} recordings")
        for early, late in cut_in_time(to_cut, share):
            train.append(early)
            held_out.append(late)
    order = {label: index for index, label in enumerate(by_label(labelled))}
    train.sort(key=lambda item: order[item.label])
    return HoldOut(train, held_out, " and ".join(parts))


def _users_own_split(labelled: Sequence[Labelled]) -> str:
    """Where there are train/ and test/ folders, the test one; or else a validation one."""
    folders = {item.groups.get("split", "") for item in labelled}
    for prefix in ("test", "val"):
        named = sorted(folder for folder in folders if folder.lower().startswith(prefix))
        if named and len(folders) > 1 and all(folders):
            return f"split={named[0]}"
    return "auto"


def members(labelled: Sequence[Labelled], split: str) -> tuple[list[Labelled], list[Labelled], str]:
    """The recordings in other members of a group, those in the named or last one, and its name."""
    group, _, value = split.partition("=")
    values = sorted({i.groups[group] for i in labelled if group in i.groups}, key=natural_key)
    if not values:
        known = ", ".join(sorted({name for item in labelled for name in item.groups})) or "none"
        raise RfclassError(
            f"--split {split}: no recording has a {group!r} (groups found: {known}); "
            "give it in folder names or a manifest"
        )
    value = value or values[-1]
    if value not in values:
        raise RfclassError(f"--split {split}: no such {group}; choose from {', '.join(values)}")
    if unplaced := [item for item in labelled if group not in item.groups]:
        raise RfclassError(f"{unplaced[0].recording.name}: it has no {group}; give it one")
    others = [item for item in labelled if item.groups[group] != value]
    return others, [item for item in labelled if item.groups[group] == value], f"{group} {value}"


def _by_group(labelled: Sequence[Labelled], split: str, any_rate: bool) -> HoldOut:
    train, held_out, name = members(labelled, split)
    labels = by_label(train)
    too_few = len(labels) < min(2, len(by_label(labelled)))
    if too_few or not any(item.label in labels for item in held_out):
        raise RfclassError(
            f"--split {split}: without {name}, too few of its labels are left to train on; "
            "record them elsewhere too, or choose another split"
        )
    if not any_rate and model_rate(held_out) < model_rate(train):
        raise RfclassError(
            f"--split {split}: {name} has a lower sample rate than any that would be trained on; "
            "hold out another"
        )
    return HoldOut(train, held_out, f"all {len(held_out)} recordings of {name}")


def cut_in_time(labelled: Sequence[Labelled], share: float) -> list[tuple[Labelled, Labelled]]:
    """Each recording in two, with about `share` of its signal in the later part."""
    conditioning, pairs = choose_conditioning(labelled), []
    for item in labelled:
        whole = item.recording
        count, cut = whole.sample_count or 0, _cut(whole, conditioning, share)
        early, late = whole.slice(0, cut), whole.slice(cut, count - cut)
        pairs.append((replace(item, recording=early), replace(item, recording=late)))
    return pairs


def _cut(recording: Recording, conditioning: Conditioning, share: float) -> int:
    """Between two bursts if that comes near the share, else inside one."""
    count = recording.sample_count or 0
    if length := recording.snapshot_length:
        return int((1 - share) * count / length) * length
    stretches = conditioned(recording, recording.sample_rate, conditioning)
    bursts = [(b.start, b.stop) for stretch in stretches for b in stretch.bursts if b.ended]
    starts, stops = np.array(bursts or [(0, count)]).T
    passed = np.cumsum(stops - starts)
    wanted = (1 - share) * passed[-1]
    nearest = int(np.abs(passed - wanted).argmin())
    if len(bursts) > 1:
        nearest = min(nearest, len(bursts) - 2)
        if share / 2 <= 1 - passed[nearest] / passed[-1] <= 3 * share:
            return int(stops[nearest] + starts[nearest + 1]) // 2
    inside = np.searchsorted(passed, wanted)
    return int(stops[inside] - (passed[inside] - wanted))
