"""The families of signals that can be measured, from the most particular to the most general."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...arrays import Samples
from ...models.card import Card
from ...models.fingerprint import Measurement
from . import generic, lora, wifi

GENERIC = "generic"

Choice = tuple[tuple[str, ...], ...]

# Where a flaw's phase changes from packet to packet, its size is still of use.
IMAGE: Choice = (("image_i", "image_q"), ("image",))
LEAK: Choice = (("leak_i", "leak_q"), ("leak",))


@dataclass(frozen=True)
class Family:
    features: tuple[str, ...]
    measure: Callable[[Samples, float], Measurement | None]  # None: it is no such signal
    carriers: tuple[str, ...]  # the features that are the carrier, in Hz; training keeps the best
    choices: tuple[Choice, ...] = ()  # other sets of features that say the same thing twice
    raster: float = 0.0  # Hz between the channels that one device may hop over

    def is_carrier(self) -> np.ndarray:
        return np.isin(self.features, self.carriers)

    def referred(self, measurement: Measurement, retuned_by: float, near: float) -> Measurement:
        """Refer the carrier to the model's centre frequency, and to the channel nearest `near`."""
        carrier = measurement.values + retuned_by
        if self.raster:
            carrier -= self.raster * np.round((carrier - near) / self.raster)
        values = np.where(self.is_carrier(), carrier, measurement.values)
        return Measurement(values, measurement.noise)


def retuning(card: Card, frequency: float | None) -> float:
    """A stream's centre frequency less the model's; 0 if either is not known."""
    return frequency - card.centre_frequency if frequency and card.centre_frequency else 0.0


FAMILIES = {
    "lora": Family(
        lora.FEATURES,
        lora.measure,
        carriers=("offset",),
        choices=(IMAGE, LEAK),
        raster=100e3,
    ),
    "wifi": Family(wifi.FEATURES, wifi.measure, carriers=("offset",), choices=(IMAGE, LEAK)),
    GENERIC: Family(
        generic.FEATURES,
        generic.measure,
        carriers=generic.CARRIERS,
        choices=(IMAGE,),
    ),
}
