"""Find Sigfox frames, which are too narrow and faint for the detector's spectrogram."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...detect.burst import Burst, Sighting
from ...detect.recogniser import Search
from ...dsp.arrays import power_of
from ...dsp.baseband import Baseband
from .frame import (
    MATCHED_NOISE,
    SIGNATURE_BITS,
    SPS,
    Frame,
    alternates,
    find_frame,
    line_of,
    symbols_of,
)
from .preamble import WINDOW, Candidate, PreambleScan

BAUDS = (100.0, 600.0)
# In symbols:
BEFORE = 22  # from the silence before a frame to the last look that shows its preamble
WAIT = 16  # from a look until enough of its preamble has come
AFTER = SIGNATURE_BITS + 8  # from a look to the latest end of its signature
FILTER = 0.7  # the channel filter's reach
SLIP = 3.5  # by which a frame's sidelobes can seem to lead it
SILENT = 5  # that end a frame whose type gives no length

FADE = 0.15  # of its power, below which it is silent
RIPPLE = 0.01  # of the sidelobes of hard reversals: those of smooth ones can stand alone
ZONE_HZ = 50e3  # lines in one zone share a first channel filter
DIRECT_RATE = 2.5e6  # up to which a lone line needs none
MAX_LINES = 1000


@dataclass(eq=False)
class _Line:
    """A candidate, its channel so far, and what was found in it."""

    candidate: Candidate
    channel: Baseband
    frame: Frame | None = None
    sighting: Sighting | None = None


class SigfoxSearch(Search):
    def __init__(self, sample_rate: float) -> None:
        self._searches = [_AtOneBaud(baud, sample_rate) for baud in BAUDS]

    def advance(self, air: Baseband, heard: Sequence[Burst], final: bool) -> list[Sighting]:
        return [sighting for each in self._searches for sighting in each.advance(air, final)]


class _AtOneBaud:
    def __init__(self, baud: float, sample_rate: float) -> None:
        self._baud = baud
        self._scan = PreambleScan(self._baud, sample_rate, 0.0)
        self._waiting: deque[Candidate] = deque(maxlen=MAX_LINES)
        self._lines: list[_Line] = []

    def advance(self, air: Baseband, final: bool) -> list[Sighting]:
        self._waiting += self._scan.advance(air)
        old = len(self._lines)
        while self._waiting and (final or self._waiting[0].time + WAIT / self._baud < air.stop):
            candidate = self._waiting.popleft()
            if len(self._lines) < MAX_LINES and not self._is_payload(candidate):
                start = max(candidate.time - BEFORE / self._baud, air.start)
                channel = Baseband(
                    np.zeros(0, np.complex64), SPS * self._baud, candidate.centre, start
                )
                self._lines.append(_Line(candidate, channel))
        if not self._lines:
            return []
        now = air.stop - (0 if final else FILTER / self._baud)
        self._extend(air, now)
        self._lines[old:] = [
            line
            for line in self._lines[old:]
            if not line.candidate.time or alternates(line.channel)
        ]
        new = self._sight(now, final)
        for line in self._lines:
            _follow(line, air.stop, final)
        self._lines = [line for line in self._lines if _lasts(line, now, self._baud)]
        return new

    def _is_payload(self, candidate: Candidate) -> bool:
        middle = candidate.time + WINDOW / 2 / self._baud
        frames = (line.frame for line in self._lines if line.frame and line.sighting)
        return any(
            abs(frame.centre - candidate.centre) < self._baud and frame.box.stop > middle
            for frame in frames
        )

    def _extend(self, air: Baseband, now: float) -> None:
        zones = defaultdict(list)
        for line in self._lines:
            if not (line.sighting and line.frame and line.frame.bits):
                zones[round(line.candidate.centre / ZONE_HZ)].append(line)
        for number, lines in zones.items():
            start = min(line.channel.stop for line in lines) - FILTER / self._baud
            zone = air
            if len(lines) > 2 or air.rate > DIRECT_RATE:
                zone = air.channel(
                    number * ZONE_HZ, ZONE_HZ + 12 * self._baud, start=start, skirt=1
                )
            for line in lines:
                held = line.channel
                more = line_of(zone, held.centre, self._baud, held.stop, now)
                line.channel = replace(held, samples=np.concatenate([held.samples, more.samples]))

    def _sight(self, now: float, final: bool) -> list[Sighting]:
        """Those whose signature is whole, and that no stronger frame explains."""
        for line in self._lines:
            if not line.sighting:
                line.frame = find_frame(line.channel, line.candidate.noise)
        found = [(line, line.frame) for line in self._lines if line.frame]
        new = []
        for line, frame in sorted(found, key=lambda each: (not each[1].bits, -each[1].power)):
            if line.sighting or not (final or frame.known_at + SLIP / self._baud < now):
                continue
            causes = (other for by, other in found if by.sighting or other.power > 2 * frame.power)
            if any(_explains(other, frame) for other in causes):
                self._lines.remove(line)
            else:
                line.sighting = Sighting(frame.box, frame.power, frame.recognition)
                new.append(line.sighting)
        return new


def _follow(line: _Line, now: float, final: bool) -> None:
    frame, sighting = line.frame, line.sighting
    if not frame or not sighting:
        return
    stop = frame.box.stop
    if not frame.bits:
        floor = MATCHED_NOISE * frame.baud * line.candidate.noise
        rest = line.channel.between(frame.known_at, stop)
        levels = power_of(symbols_of(rest).astype(np.complex128)) / (FADE * frame.power + 2 * floor)
        heard = int(np.cumsum([0, *(np.minimum(levels, 3) - 1)]).argmax())
        if (last := rest.start + heard / rest.rate) + SILENT / frame.baud < rest.stop:
            stop = last
    sighting.box = replace(sighting.box, stop=min(stop, now))
    sighting.ended = final or stop <= now


def _lasts(line: _Line, now: float, baud: float) -> bool:
    if line.sighting:
        return not line.sighting.ended
    return bool(line.frame) or now < line.candidate.time + AFTER / baud


def _explains(frame: Frame, other: Frame) -> bool:
    """Whether `other` is the same frame, or at most the sidelobe that hard reversals make."""
    apart = abs(frame.centre - other.centre) / frame.baud
    if apart < 0.75:
        return abs(frame.start - other.start) < SIGNATURE_BITS / frame.baud
    bound = 2 * frame.power / (np.pi * apart) ** 2
    if other.on_skirt:
        return other.power < bound and other.known_at > frame.start
    return other.power < RIPPLE * bound and abs(frame.start - other.start) < 2 * SLIP / frame.baud
