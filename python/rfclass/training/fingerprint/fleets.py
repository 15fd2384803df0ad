"""Sort devices into galleries, one for each kind of signal."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from ...grouping import typical
from ...models.fingerprint import Gallery
from ...pipeline.fingerprint.kinds import Gate
from ...protocols.blind import Signature
from ..labelled import evenly
from .examples import Device
from .spreads import Devices, fit_gallery, with_devices

PROBES = 8  # packets of a device, half of which must be of a gallery's kind for it to join
MOST_KINDS = 16  # signatures of a gallery, before any enrolment


def placed(
    galleries: dict[str, Gallery], devices: dict[str, Device], frequency: float | None
) -> dict[str, Gallery]:
    """Each device joins the gallery of its kind, or founds one with its like."""
    galleries, gates = dict(galleries), {name: Gate(own.kinds) for name, own in galleries.items()}
    strange = {}
    for label, device in devices.items():
        if name := next((name for name, gate in gates.items() if _belongs(device, gate)), None):
            gallery = with_devices(galleries[name], {label: device.examples})
            others = [kind for kind in device.kinds if not gates[name].admits(kind)]
            galleries[name] = replace(gallery, kinds=gallery.kinds + _stored(others, 2))
        else:
            strange[label] = device
    for kind, fleet in fleets_of(strange):
        stem = kind.protocol or kind.modulation
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        kinds = _stored([each for label in fleet for each in strange[label].kinds], MOST_KINDS)
        gallery = replace(fit_gallery(fleet, kind, frequency), kinds=kinds)
        galleries[next(name for name in names if name not in galleries)] = gallery
    return galleries


def fleets_of(devices: dict[str, Device]) -> list[tuple[Signature, Devices]]:
    fleets: list[tuple[Gate, Signature, Devices]] = []
    for label, device in devices.items():
        fleet = next((each for each in fleets if _belongs(device, each[0])), None)
        if fleet is None:
            fleet = Gate(_stored(device.kinds, MOST_KINDS)), typical(device.kinds, 1)[0], {}
            fleets.append(fleet)
        fleet[2][label] = device.examples
    return [(kind, own) for _, kind, own in fleets]


def _belongs(device: Device, gate: Gate) -> bool:
    return bool(np.mean([gate.admits(kind) for kind in evenly(device.kinds, PROBES)]) >= 0.5)


def _stored(kinds: Sequence[Signature], most: int) -> tuple[dict, ...]:
    return tuple(each.to_json() for each in typical(kinds, most)) if kinds else ()
