"""The classifier on the detector's features. models/technology.py runs it without torch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ...arrays import Floats
from ...errors import RfclassError
from ...models.card import UNKNOWN, Card
from ...models.file import Model
from ...models.technology import FEATURE_LIMIT
from ...pipeline.technology.features import FEATURES, STRUCTURES, VERSION
from ..config import TrainConfig

HIDDEN = 64
STEPS, BATCH, LEARNING_RATE, WEIGHT_DECAY = 3000, 128, 5e-3, 0.05
STRUCTURE_SPREAD, MIN_SPREAD = 0.5, 0.15
JITTER = 0.2  # in spreads
STRANGER_SHARE = 0.25  # of a batch
STRANGER_REACH = (0.25, 1.0)  # the share of an example's features that is redrawn to make one
THRESHOLD = 0.5


@dataclass(frozen=True)
class Example:
    features: Floats
    label: str


class Classifier(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, mean: Tensor, spread: Tensor, classes: int) -> None:
        super().__init__()
        self.register_buffer("mean", mean)
        self.register_buffer("spread", spread)
        self.limit = FEATURE_LIMIT
        self.hidden, self.output = nn.Linear(FEATURES, HIDDEN), nn.Linear(HIDDEN, classes)

    def forward(self, features: Tensor) -> Tensor:
        standard = ((features - self.mean) / self.spread).clamp(-self.limit, self.limit)
        return self.output(self.hidden(standard).relu())


def fit_classifier(
    examples: Sequence[Example], labels: Sequence[str], config: TrainConfig, shape_doubt: float = 0
) -> tuple[Model, Classifier]:
    """A share `shape_doubt` of each batch gets other examples' shapes, to lean on structure."""
    labels = (*(label for label in labels if label != UNKNOWN), UNKNOWN)
    features = torch.from_numpy(np.stack([example.features for example in examples]))
    targets = torch.tensor([labels.index(example.label) for example in examples])
    chances = 1 / targets.bincount()[targets].float().sqrt()
    batch = config.batch_size or BATCH
    steps = config.epochs * -(-len(examples) // batch) if config.epochs else STEPS
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(config.seed)
        network = Classifier(*_standardisation(features), len(labels))
        rate = config.learning_rate or LEARNING_RATE
        optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=WEIGHT_DECAY)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
        for _ in range(steps):
            chosen = torch.multinomial(chances, batch, replacement=True)
            inputs, wanted = _varied(features[chosen], network, shape_doubt), targets[chosen]
            if not shape_doubt:
                inputs, wanted = _with_strangers(inputs, wanted, network)
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(inputs), wanted).backward()
            optimiser.step()
            schedule.step()
    if not all(values.isfinite().all() for values in network.parameters()):
        raise RfclassError(f"training diverged; give a --learning-rate below {rate:g}")
    card = Card(
        kind="transmission",
        architecture="technology",
        labels=labels,
        unknown_threshold=THRESHOLD,
        settings={"features": VERSION},
        figures={"examples": len(examples), "steps": steps},
    )
    return Model.of(card, network.eval()), network


def _standardisation(features: Tensor) -> tuple[Tensor, Tensor]:
    mean, spread = features.mean(0), features.std(0, correction=0).clamp(min=MIN_SPREAD)
    mean[:STRUCTURES], spread[:STRUCTURES] = 0, STRUCTURE_SPREAD
    return mean, spread


def _varied(features: Tensor, network: Classifier, shape_doubt: float) -> Tensor:
    shapes = features[:, STRUCTURES:]
    swapped = torch.rand(len(shapes), 1) < shape_doubt
    shapes = torch.where(swapped, shapes[torch.randperm(len(shapes))], shapes)
    shapes = shapes + JITTER * network.spread[STRUCTURES:] * torch.randn_like(shapes)
    return torch.cat([features[:, :STRUCTURES], shapes], dim=1)


def _with_strangers(
    features: Tensor, targets: Tensor, network: Classifier
) -> tuple[Tensor, Tensor]:
    """Users bring few foreign signals or none, so `unknown` also learns what is near no class."""
    near = features[: max(1, int(STRANGER_SHARE * len(features)))]
    redrawn = torch.rand_like(near) < torch.empty(len(near), 1).uniform_(*STRANGER_REACH)
    anything = network.mean + network.spread * FEATURE_LIMIT * (2 * torch.rand_like(near) - 1)
    unknown = torch.full((len(near),), network.output.out_features - 1)
    return torch.cat([features, torch.where(redrawn, anything, near)]), torch.cat(
        [targets, unknown]
    )
