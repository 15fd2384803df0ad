"""Add devices to a fingerprint model and remove them, with no retraining."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import RfclassError
from ...files import MODEL, check_output, locked
from ...models.file import Model, load_model, save_model
from ...models.fingerprint import Gallery, probabilities, total_evidence
from ...pipeline.fingerprint.kinds import Gate, checked_galleries
from ...recordings import Labelled, find_labelled
from ...text import printable
from ..labelled import by_label
from .examples import Device, measure_devices
from .fitting import serials_of, with_galleries
from .fleets import placed

log = logging.getLogger(__name__)

FEW_PACKETS, MOST_PPM = 5, 1000
TWIN = 0.9  # the confidence at which a new device passes for an old one


def enroll(
    directory: str | Path | None,
    model: str | Path | Model,
    output: str | Path,
    *,
    remove: Sequence[str] = (),
    ppm: float | None = None,
    rate: float | None = None,
    frequency: float | None = None,
    format: str | None = None,
) -> Model:
    """Write to `output` the model with a device for each label in `directory`, less `remove`."""
    from .network import Distances

    output = Path(output).expanduser()
    checked_galleries(load_model(model))  # refuse another architecture before reading anything
    if ppm is not None and not abs(ppm) <= MOST_PPM:
        raise RfclassError(f"--ppm must lie within {MOST_PPM} of 0")
    if directory is None and not remove:
        raise RfclassError("nothing to do; give a folder of recordings, or --remove LABEL")
    labelled = []
    if directory is not None:
        labelled = find_labelled(directory, rate=rate, frequency=frequency, format=format)
    check_output(output, MODEL, [file for item in labelled for file in item.recording.files])
    with locked(output):
        changed = enrolled(load_model(model), labelled, remove, ppm)
        changed = replace(changed, card=replace(changed.card, name=output.stem))
        save_model(output, changed, Distances(changed))
    return replace(changed, path=output)


def enrolled(
    model: Model, labelled: Sequence[Labelled], remove: Sequence[str] = (), ppm: float | None = None
) -> Model:
    """A label that the model already has is measured anew, from these recordings alone."""
    card, recordings = model.card, by_label(labelled)
    for label in remove:
        if label not in card.labels:
            raise RfclassError(f"{card.name} has no device {label!r}; see `rfclass info`")
    if not recordings and set(remove) >= set(card.labels):
        raise RfclassError(f"that would leave {card.name} with no device; keep one")
    kept = {
        name: own.without([*remove, *recordings]) for name, own in checked_galleries(model).items()
    }
    kept = {name: own for name, own in kept.items() if own.labels}
    known = card.settings.get("serials", [])
    if ppm is None and known and (others := sorted(set(serials_of(labelled)) - set(known))):
        raise RfclassError(
            f"{card.name} was trained with radio {known[0]}, and these recordings are from "
            f"{others[0]}; give --ppm, which `classify` reports once it has heard known devices"
        )
    centre = card.centre_frequency
    devices = measure_devices(recordings, centre, ppm=ppm or 0.0, fleet=len(card.labels))
    for label, device in devices.items():
        _announce(label, device, card.labels)
        for gallery in kept.values():
            _warn_of_a_twin(label, device, gallery)
    # The card's other figures were measured without these devices.
    later = [label for label in card.figures.get("enrolled_later", []) if label not in remove]
    figures = card.figures | {"enrolled_later": list(dict.fromkeys([*later, *devices]))}
    return with_galleries(replace(card, figures=figures), placed(kept, devices, centre))


def _warn_of_a_twin(label: str, device: Device, gallery: Gallery) -> None:
    """One radio under two labels halves the confidence of both."""
    if not Gate(gallery.kinds).admits(device.kinds[0]):
        return
    packets = (example.plain for example in device.examples)
    evidence = np.array([gallery.evidence(p.row(gallery.features), p.noise) for p in packets])
    chances = probabilities(total_evidence(evidence, 1.0)).mean(axis=0)
    if chances.max() > TWIN:
        twin = gallery.labels[chances.argmax()]
        log.warning("%r looks just like %r; if they are one radio, remove one", label, twin)


def _announce(label: str, device: Device, known: Sequence[str]) -> None:
    verb, count = "Replaced" if label in known else "Added", len(device.examples)
    advice = "; about ten would be safer" if count < FEW_PACKETS else ""
    log.info("%s %s, from %d packets%s", verb, printable(label), count, advice)
