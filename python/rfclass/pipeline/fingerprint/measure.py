"""A burst's fingerprint, by the measure that suits its kind of signal."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ...detect.burst import Burst
from ...models.fingerprint import CARRIER, Measurement
from ...protocols.blind import Signature
from ...protocols.lora import transmitter as lora_transmitter
from ...protocols.wifi import transmitter as wifi_transmitter
from . import fsk, ook, unkeyed
from .kinds import kind_of

PROTOCOLS = {"lora": lora_transmitter.measure, "wifi": wifi_transmitter.measure}
MODULATIONS: dict[str, Callable[[Burst, Signature], Measurement | None]] = {
    "ook": ook.measure,
    "fsk": fsk.measure,
}


@dataclass(frozen=True)
class Fingerprint:
    kind: Signature
    measurement: Measurement  # its carrier is in hertz from the stream's centre
    frequency: float | None  # that centre, if it is known
    snr: float

    @property
    def carrier(self) -> float:
        return (self.frequency or 0.0) + self.measurement.values[CARRIER]

    def seen_from(self, centre: float | None) -> Measurement:
        """With its carrier counted from `centre`; unchanged unless both centres are known."""
        if not (self.frequency and centre):
            return self.measurement
        values = self.measurement.values | {CARRIER: self.carrier - centre}
        return replace(self.measurement, values=values)


def fingerprint_of(
    burst: Burst, frequency: float | None, kind: Signature | None = None
) -> Fingerprint | None:
    """None if too little of it was heard. `frequency` is the stream's centre, if known."""
    kind = kind or kind_of(burst)
    if kind.protocol in PROTOCOLS:
        found = PROTOCOLS[kind.protocol](burst)
    else:
        found = MODULATIONS.get(kind.modulation, unkeyed.measure)(burst, kind)
    return Fingerprint(kind, found, frequency, burst.snr) if found else None
