"""Fit a window model: the paper's networks by its protocol, eWINE's on snapshots."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import torch

from ..errors import RfclassError
from ..models.card import Card
from ..models.compiled import compile_network
from ..models.file import Model
from ..models.variants import EWINE
from ..recordings import Labelled, Recording
from .carrier import CarrierReader, model_rate
from .conditioning import choose_conditioning, notes_on
from .config import PAPER_PARTITIONS, TrainConfig
from .isolated import IsolatedReader, isolated_rate
from .labelled import by_label, evenly
from .progress import tracked
from .protocol import Layout, lay_out, pitch, shortfall
from .trainer import fit_network, window_accuracy
from .windows import Windows

SNAPSHOT_BLOCKS = 64  # reads from a snapshot set that is too big to keep

Active = list[tuple[CarrierReader, Recording, int]]  # with the count of windows that it gives


@dataclass
class _Taken:
    """The windows of one label."""

    train: list[Windows] = field(default_factory=list)
    test: list[Windows] = field(default_factory=list)
    layouts: list[Layout] = field(default_factory=list)
    capped: bool = False


def fit(labelled: list[Labelled], config: TrainConfig) -> tuple[Model, torch.nn.Module]:
    card = untrained_card(labelled, config)
    train, test, notes = _gather(labelled, card, config)
    network, epochs = fit_network(card, train, config, partial(tracked, description="Training"))
    figures = {"epochs": epochs, "training_windows": sum(map(len, train)), "notes": notes}
    if any(map(len, test)):
        figures["protocol_accuracy"] = window_accuracy(network, test)
    network.cpu()
    return Model.of(replace(card, figures=figures), network, compile_network(network)), network


def untrained_card(labelled: Sequence[Labelled], config: TrainConfig) -> Card:
    ewine = config.architecture == EWINE
    card = Card(
        kind="window",
        architecture=str(config.architecture),
        labels=tuple(by_label(labelled)),
        window=config.window_length,
        stride=config.window_length if ewine else 1,
        settings={} if ewine else {"input": config.variant.input, "ablation": config.ablation},
    )
    if config.isolate:
        settings = card.settings | {"isolate": True}
        return replace(card, sample_rate=isolated_rate(labelled), settings=settings)
    frequencies = {item.recording.frequency for item in labelled}
    return replace(
        card,
        sample_rate=model_rate(labelled),
        centre_frequency=frequencies.pop() if len(frequencies) == 1 else None,
        conditioning=replace(choose_conditioning(labelled), level=not ewine),
    )


def _reader(card: Card, item: Labelled) -> CarrierReader:
    reader = CarrierReader.for_card(card)
    return IsolatedReader(**vars(reader), band=item.band) if "isolate" in card.settings else reader


def _gather(
    labelled: Sequence[Labelled], card: Card, config: TrainConfig
) -> tuple[list[Windows], list[Windows], list[str]]:
    """Each label's training and test windows, and what the user should know of them."""
    budget = config.max_samples // len(card.labels)
    take = _snapshots if card.architecture == EWINE else _partitions
    train, test, layouts, capped = [], [], [], False
    for label, items in tracked(by_label(labelled).items(), "Reading recordings"):
        whole = [item.recording for item in items[: config.transmissions]]
        recordings = [_thinned(recording, budget // len(whole)) for recording in whole]
        readers = [_reader(card, item) for item in items]
        active = [
            (reader, recording, count)
            for reader, recording in zip(readers, recordings, strict=False)
            if (count := reader.count(recording))
        ]
        if not active:
            raise RfclassError(
                f"{recordings[0].name}: no carrier found to train {label!r} on; "
                "record it again with the transmitter nearer, or remove that label"
            )
        taken = take(active, budget, config)
        train.append(Windows.joined(taken.train))
        test.append(Windows.joined(taken.test or [taken.train[0][:0]]))
        layouts += taken.layouts
        capped |= taken.capped or recordings != whole

    notes = notes_on(card.conditioning)
    notes += shortfall(layouts, config.partitions or PAPER_PARTITIONS)
    if capped:
        notes.append(
            f"Training kept about {config.max_samples:,} samples, evenly spread; "
            "--max-samples raises that."
        )
    return train, test, notes


def _thinned(recording: Recording, budget: int) -> Recording:
    """Snapshots are unrelated, so those that won't be kept need not be conditioned either."""
    length, count = recording.snapshot_length, recording.sample_count or 0
    if not length or count <= budget:
        return recording
    block = length * (budget // (length * SNAPSHOT_BLOCKS) or 1)
    starts = evenly(range(0, count - block + 1, block), budget // block or 1)
    rows = np.concatenate([recording.read(start, block) for start in starts]).reshape(-1, length)
    return Recording.from_array(rows, recording.sample_rate, recording.frequency, recording.name)


def _partitions(active: Active, budget: int, config: TrainConfig) -> _Taken:
    wanted = config.partitions or PAPER_PARTITIONS
    allowed = budget // pitch(config.window_length) or 1
    chosen = evenly(active, allowed)
    taken = _Taken(capped=len(chosen) < len(active))
    for reader, recording, count in chosen:
        layout = lay_out(count, wanted, reader.window)
        taken.layouts.append(layout)
        starts = tuple(evenly(layout.starts, allowed // len(chosen)))
        taken.capped |= starts != layout.starts
        layout = replace(layout, starts=starts)
        for partition in layout.partitions(reader.take(recording, layout.positions())):
            train, test = layout.in_time_order(partition)
            taken.train.append(train)
            taken.test.append(test)
    return taken


def _snapshots(active: Active, budget: int, config: TrainConfig) -> _Taken:
    total = sum(count for *_, count in active)
    positions = np.array(evenly(range(total), budget // config.window_length or 1))
    taken = _Taken(capped=len(positions) < total)
    for reader, recording, count in active:
        if len(own := positions[(positions >= 0) & (positions < count)]):
            taken.train.append(reader.take(recording, own))
        positions -= count
    return taken
