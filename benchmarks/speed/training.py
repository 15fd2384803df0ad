"""One 25-device split: our trainer against a plain PyTorch loop that runs each window apart.

Both have the same network, optimiser, schedule and batch size. Ours is timed at the fewest epochs
of a few that reach the plain loop's test accuracy.
"""

import time
from collections.abc import Iterator

import numpy as np
import torch
from gnuradio.rfclass.arrays import planes
from gnuradio.rfclass.models.card import Card
from gnuradio.rfclass.models.engines.memory import keep_freed_memory
from gnuradio.rfclass.models.engines.pytorch import torch_threads
from gnuradio.rfclass.models.networks import build_network
from gnuradio.rfclass.recordings import Labelled, Recording
from gnuradio.rfclass.signals import Fleet
from gnuradio.rfclass.training.config import TrainConfig
from gnuradio.rfclass.training.recipe import recipe_for
from gnuradio.rfclass.training.study.config import StudyConfig
from gnuradio.rfclass.training.study.splits import cut_splits
from gnuradio.rfclass.training.trainer import fit_network, window_accuracy
from gnuradio.rfclass.training.windows import Windows

from ..harness import Row

DEVICES = 25
PLAIN_EPOCHS = 6
OUR_EPOCHS = (8, 10, 12, 16, 24)


def measure() -> Iterator[Row]:
    card, train, test = one_split()
    keep_freed_memory()
    with torch_threads(1):
        fit_network(card, [windows[:20] for windows in train], TrainConfig("cvnn", epochs=1))
        began = time.process_time()
        network = plain_loop(card, train)
        plain_seconds, target = time.process_time() - began, window_accuracy(network, test)
        for epochs in OUR_EPOCHS:
            config = TrainConfig("cvnn", epochs=epochs, random_phase=False)
            began = time.process_time()
            network, _ = fit_network(card, train, config)
            seconds, accuracy = time.process_time() - began, window_accuracy(network, test)
            if accuracy >= target:
                break
    what = f"train one {DEVICES}-device split to {accuracy:.1%}"
    what += "" if accuracy >= target else " (SHORT OF THE PEER)"
    peer = f"window-by-window loop, to {target:.1%}"
    yield Row(what, seconds, "CPU s", peer, plain_seconds, lower_is_better=True)


def one_split() -> tuple[Card, tuple[Windows, ...], tuple[Windows, ...]]:
    fleet = Fleet("lora")
    scenes = {Fleet.label(unit): fleet.record(unit, day=0, packets=3) for unit in range(DEVICES)}
    labelled = [
        Labelled(Recording.from_array(scene.samples, fleet.rate), label)
        for label, scene in scenes.items()
    ]
    (split,) = cut_splits(labelled, StudyConfig(TrainConfig(partitions=1)).settled()).splits
    train, test = zip(*map(split.layout.in_time_order, split.partitions), strict=True)
    return Card("window", "cvnn", tuple(scenes)), train, test


def plain_loop(card: Card, classes: tuple[Windows, ...]) -> torch.nn.Module:
    slices = np.concatenate([c.samples[c.starts[:, None] + np.arange(c.length)] for c in classes])
    inputs = torch.from_numpy(planes(slices))
    targets = torch.arange(len(classes)).repeat_interleave(len(classes[0]))
    torch.manual_seed(0)
    recipe = recipe_for("cvnn", len(classes), TrainConfig())
    network, batches = build_network(card), round(len(inputs) / recipe.batch_size)
    optimiser, schedule = recipe.optimiser(network, PLAIN_EPOCHS * batches)
    for _ in range(PLAIN_EPOCHS):
        for batch in torch.randperm(len(inputs)).tensor_split(batches):
            loss = torch.nn.functional.cross_entropy(network(inputs[batch]), targets[batch])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return network.eval()
