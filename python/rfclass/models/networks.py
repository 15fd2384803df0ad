"""Rebuild a window model's network from its card."""

import torch

from ..errors import RfclassError
from .card import Card
from .ewine import EwineNetwork
from .file import Model
from .paper import PaperNetwork
from .variants import EWINE, Variant


def build_network(card: Card) -> torch.nn.Module:
    """An untrained network. The card's settings may name an `input` and an `ablation`."""
    if card.architecture == EWINE:
        return EwineNetwork(len(card.labels), card.window)
    settings = card.settings
    variant = Variant(card.architecture, settings.get("input", "IQ"), settings.get("ablation"))
    return PaperNetwork(variant, len(card.labels), card.window)


def load_network(model: Model) -> torch.nn.Module:
    """The trained network, in eval mode. No code from the model's file is run."""
    network = build_network(model.card)
    try:
        network.load_state_dict({name: torch.tensor(w) for name, w in model.weights.items()})
    except RuntimeError as error:
        raise RfclassError(
            f"{model.path or model.card.name}: its weights don't fit its card; train it again"
        ) from error
    return network.eval().requires_grad_(False)
