"""One transmission, isolated: the unit that protocols recognise and models judge."""

from dataclasses import dataclass, field
from typing import Any

from ..dsp.baseband import Baseband
from ..snr import SNR_BANDWIDTH

ROOM = 0.5  # of a burst's width, kept on each side for its skirts
LEAST_ROOM_HZ, SKIRT = 8e3, 0.25
MARGIN_S = 2e-3  # kept before and after a burst, where it turns on and off


@dataclass(frozen=True)
class Box:
    """In seconds from the start of the stream, and in hertz from its centre."""

    start: float
    stop: float
    lower: float
    upper: float

    @property
    def duration(self) -> float:
        return self.stop - self.start

    @property
    def centre(self) -> float:
        return (self.lower + self.upper) / 2

    @property
    def width(self) -> float:
        return self.upper - self.lower

    def shared_time(self, other: "Box") -> float:
        """Negative if a pause lies between the two."""
        return min(self.stop, other.stop) - max(self.start, other.start)

    def shared_band(self, other: "Box") -> float:
        """Negative if a gap lies between the two."""
        return min(self.upper, other.upper) - max(self.lower, other.lower)

    def meets(self, other: "Box") -> bool:
        return self.shared_time(other) > 0 and self.shared_band(other) > 0


@dataclass(frozen=True)
class Recognition:
    """What a protocol found in a burst, and what it knows better than the detector."""

    label: str
    confidence: float
    modulation: str
    symbol_rate: float | None
    edges: tuple[float, float] | None = None  # of its channel
    start: float | None = None
    stop: float | None = None  # only if the frame itself says where it ends
    pause: float = 0.0  # seconds for which its power may fade without its having ended
    sync: Any = field(default=None, compare=False)  # the protocol's own, for the fingerprint
    # If energy shows only pieces of it: the protocol's search follows it from here on.
    sighting: "Sighting | None" = field(default=None, compare=False)


@dataclass(eq=False)
class Sighting:
    """A transmission that a search follows. The search updates it in place until it ends."""

    box: Box
    power: float  # the mean square of its samples
    recognition: Recognition
    ended: bool = False


@dataclass(eq=False)
class Burst:
    box: Box  # of a burst that has not ended, as far as it has been heard
    power: float  # the mean square of its samples while its carrier is on
    noise: float  # power in each hertz beside it
    air: Baseband  # holds it, with time to spare; the whole band, unless it is long or was kept
    ended: bool = True
    recognition: Recognition | None = None
    neighbours: tuple[Box, ...] = ()  # other transmissions that share its time
    follows: bool = False  # it begins exactly where a protocol said that a frame ends
    _signal: Baseband | None = field(default=None, repr=False)

    @property
    def snr(self) -> float:
        """Its power over the noise in 125 kHz."""
        return self.power / (self.noise * SNR_BANDWIDTH)

    @property
    def passband(self) -> float:
        """Its width and room for its skirts, which ends halfway to a neighbour."""
        box, room = self.box, max(ROOM * self.box.width, LEAST_ROOM_HZ)
        gaps = [-box.shared_band(other) for other in self.neighbours]
        return box.width + 2 * min([room, *(gap / 2 for gap in gaps if gap > 0)])

    @property
    def signal(self) -> Baseband:
        """Its own samples: mixed down, filtered and decimated, with MARGIN_S at both ends."""
        if self._signal is None:
            start, stop = self.box.start - MARGIN_S, self.box.stop + MARGIN_S
            self._signal = self.air.channel(
                self.box.centre, self.passband, start=start, stop=stop, skirt=SKIRT
            )
        return self._signal

    def keep(self) -> "Burst":
        """Let go of the stream's samples, which the detector will overwrite."""
        self.air = self.signal
        return self
