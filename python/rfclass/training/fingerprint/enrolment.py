"""Add devices to a fingerprint model and remove them, with no retraining."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import RfclassError
from ...models.file import Model, load_model, save_model
from ...models.fingerprint import Gallery, galleries_of, probabilities
from ...pipeline.fingerprint.families import FAMILIES
from ...recordings import Labelled, find_labelled
from ...text import printable
from ..labelled import by_label
from ..outputs import check_writable
from .examples import Devices, measure_devices
from .fitting import drift_of, model_of
from .spreads import fit_gallery, place_devices

log = logging.getLogger(__name__)

FEW_PACKETS = 5
TWIN = 0.9  # the confidence at which a new device passes for an old one


def enroll(
    directory: str | Path | None,
    model: str | Path | Model,
    output: str | Path,
    *,
    remove: Sequence[str] = (),
    rate: float | None = None,
    frequency: float | None = None,
    format: str | None = None,
) -> Model:
    """Write to `output` the model with a device for each label in `directory`, less `remove`."""
    model = load_model(model)
    check_writable(Path(output))
    galleries_of(model)  # refuse another architecture before reading anything
    if directory is None and not remove:
        raise RfclassError("nothing to do; give a folder of recordings, or --remove LABEL")
    labelled = []
    if directory is not None:
        labelled = find_labelled(directory, rate=rate, frequency=frequency, format=format)
    changed = enrolled(model, labelled, remove)
    changed = replace(changed, card=replace(changed.card, name=Path(output).stem))

    from .network import Distances

    save_model(output, changed, Distances(changed))
    return replace(changed, path=Path(output))


def enrolled(model: Model, labelled: Sequence[Labelled], remove: Sequence[str] = ()) -> Model:
    """A label that the model already has is measured anew, from these recordings alone."""
    card, devices = model.card, by_label(labelled)
    for label in remove:
        if label not in card.labels:
            raise RfclassError(f"{card.name} has no device {label!r}; see `rfclass info`")
    if not devices and set(remove) >= set(card.labels):
        raise RfclassError(f"that would leave {card.name} with no device; keep one")
    galleries = {
        name: own.without([*remove, *devices]) for name, own in galleries_of(model).items()
    }
    for name, own in measure_devices(devices, card).items():
        _announce(own, card.labels)
        if name in galleries and galleries[name].labels:
            _warn_of_twins(own, galleries[name])
            galleries[name] = galleries[name].joined(place_devices(own, galleries[name]))
        else:
            galleries[name] = fit_gallery(own, FAMILIES[name], drift_of(card))
    # The card's other figures were measured without these devices.
    later = [label for label in card.figures.get("enrolled_later", []) if label not in remove]
    figures = card.figures | {"enrolled_later": list(dict.fromkeys([*later, *devices]))}
    return model_of(replace(card, figures=figures), galleries)


def _warn_of_twins(devices: Devices, gallery: Gallery) -> None:
    """One radio under two labels halves the confidence of both."""
    for label, examples in devices.items():
        evidence = np.array([gallery.evidence(example.plain) for example in examples])
        chances = probabilities(evidence, 1.0).mean(axis=0)
        if chances.max() > TWIN:
            twin = gallery.labels[chances.argmax()]
            log.warning("%r looks just like %r; if they are one radio, remove one", label, twin)


def _announce(devices: Devices, known: Sequence[str]) -> None:
    for label, examples in devices.items():
        verb = "Replaced" if label in known else "Added"
        advice = "; about ten would be safer" if len(examples) < FEW_PACKETS else ""
        log.info("%s %s, from %d packets%s", verb, printable(label), len(examples), advice)
