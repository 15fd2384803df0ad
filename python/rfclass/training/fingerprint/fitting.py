"""Fit a fingerprint model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...errors import RfclassError
from ...models.card import Card
from ...models.file import Model
from ...models.fingerprint import FEATURES_VERSION, Gallery, tensors_of
from ...pipeline.fingerprint.families import FAMILIES
from ...pipeline.survey import choose_conditioning
from ...recordings import Labelled, natural_key
from ...signals.waveform import Rng
from ..carrier import model_rate
from ..config import TrainConfig
from ..labelled import by_label, evenly
from ..progress import tracked
from .calibration import calibrate
from .examples import Example, family_of, measure_packets, read_packets
from .spreads import fit_gallery

if TYPE_CHECKING:
    import torch

# A day's drift at a steady indoor site: 150 Hz at 868 MHz, and no less at lower frequencies.
MIN_DRIFT_HZ, DRIFT_SHARE = 150.0, 150 / 868e6
MIN_SPAN, GENERIC_SPAN, MAX_SPAN = 1 << 11, 1 << 17, 1 << 22  # samples in a piece
FEW_PIECES = 8
SURVEYED_LABELS = 32
GLANCE_SHARE = 0.6  # of a typical piece


def fit(labelled: list[Labelled], config: TrainConfig) -> tuple[Model, "torch.nn.Module"]:
    from .network import Distances

    rng = np.random.default_rng(config.seed)
    card = _surveyed_card(labelled)
    families: dict[str, dict[str, list[Example]]] = {}
    for label, items in tracked(by_label(labelled).items(), "Measuring packets"):
        name, examples = measure_device(items, card, rng)
        families.setdefault(name, {})[label] = examples
    drift = drift_of(card)
    calibration = calibrate(dict(families), drift, rng)
    galleries = {name: fit_gallery(own, FAMILIES[name], drift) for name, own in families.items()}
    card = replace(
        card,
        unknown_threshold=calibration.threshold,
        settings=card.settings | {"sharpness": calibration.sharpness},
        figures={"simulated_day": calibration.figures},
    )
    model = model_of(card, galleries)
    return model, Distances(model)


def drift_of(card: Card) -> float:
    return max(MIN_DRIFT_HZ, DRIFT_SHARE * (card.centre_frequency or 0))


def measure_device(items: Sequence[Labelled], card: Card, rng: Rng) -> tuple[str, list[Example]]:
    """The family of a device's signal, and its packets as that family measures them."""
    assert card.sample_rate
    packets = read_packets(items, card)
    name = family_of(packets, card.sample_rate)
    if not (examples := measure_packets(packets, name, card, rng)):
        raise RfclassError(
            f"{items[0].recording.name}: the transmissions of {items[0].label!r} are too short "
            "to measure; record at a higher rate, or use --arch cvnn"
        )
    return name, examples


def model_of(card: Card, galleries: dict[str, Gallery]) -> Model:
    galleries = {name: gallery for name, gallery in galleries.items() if gallery.labels}
    labels = [label for gallery in galleries.values() for label in gallery.labels]
    settings = card.settings | {
        "families": {name: list(gallery.labels) for name, gallery in galleries.items()},
        "features": {name: list(FAMILIES[name].features) for name in galleries},
    }
    card = replace(card, labels=tuple(sorted(labels, key=natural_key)), settings=settings)
    return Model(card, tensors_of(galleries))


def _surveyed_card(labelled: Sequence[Labelled]) -> Card:
    """Settle how the stream is conditioned and cut, from a few packets of each device."""
    rate, devices = model_rate(labelled), by_label(labelled)
    frequencies = [item.recording.frequency for item in labelled if item.recording.frequency]
    longest = int(max(family.seconds for family in FAMILIES.values()) * rate)
    card = Card(
        kind="transmission",
        architecture="fingerprint",
        labels=tuple(devices),
        sample_rate=rate,
        centre_frequency=frequencies[0] if frequencies else None,
        conditioning=replace(choose_conditioning(labelled), level=False),
        settings={"span": min(max(longest, GENERIC_SPAN), MAX_SPAN), "near": 0.0},
    )
    spans, lengths, middles = [], [], []
    for items in evenly(list(devices.values()), SURVEYED_LABELS):
        packets = read_packets(items, card, FEW_PIECES)
        own = [len(packet.samples) for packet in packets]
        if FAMILIES[family_of(packets, rate)].seconds:
            spans.append(card.settings["span"])
        else:  # one long burst must still give a few pieces, to show their scatter
            few = sum(own) // FEW_PIECES if len(own) < FEW_PIECES // 2 else GENERIC_SPAN
            spans.append(min(max(few, MIN_SPAN), GENERIC_SPAN))
        lengths += own
        middles += [p.retuned_by + (p.burst.lower_edge + p.burst.upper_edge) / 2 for p in packets]
    span = max(spans)
    settings = {
        "features_version": FEATURES_VERSION,
        "span": span,
        "glance": int(GLANCE_SHARE * min(span, float(np.median(lengths)))),
        "near": float(np.quantile(middles, 0.5, method="nearest")),
    }
    return replace(card, settings=settings)
