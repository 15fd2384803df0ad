"""The technology classifier, run from its weights with numpy alone.

training/technology/network.py defines the same network in torch.
"""

import numpy as np

from ..arrays import Floats
from .file import Tensors

FEATURE_LIMIT = 3.0  # in spreads: a signal unlike any in training must not shout down the rest


def probabilities(weights: Tensors, features: Floats) -> Floats:
    standard = np.clip(
        (features - weights["mean"]) / weights["spread"], -FEATURE_LIMIT, FEATURE_LIMIT
    )
    hidden = np.maximum(standard @ weights["hidden.weight"].T + weights["hidden.bias"], 0)
    scores = hidden @ weights["output.weight"].T + weights["output.bias"]
    chances = np.exp(scores - scores.max(-1, keepdims=True))
    return chances / chances.sum(-1, keepdims=True)
