"""The card of a technology model, whose settings are all that there is to it.

`table` says whether the shipped protocols give their labels, `protocols` holds the texts of the
user's protocol files, and `kinds` the examples of each taught kind. A model of release 0.2.0 has
`features` in their place, and a small network in its weights.
"""

import importlib
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Floats
from ..protocol_file import rows_in
from .card import UNKNOWN, Card

TECHNOLOGY, SHIPPED_NAME = "technology", "subghz"
THRESHOLD = 0.5
FEATURE_LIMIT = 3.0  # in spreads: a signal unlike any in training must not shout down the rest


def technology_card(name: str = SHIPPED_NAME, table: bool = True) -> Card:
    card = Card("transmission", TECHNOLOGY, (UNKNOWN,), name, unknown_threshold=THRESHOLD)
    return with_settings(card, table=table)


def with_settings(card: Card, **changes: Any) -> Card:
    """The card with these settings, and the labels that follow from them."""
    settings = card.settings | changes
    if "features" in settings:  # the network's outputs, before anything is added to them
        settings.setdefault("network_labels", list(card.labels))
    labels = [
        *settings.get("network_labels", ()),
        *(shipped_labels() if settings.get("table") else ()),
        *(row.label for text in settings.get("protocols", ()) for row in rows_in(text)),
        *settings.get("kinds", ()),
    ]
    known = [label for label in dict.fromkeys(labels) if label != UNKNOWN]
    return replace(card, labels=(*known, UNKNOWN), settings=settings)


def with_protocols(card: Card, texts: list[str]) -> Card:
    """A later file takes the place of an earlier one whose labels it all has."""
    kept = list(card.settings.get("protocols", ()))
    for text in texts:
        labels = {row.label for row in rows_in(text)}
        kept = [old for old in kept if not {row.label for row in rows_in(old)} <= labels] + [text]
    return with_settings(card, protocols=kept)


def shipped_labels() -> tuple[str, ...]:
    # By name, as the table stands above the models, and only this kind of model needs it.
    return importlib.import_module("..protocols", __package__).LABELS


def probabilities(weights: dict[str, np.ndarray], features: Floats) -> Floats:
    """The network of release 0.2.0."""
    standard = np.clip(
        (features - weights["mean"]) / weights["spread"], -FEATURE_LIMIT, FEATURE_LIMIT
    )
    hidden = np.maximum(standard @ weights["hidden.weight"].T + weights["hidden.bias"], 0)
    scores = hidden @ weights["output.weight"].T + weights["output.bias"]
    chances = np.exp(scores - scores.max(-1, keepdims=True))
    return chances / chances.sum(-1, keepdims=True)
