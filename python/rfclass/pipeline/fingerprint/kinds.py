"""A device's kind of signal, which a burst must be before any fingerprint counts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...detect.burst import Burst
from ...errors import RfclassError
from ...models.file import Model
from ...models.fingerprint import Gallery
from ...models.fingerprint_file import V1_KINDS, galleries_of
from ...protocols.blind import SAME_KIND, VERSION, Signature, Signatures, signature_of

# Hertz that a protocol's channels are multiples of. Crystals err by much less.
RASTERS = {"wifi": 1e6, "ble": 2e6, "ieee802154": 5e6}
USUAL_RASTER = 100e3


def checked_galleries(model: Model) -> dict[str, Gallery]:
    """Its galleries, unless a later release described their kinds."""
    galleries = galleries_of(model)
    if model.card.settings.get("kinds_version", VERSION) > VERSION:
        name = model.path or model.card.name
        raise RfclassError(f"{name}: a later release described its signals; upgrade gr-rfclass")
    return galleries


def kind_of(burst: Burst) -> Signature:
    """One radio sends LoRa at any spreading factor."""
    found = signature_of(burst)
    is_lora = (found.protocol or "").startswith("lora_")
    return replace(found, protocol="lora", symbol_rate=None) if is_lora else found


def raster_of(kind: Signature) -> float:
    """An OOK sender's resonator has one frequency, which may be far from its fellows'."""
    return 0.0 if kind.modulation == "ook" else RASTERS.get(kind.protocol or "", USUAL_RASTER)


class Gate:
    """Admits the signals that are like one of a gallery's kinds.

    A kind from release 0.2.0 is a modulation alone, or is missing: then all but LoRa and WiFi pass.
    """

    def __init__(self, kinds: Sequence[dict[str, Any]]) -> None:
        self._open = not kinds
        self._protocols = {kind.get("protocol") for kind in kinds} - {None}
        self._modulations = {kind["modulation"] for kind in kinds if len(kind) == 1}
        blind = [kind for kind in kinds if len(kind) > 1 and not kind["protocol"]]
        self._blind = Signatures.of([*map(Signature.from_json, blind)]) if blind else None

    def admits(self, kind: Signature) -> bool:
        if self._open:
            return kind.protocol not in V1_KINDS
        if kind.protocol in self._protocols or kind.modulation in self._modulations:
            return True
        if kind.protocol or self._blind is None:
            return False
        return bool(np.max(Signatures.of([kind]).compare(self._blind)[0]) >= SAME_KIND)
