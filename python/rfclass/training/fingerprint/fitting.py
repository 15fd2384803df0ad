"""Fit a fingerprint model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ...models.card import Card
from ...models.file import Model
from ...models.fingerprint import Gallery
from ...models.fingerprint_file import model_of
from ...protocols import blind
from ...recordings import Labelled, natural_key
from ..config import TrainConfig
from ..labelled import by_label
from .calibration import calibrate
from .examples import Device, measure_devices
from .fleets import fleets_of, placed
from .other_kinds import unknown_share

if TYPE_CHECKING:
    import torch

SIMULATED_DAY = (
    "On simulated other days (new echoes, and a drift of {drift_hz:g} Hz on a usual one), "
    "{accuracy:.1%} of {trials} held-out trials were right at the threshold of {threshold:.2f}."
)
SAME_KIND = (
    "Strangers of the same kind (each device left out in turn): {strangers_unknown:.1%} were "
    "unknown; AUC {auc:.3f}, equal error rate {equal_error_rate:.1%}."
)
OTHER_KINDS = (
    "Strangers of other kinds (simulated, on the devices' own carriers): "
    "{unknown:.1%} of {trials} were unknown."
)
UNCALIBRATED = "There were too few packets to calibrate confidence; record ten or more a device."


def fit(labelled: list[Labelled], config: TrainConfig) -> tuple[Model, "torch.nn.Module"]:
    from .network import Distances

    rng, recordings = np.random.default_rng(config.seed), [item.recording for item in labelled]
    centre = next(filter(None, (recording.frequency for recording in recordings)), None)
    devices = measure_devices(by_label(labelled), centre, seed=config.seed, workers=config.threads)
    calibration = calibrate(fleets_of(devices), centre, rng)
    galleries = placed({}, devices, centre)
    card = Card(
        kind="transmission",
        architecture="fingerprint",
        labels=tuple(devices),
        sample_rate=min(recording.sample_rate for recording in recordings),
        centre_frequency=centre,
        unknown_threshold=calibration.threshold,
        settings={"sharpness": calibration.sharpness, "serials": serials_of(labelled)},
    )
    model = with_galleries(card, galleries)
    drift = {"drift_hz": round(max(float(own.day[0]) ** 0.5 for own in galleries.values()))}
    figures: dict[str, Any] = {
        "simulated_day": calibration.figures and calibration.figures | drift,
        "other_kinds": unknown_share(model, rng),
        "left_out": {label: len(own.foreign) for label, own in devices.items() if own.foreign},
    }
    figures["notes"] = _notes(figures, devices)
    model = replace(model, card=replace(model.card, figures=figures))
    return model, Distances(model)


def serials_of(labelled: Sequence[Labelled]) -> list[str]:
    return sorted({serial for item in labelled if (serial := item.recording.serial)})


def with_galleries(card: Card, galleries: dict[str, Gallery]) -> Model:
    labels = sorted((label for own in galleries.values() for label in own.labels), key=natural_key)
    settings = card.settings | {"kinds_version": blind.VERSION}
    return model_of(replace(card, labels=tuple(labels), settings=settings), galleries)


def _notes(figures: dict[str, Any], devices: dict[str, Device]) -> list[str]:
    day = figures["simulated_day"]
    notes = [SIMULATED_DAY.format(**day) if day else UNCALIBRATED]
    if "auc" in day:
        notes.append(SAME_KIND.format(**day))
    notes.append(OTHER_KINDS.format(**figures["other_kinds"]))
    if left_out := sum(figures["left_out"].values()):
        total = left_out + sum(len(device.examples) for device in devices.values())
        notes.append(
            f"{left_out} of {total} bursts were left out of training as those of other senders. "
            "Where the held-out recordings have such bursts, the accuracy counts them as mistakes."
        )
    return notes
