"""A fingerprint model's galleries, to and from its card and tensors."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import RfclassError
from .card import Card
from .file import Model
from .fingerprint import CARRIER, Gallery

FEATURES_VERSION = 2  # raise it, and add a migration, when a measurement changes its meaning
ARRAYS = ("centres", "uncertainty", "day", "packet", "per_noise", "per_noise_squared", "prior")

V1_CARRIERS = ("offset", "centre", "centre_squared", "centre_fourth", "between_tones", "leak_line")
V1_OF_THE_WHOLE_BAND = ("width", "skirts", "ripple", "ramp", "pulse")  # of the generic family
V1_KINDS: dict[str, dict[str, Any]] = {
    "lora": {"modulation": "css", "protocol": "lora"},
    "wifi": {"modulation": "ofdm", "protocol": "wifi"},
}


def galleries_of(model: Model) -> dict[str, Gallery]:
    """By the name of their kind of signal."""
    card = model.card
    name = model.path or card.name
    if card.architecture != "fingerprint":
        raise RfclassError(
            f"{name}: a {card.architecture} model holds no enrolments; "
            "train one with --arch fingerprint"
        )
    try:
        if (version := card.settings["features_version"]) > FEATURES_VERSION:
            raise RfclassError(f"{name}: a later release measured its devices; upgrade gr-rfclass")
        read = _from_version_1 if version == 1 else _gallery
        galleries = {family: read(model, family) for family in card.settings["families"]}
    except KeyError as error:
        raise RfclassError(f"{name}: damaged, it lacks {error}; copy or train it again") from error
    enrolled = [label for gallery in galleries.values() for label in gallery.labels]
    if sorted(enrolled) != sorted(card.labels):
        raise RfclassError(f"{name}: its labels are not those enrolled; use `rfclass enroll`")
    return galleries


def model_of(card: Card, galleries: dict[str, Gallery]) -> Model:
    settings = card.settings | {
        "features_version": FEATURES_VERSION,
        "families": {name: list(each.labels) for name, each in galleries.items()},
        "features": {name: list(each.features) for name, each in galleries.items()},
        "kinds": {name: list(each.kinds) for name, each in galleries.items()},
        "rasters": {name: each.raster for name, each in galleries.items()},
        "usual_noise": {name: each.usual_noise for name, each in galleries.items()},
    }
    tensors = {
        f"{name}.{key}": np.ascontiguousarray(getattr(gallery, key))
        for name, gallery in galleries.items()
        for key in ARRAYS
    }
    return Model(replace(card, settings=settings), tensors)


def _gallery(model: Model, family: str) -> Gallery:
    settings = model.card.settings
    return Gallery(
        tuple(settings["families"][family]),
        tuple(settings["features"][family]),
        tuple(settings["kinds"][family]),
        settings["rasters"][family],
        settings["usual_noise"][family],
        **{key: model.weights[f"{family}.{key}"] for key in ARRAYS},
    )


def _from_version_1(model: Model, family: str) -> Gallery:
    """Keep the features that mean the same in an isolated burst.

    It stored no kinds. Where all its devices showed pulses, they are at least known to be OOK.
    """
    settings, weights = model.card.settings, model.weights
    names, used = settings["features"][family], np.isfinite(weights[f"{family}.day"])
    lost = V1_OF_THE_WHOLE_BAND if family == "generic" else ()
    kept = [column for column, name in enumerate(names) if used[column] and name not in lost]
    arrays = {
        key: weights[f"{family}.{key}"][..., kept] for key in ARRAYS if key != "per_noise_squared"
    }
    kinds = [V1_KINDS[family]] if family in V1_KINDS else []
    if not kinds and used[pulse := names.index("pulse")]:
        kinds = [{"modulation": "ook"}] * bool(
            np.isfinite(weights["generic.centres"][:, pulse]).all()
        )
    return Gallery(
        tuple(settings["families"][family]),
        tuple(CARRIER if names[column] in V1_CARRIERS else names[column] for column in kept),
        tuple(kinds),
        100e3 if family == "lora" else 0.0,
        usual_noise=0.0,
        per_noise_squared=np.zeros(len(kept)),
        **arrays,
    )
