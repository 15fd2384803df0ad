"""Cut a stream's bursts into pieces of bounded length, for training and labelling alike."""

from dataclasses import dataclass
from enum import Enum, auto

from ...arrays import Samples
from ...detect.whole_band.carrier import MIN_PAUSE, Run, Span
from ...detect.whole_band.frontend import Stretch
from ...detect.whole_band.noise import BLOCK
from ...dsp.fifo import Fifo

LEAD, LEAD_SECONDS = 1024, 0.5e-3  # kept ahead of a burst, where it is still turning on
DENSE_PIECES, THINNING = 16, 8  # after that many, one piece in so many is enough


class Role(Enum):
    GLANCE = auto()  # the beginning of the first piece, for an early label
    PART = auto()
    LAST = auto()  # it overlaps the piece before; empty if that left little


@dataclass(frozen=True)
class Piece:
    role: Role
    samples: Samples
    burst: Span  # as last reported
    known_at: int  # the position that completed this piece


class Cutter:
    """Takes the stretches of one unbroken stream."""

    def __init__(
        self, sample_rate: float, max_pause_s: float, span: int, glance: int | None = None
    ) -> None:
        self._lead = max(LEAD, int(LEAD_SECONDS * sample_rate))
        self._max_pause = round(max_pause_s * sample_rate) + MIN_PAUSE
        self._span, self._glance = span, glance if glance and glance < span else None
        self._samples = Fifo()
        self._previous_stop = self._last_carrier = 0
        self._open(None)

    def _open(self, start: int | None) -> None:
        self._start = start
        self._burst: Span | None = None
        self._count, self._glanced = 0, self._glance is None

    def cut(self, stretch: Stretch) -> list[Piece]:
        self._samples.append(stretch.samples)
        pieces = []
        for mark in stretch.marks:
            if isinstance(mark, Run):
                if mark.burst_start != self._start:
                    self._open(mark.burst_start)
                self._last_carrier = mark.stop
                pieces += self._due(mark.stop, mark.start)
            else:
                pieces += self._reported(mark)
        if self._samples.stop > self._last_carrier + self._max_pause:
            self._open(None)  # an impulse has runs, but is never reported as ended
        needed = self._samples.stop
        if self._start is not None:
            needed = min(self._next_start(), self._last_carrier - self._span - BLOCK)
        self._samples.drop_before(needed - self._lead)
        return pieces

    def _reported(self, burst: Span) -> list[Piece]:
        self._burst = burst
        self._glanced |= burst.ended
        pieces = self._due(burst.stop, burst.known_at)
        if burst.ended:
            enough = not self._count or burst.stop - self._next_start() > self._span // 4
            start = max(burst.start, burst.stop - self._span) if enough else burst.stop
            samples = self._take(start, burst.stop)
            pieces.append(Piece(Role.LAST, samples, burst, burst.known_at))
            self._previous_stop = burst.stop
            self._open(None)
        return pieces

    def _due(self, stop: int, earliest: int) -> list[Piece]:
        """The pieces that carrier up to `stop` completes."""
        burst, pieces = self._burst, list[Piece]()
        if burst is None:
            return pieces
        if not self._glanced and (end := burst.start + (self._glance or 0)) <= stop:
            self._glanced = True
            samples = self._take(burst.start, end)
            pieces.append(Piece(Role.GLANCE, samples, burst, max(end - 1, earliest)))
        while (end := self._next_start() + self._span) <= stop:
            samples = self._take(end - self._span, end)
            pieces.append(Piece(Role.PART, samples, burst, max(end - 1, earliest)))
            self._count += 1 if self._count < DENSE_PIECES else THINNING
        return pieces

    def _next_start(self) -> int:
        return (self._start or 0) + self._count * self._span

    def _take(self, start: int, stop: int) -> Samples:
        if start == self._start:
            start = max(start - self._lead, self._previous_stop)
        return self._samples.view(start, max(start, stop)).copy()
