"""Fit a fingerprint model."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...models.card import Card
from ...models.file import Model
from ...models.fingerprint import Gallery, tensors_of
from ...pipeline.fingerprint.families import FAMILIES
from ...recordings import Labelled, natural_key
from ..conditioning import notes_on
from ..config import TrainConfig
from ..labelled import by_label
from .calibration import Calibration, calibrate
from .examples import measure_devices
from .spreads import fit_gallery
from .survey import surveyed_card

if TYPE_CHECKING:
    import torch

# A day's drift at a steady indoor site: 150 Hz at 868 MHz, and no less at lower frequencies.
MIN_DRIFT_HZ, DRIFT_SHARE = 150.0, 150 / 868e6

SIMULATED_DAY = (
    "On a simulated other day (new echoes, {drift_hz:g} Hz of drift), {accuracy:.1%} of {trials} "
    "held-out trials were right. With their device left out, {strangers_unknown:.1%} were unknown "
    "at the threshold of {threshold:.2f}: AUC {auc:.3f}, equal error rate {equal_error_rate:.1%}."
)
UNCALIBRATED = "There were too few packets to calibrate confidence; record ten or more a device."


def fit(labelled: list[Labelled], config: TrainConfig) -> tuple[Model, "torch.nn.Module"]:
    from .network import Distances

    card = surveyed_card(labelled)
    families = measure_devices(by_label(labelled), card, config.seed, config.threads)
    drift = drift_of(card)
    calibration = calibrate(families, drift, np.random.default_rng(config.seed))
    galleries = {name: fit_gallery(own, FAMILIES[name], drift) for name, own in families.items()}
    card = replace(
        card,
        unknown_threshold=calibration.threshold,
        settings=card.settings | {"sharpness": calibration.sharpness},
        figures={"simulated_day": calibration.figures, "notes": _notes(card, calibration)},
    )
    model = model_of(card, galleries)
    return model, Distances(model)


def _notes(card: Card, calibration: Calibration) -> list[str]:
    figures = calibration.figures
    return [
        *notes_on(card.conditioning),
        SIMULATED_DAY.format(**figures) if figures else UNCALIBRATED,
    ]


def drift_of(card: Card) -> float:
    return max(MIN_DRIFT_HZ, DRIFT_SHARE * (card.centre_frequency or 0))


def model_of(card: Card, galleries: dict[str, Gallery]) -> Model:
    galleries = {name: gallery for name, gallery in galleries.items() if gallery.labels}
    labels = [label for gallery in galleries.values() for label in gallery.labels]
    settings = card.settings | {
        "families": {name: list(gallery.labels) for name, gallery in galleries.items()},
        "features": {name: list(FAMILIES[name].features) for name in galleries},
    }
    card = replace(card, labels=tuple(sorted(labels, key=natural_key)), settings=settings)
    return Model(card, tensors_of(galleries))
