"""How each window network is optimised, unless the user says otherwise."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import nn

from ..models.variants import EWINE
from .config import TrainConfig

WINDOWS_A_CLASS = 56  # in a batch of the paper's networks, within the limits below
BATCH_LIMITS = (512, 2048)
WARM_UP = 0.15  # of the steps
# Scores are averages of batch norm's outputs, so only its gains can make the network sure.
NORM_RATE_FACTOR = 5


@dataclass(frozen=True)
class Recipe:
    """Adam, for at least `epochs` passes and at least `steps` batches."""

    epochs: int
    steps: int
    batch_size: int
    learning_rate: float
    betas: tuple[float, float] = (0.9, 0.999)
    anneals: bool = False  # the rate rises, then falls in a straight line to 0

    def epochs_for(self, batches: int) -> int:
        return max(self.epochs, math.ceil(self.steps / batches))

    def optimiser(
        self, network: nn.Module, steps: int
    ) -> tuple[torch.optim.Adam, torch.optim.lr_scheduler.LambdaLR]:
        named, rate = list(network.named_parameters()), self.learning_rate
        groups = [
            {"params": [p for name, p in named if ".norm." not in name], "lr": rate},
            {"params": [p for name, p in named if ".norm." in name], "lr": rate * NORM_RATE_FACTOR},
        ]
        adam = torch.optim.Adam(groups, betas=self.betas, fused=True)

        def factor(step: int) -> float:
            rising, falling = (step + 1) / WARM_UP, (steps - step) / (1 - WARM_UP)
            return min(rising, falling, steps) / steps if self.anneals else 1.0

        return adam, torch.optim.lr_scheduler.LambdaLR(adam, factor)


def recipe_for(architecture: str, classes: int, config: TrainConfig) -> Recipe:
    if architecture == EWINE:
        recipe = Recipe(epochs=10, steps=60, batch_size=1024, learning_rate=1e-4)
    else:
        batch_size = int(np.clip(WINDOWS_A_CLASS * classes, *BATCH_LIMITS))
        recipe = Recipe(2, 500, batch_size, learning_rate=0.02, betas=(0.8, 0.95), anneals=True)
    return replace(
        recipe,
        epochs=config.epochs or recipe.epochs,
        steps=0 if config.epochs else recipe.steps,
        batch_size=config.batch_size or recipe.batch_size,
        learning_rate=config.learning_rate or recipe.learning_rate,
    )
