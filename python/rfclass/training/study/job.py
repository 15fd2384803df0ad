"""One training of a study. A worker needs this job and torch: no captures, no GNU Radio."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from ...models.card import Card
from ...models.engines.pytorch import usable_device
from ...models.variants import Variant
from ..config import TrainConfig
from ..protocol import Layout
from ..trainer import fit_network, window_accuracy
from ..windows import Windows

# The test sets. The first two judge one model; the others each have a model of their own.
PROTOCOL, UNSEEN, SHUFFLED, SHUFFLED_NOISE = "protocol", "unseen", "shuffled", "shuffled_noise"


@dataclass(frozen=True)
class Split:
    """Partition p of transmission m, of every device."""

    number: int
    transmission: int
    partition: int
    layout: Layout  # for the sizes, which all devices share
    partitions: list[Windows]
    unseen: list[Windows]


@dataclass(frozen=True)
class Job:
    split: Split
    variant: Variant
    procedure: str  # PROTOCOL, SHUFFLED or SHUFFLED_NOISE
    config: TrainConfig

    @property
    def name(self) -> str:
        cell = self.variant
        parts = (cell.architecture, cell.input, cell.ablation, self.procedure, self.split.number)
        return "-".join(str(part) for part in parts if part)


def run_job(job: Job) -> dict[str, float]:
    """The job's accuracy on each of its test sets."""
    usable_device(job.config.device)
    torch.set_num_threads(1)  # more threads would round differently from worker to worker
    # All cells of the grid share a split's seed, and so its batches.
    random = np.random.default_rng([job.config.seed, job.split.number])
    config = replace(job.config, seed=int(random.integers(2**32)))
    train, test = zip(*(_divide(job, part, random) for part in job.split.partitions), strict=True)
    card = Card(
        "window",
        job.variant.architecture,
        tuple(map(str, range(len(train)))),
        window=config.window_length,
        settings={"input": job.variant.input, "ablation": job.variant.ablation},
    )
    network, _ = fit_network(card, train, config)
    accuracies = {job.procedure: window_accuracy(network, test)}
    if job.procedure == PROTOCOL:
        accuracies[UNSEEN] = window_accuracy(network, job.split.unseen)
    return accuracies


def _divide(job: Job, partition: Windows, random: np.random.Generator) -> tuple[Windows, Windows]:
    if job.procedure == PROTOCOL:
        return job.split.layout.in_time_order(partition)
    if job.procedure == SHUFFLED_NOISE:
        parts = random.normal(0, np.sqrt(0.5), 2 * len(partition.samples)).astype(np.float32)
        partition = replace(partition, samples=parts.view(np.complex64))
    return job.split.layout.shuffled(partition, random)
