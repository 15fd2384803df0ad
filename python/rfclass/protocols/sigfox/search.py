"""Find 100 baud frames, which are far too narrow and faint for the detector's spectrogram."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...detect.burst import Burst
from ...detect.recogniser import Search, Sighting
from ...dsp.baseband import Baseband
from .frame import SIGNATURE_BITS, SPS, Frame, find_frame, line_of
from .preamble import WINDOW, Candidate, PreambleScan

BAUD = 100.0
BEFORE_S = 19 / BAUD  # from the earliest start of a frame to the look that shows its preamble
AFTER_S = (SIGNATURE_BITS + 6) / BAUD  # from a look to the latest end of its signature
FILTER_S = 0.6 / BAUD  # the channel filter's reach
SLIP_S = 3.5 / BAUD  # by which a frame's sidelobes can seem to lead it
ZONE_HZ = 50e3  # candidates in one zone share a first channel filter
MAX_WATCHED = 1000


@dataclass(eq=False)
class _Watch:
    """A candidate, and its channel so far."""

    candidate: Candidate
    line: Baseband


class SigfoxSearch(Search):
    def __init__(self, sample_rate: float) -> None:
        self._scan = PreambleScan(BAUD, sample_rate, 0.0)
        self._watched: list[_Watch] = []
        self._frames: dict[Sighting, Frame] = {}

    def advance(self, air: Baseband, heard: Sequence[Burst], final: bool) -> list[Sighting]:
        for candidate in self._scan.advance(air):
            if len(self._watched) < MAX_WATCHED and self._is_new(candidate):
                start = max(candidate.time - BEFORE_S, air.start)
                line = Baseband(np.zeros(0, np.complex64), SPS * BAUD, candidate.centre, start)
                self._watched.append(_Watch(candidate, line))
        new, (settled, unsettled) = [], self._found(air, final)
        for frame in sorted(settled, key=lambda frame: -frame.power):
            stronger = (other for other in unsettled if other.power > 2 * frame.power)
            if not any(_explains(other, frame) for other in (*self._frames.values(), *stronger)):
                frame = replace(frame, start=max(frame.start, 0.0))
                new.append(Sighting(frame.box, frame.power, frame.recognition))
                self._frames[new[-1]] = frame
        for sighting, frame in list(self._frames.items()):
            box = frame.box
            sighting.box = replace(box, stop=min(box.stop, air.stop))
            sighting.ended = final or box.stop <= air.stop
            if sighting.ended:
                del self._frames[sighting]
        return new

    def _is_new(self, candidate: Candidate) -> bool:
        """Not if it is in the payload of a known frame."""
        middle = candidate.time + WINDOW / 2 / BAUD
        return not any(
            abs(frame.centre - candidate.centre) < BAUD and frame.box.stop > middle
            for frame in self._frames.values()
        )

    def _found(self, air: Baseband, final: bool) -> tuple[list[Frame], list[Frame]]:
        """The frames that are certain, and those that a later timing may yet better."""
        zones, settled, unsettled = defaultdict(list), [], []
        for watch in self._watched:
            zones[round(watch.candidate.centre / ZONE_HZ)].append(watch)
        self._watched = []
        stop = air.stop - (0 if final else FILTER_S)
        for number, watches in zones.items():
            start = min(watch.line.stop for watch in watches) - FILTER_S
            zone = air.channel(number * ZONE_HZ, ZONE_HZ + 12 * BAUD, start=start, skirt=1)
            for watch in watches:
                line = watch.line
                more = line_of(zone, line.centre, BAUD, line.stop, stop)
                watch.line = replace(line, samples=np.concatenate([line.samples, more.samples]))
                frame = find_frame(watch.line, watch.candidate.noise)
                if frame and (final or frame.start + SIGNATURE_BITS / BAUD + SLIP_S < stop):
                    settled.append(frame)
                elif frame or stop < watch.candidate.time + AFTER_S:
                    self._watched.append(watch)
                    unsettled += [frame] if frame else []
        return settled, unsettled


def _explains(frame: Frame, other: Frame) -> bool:
    """Whether `other` is the same frame, or at most the sidelobe that hard reversals make."""
    apart = abs(frame.centre - other.centre) / BAUD
    if abs(frame.start - other.start) > SLIP_S:
        return False
    return apart < 0.75 or other.power < 2 * frame.power / (np.pi * apart) ** 2
