"""A signal that is being followed to its end."""

from dataclasses import dataclass, field
from itertools import count

from ..dsp.kernels import native
from .air import Air
from .band import Neighbour, measure_band
from .burst import Box, Recognition, Sighting
from .gate import Gate
from .grid import Grid, Patch

births = count()


@dataclass(eq=False)
class Track:
    patch: Patch
    power: float = 0.0  # the mean square of its samples while it is on
    noise: float = 0.0  # in each bin
    born: int = field(default_factory=births.__next__)  # a copy keeps it

    # What its energy shows.
    gate: Gate | None = None
    anchor: int = 0  # a frame in which it is surely on
    on_frames: int = 0
    crest: float = 0.0  # the most that one of its cells held in each bin
    ended: bool = False
    keyed: bool = False  # its carrier comes in pulses
    joined: bool = False  # of parts that lie apart in frequency
    impulsive: bool = False
    noise_like: bool = False  # across the band, as a step of the gain is
    exact_start: float | None = None  # in seconds, where frames are too coarse
    exact_stop: float | None = None

    # What the protocols say.
    looked_at: int = 0  # its length when they last saw it; -1 once they have seen its end
    recognition: Recognition | None = None
    sighting: Sighting | None = None  # if a search follows it
    frame_before: float = 0.0  # the length in seconds of a frame that it follows at once
    unjudged: bool = False  # there was no time to ask them

    # What became of it.
    cause: "Track | None" = None  # of which it is a spurious response or a part
    announced: bool = False
    done: bool = False  # reported to its end, or dismissed

    @property
    def level(self) -> float:
        """Its mean density over the noise's."""
        return self.power / (self.noise * self.patch.bins)

    def box(self, grid: Grid) -> Box:
        if self.sighting:
            return self.sighting.box
        box, known = grid.box(self.patch), self.recognition
        if not (known or self.exact_stop) and self.exact_start is None:
            return box
        edges = known.edges if known and known.edges else (box.lower, box.upper)
        start = box.start if self.exact_start is None else self.exact_start
        return Box(start, self.exact_stop or box.stop, *edges)

    def as_neighbour(self, now: int) -> Neighbour:
        patch = self.patch if self.ended else self.patch.during(self.patch.start, now)
        return Neighbour(patch, self.power, self.gate.band if self.gate else None, bool(self.cause))

    def gate_in(self, air: Air) -> Gate:
        if not self.gate:
            patch = air.held(self.patch)
            gain = air.gain_at(patch)
            self.gate = Gate(air, measure_band(air, patch, None, gain), gain)
        return self.gate

    def become(self, copy: "Track") -> None:
        vars(self).update(vars(copy))

    def blame(self, cause: "Track") -> None:
        """It lasts as long as its cause from now on, and is never reported."""
        self.cause, self.done, self.ended = cause, True, True

    def join(self, air: Air, part: "Track") -> None:
        one, other = self.patch, part.patch
        start, stop = min(one.start, other.start), max(one.stop, other.stop)
        self.patch = Patch(start, stop, min(one.low, other.low), max(one.high, other.high))
        self.gate = self.exact_start = self.exact_stop = None
        self.power = max(self.power, self.gate_in(air).band.power)
        self.crest = max(self.crest, part.crest)
        self.on_frames = max(self.on_frames, part.on_frames)
        self.ended &= part.ended
        self.joined, self.looked_at = True, 0
        part.blame(self)


def overlapping(tracks: list[Track], patch: Patch) -> list[Track]:
    return native.overlapping(tracks, *patch)
