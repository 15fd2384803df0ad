"""A signal that is being followed to its end."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from ..dsp.arrays import dilated, run_around
from ..dsp.baseband import Baseband
from .air import Air
from .band import Band, Neighbour, find_band, measure_band, spare_bins
from .burst import Box, Recognition
from .gate import Gate
from .grid import Grid, Patch
from .recogniser import Sighting

STEADY_PAUSE = 3  # frames
KEYED_PAUSE_S, KEYED_PAUSE_CYCLES = 0.02, 2000  # the second over its width, if that is less
PACKET_BINS, PACKET_CYCLES, KEYED_CARRIER = 8, 30, 0.4
FIRST_REACH = 48  # frames
LEAST_HIDDEN = 0.1  # of a symbol
MOST_RISE = 2.0  # in a block; more may be another signal
ROUNDS, SWEEP_LEVEL, SPILL = 8, 4.0, 0.06


Near = Callable[["Track", Patch], list[Neighbour]]  # what else is on around a patch of a track
Run = tuple[Patch, np.ndarray, np.ndarray]  # and, for each frame, whether it is on and its excess


@dataclass(eq=False)
class Track:
    patch: Patch
    power: float
    noise: float  # in each bin
    anchor: int = 0  # a frame in which it is surely on
    gate: Gate | None = None
    ended: bool = False
    joined: bool = False  # of parts that lie apart in frequency
    rest_of: float = 0.0
    passband: float = 0.0
    keyed: bool = False  # its carrier comes in pulses
    impulsive: bool = False
    noise_like: bool = False  # across the band, as a step of the gain is
    on_frames: int = 0
    crest: float = 0.0  # the most that one of its cells held in each bin
    recognition: Recognition | None = None
    sighting: Sighting | None = None  # if a search follows it
    exact_start: float | None = None
    exact_stop: float | None = None

    cause: "Track | None" = None  # of which it is a spurious response
    looked_at: int = 0  # its length when the protocols last saw it; -1 after its end
    number: int = 0
    born: int = field(default_factory=count().__next__)  # in the order of their making
    announced: bool = False
    done: bool = False  # reported to its end, or dismissed
    reported_from: float | None = None  # after a very long transmission was cut
    kept: list[Baseband] = field(default_factory=list)  # samples that the history has let go

    def box(self, grid: Grid) -> Box:
        if self.sighting:
            return self.sighting.box
        box, known = grid.box(self.patch), self.recognition
        edges = known.edges if known and known.edges else (box.lower, box.upper)
        start = box.start if self.exact_start is None else self.exact_start
        return Box(start, self.exact_stop or box.stop, *edges)

    @property
    def level(self) -> float:
        return self.power / (self.noise * self.patch.bins)

    def as_neighbour(self, now: int) -> Neighbour:
        patch = self.patch if self.ended else self.patch.during(self.patch.start, now)
        return Neighbour(patch, self.power, self.gate.band if self.gate else None, bool(self.cause))

    def gate_in(self, air: Air) -> Gate:
        if not self.gate:
            patch = air.held(self.patch)
            gain = air.gain_at(patch)
            self.gate = Gate(air, measure_band(air, patch, None, gain), gain)
        return self.gate

    def blame(self, cause: "Track") -> None:
        """It lasts as long as its cause from now on, and is never reported."""
        self.cause, self.done, self.ended = cause, True, True

    def join(self, air: Air, part: "Track") -> None:
        one, other = self.patch, part.patch
        start, stop = min(one.start, other.start), max(one.stop, other.stop)
        self.patch = Patch(start, stop, min(one.low, other.low), max(one.high, other.high))
        self.gate = self.exact_start = self.exact_stop = None
        self.power = max(self.power, self.gate_in(air).band.power)
        self.crest, self.on_frames = (
            max(self.crest, part.crest),
            max(self.on_frames, part.on_frames),
        )
        self.ended &= part.ended
        self.joined, self.looked_at = True, 0
        part.blame(self)

    def pause(self, grid: Grid) -> int:
        """The frames for which it may be off without having ended."""
        assert self.gate
        pause = max(STEADY_PAUSE, 2 * self.gate.smoothing)
        if self.recognition:
            # A notch can hide the end of one chirp and the beginning of the next.
            hidden = min(LEAST_HIDDEN + 3 * self.gate.band.faded, 1)
            symbol = hidden / (self.recognition.symbol_rate or math.inf)
            return pause + int(grid.frame_rate * max(symbol, self.recognition.pause))
        if not self.keyed:
            return pause
        seconds = min(KEYED_PAUSE_S, KEYED_PAUSE_CYCLES / (self.patch.bins * grid.bin_hz))
        return max(pause, grid.frames_in(seconds))

    def follow(self, air: Air, near: Near) -> None:
        """Take it on to the newest frame."""
        assert self.gate
        patch = self.patch
        if patch.stop <= air.spectrogram.start:
            self.ended = True
            return
        first = patch.stop - 1
        found = self._run(air, first - self.gate.smoothing, air.spectrogram.stop, first, near)
        assert found
        run, on, excess = found
        self.patch = patch.during(patch.start, max(run.stop, patch.stop))
        fresh = excess[patch.stop - run.start :][on[patch.stop - run.start :]]
        if len(fresh):
            self.on_frames += len(fresh)
            level = (
                min(max(float(fresh.mean()), 0), MOST_RISE * self.level)
                * len(fresh)
                / self.on_frames
            )
            self.power *= 1 - len(fresh) / self.on_frames
            self.power += level * self.gate.band.power / self.gate.band.level

    def grow(self, air: Air, near: Near, edges: tuple[int, int] | None = None) -> bool:
        """Find its band and its time in turn, until they agree. False if nothing is there."""
        patch, on = air.held(self.patch), None
        if self.gate:
            presence = self.gate.presence(patch.start, patch.stop, near(self, patch))
            on = presence.on
        before: Band | None = None
        widely = not edges  # a sweep leaves a band that was found from a moment of it
        for _ in range(ROUNDS):
            gain = air.gain_at(patch)
            if edges:
                band: Band | None = measure_band(air, patch.across(*edges), on, gain)
            else:
                band = find_band(air, patch, on, gain, near(self, patch))
            if not band:
                return False
            self.power, self.noise = band.power, band.noise
            self.patch, self.gate = patch.across(band.low, band.high), Gate(air, band, gain)
            if before and _agree(band, before):
                if not (widely and band.spill > SPILL and before.level > SWEEP_LEVEL):
                    break
                widely = False  # a neighbour was timed with it
            wide = _widened(air, band, gain) if widely and band.level > SWEEP_LEVEL else None
            if not (timed := self._timed(air, near, wide)):
                return False
            (patch, on, _), before = timed, band
            self.patch, self.on_frames = patch, int(on.sum())
        return True

    def _timed(self, air: Air, near: Near, gate: Gate | None) -> Run | None:
        assert self.gate
        own, self.gate = self.gate, gate or self.gate
        self.keyed = _is_pulse(own.band, None)
        found = self._whole_run(air, near)
        if found and not self.keyed and _is_pulse(own.band, found[0]):
            self.keyed = True
            found = self._whole_run(air, near)
        self.gate = own
        return found

    def _whole_run(self, air: Air, near: Near) -> Run | None:
        patch, held, pause = self.patch, air.spectrogram, self.pause(air.grid)
        reach, first = FIRST_REACH + pause, max(held.start, min(air.horizon, patch.start))
        while True:
            start, stop = max(patch.start - reach, first), min(patch.stop + reach, held.stop)
            if not (found := self._run(air, start, stop, None, near)):
                return None
            whole_start = start == first or found[0].start - start > pause
            if whole_start and (self.ended or stop == held.stop):
                return found
            reach *= 8

    def _run(self, air: Air, start: int, stop: int, anchor: int | None, near: Near) -> Run | None:
        """The frames that are on around `anchor`, or around the strongest of its present patch."""
        assert self.gate
        presence, pause = (
            self.gate.presence(start, stop, near(self, self.patch.during(start, stop))),
            self.pause(air.grid),
        )
        first, on = presence.start, presence.on
        if self.keyed and not self.recognition:
            on = on & dilated(presence.firm, STEADY_PAUSE)
        if anchor is None:
            at = self.anchor - first
            if not (self.anchor and 0 <= at < len(on) and on[at]):
                begin = max(self.patch.start - first, 0)
                inside = slice(begin, max(self.patch.stop - first, begin + 1))
                at = begin + int(np.where(on[inside], presence.excess[inside], -np.inf).argmax())
                self.anchor = first + at
        else:
            at = anchor - first
            on[at] = True
        if not (run := run_around(on, at, pause, presence.hidden)):
            return None
        after = len(on) - run[1]
        if presence.hidden is not None:
            after -= int(presence.hidden[run[1] :].sum())
        self.ended = after > pause + self.gate.smoothing // 2
        return (
            self.patch.during(first + run[0], first + run[1]),
            on[slice(*run)],
            presence.excess[slice(*run)],
        )


def _agree(band: Band, before: Band) -> bool:
    slack = 1 + (before.high - before.low) // 8
    return (
        abs(band.low - before.low) + abs(band.high - before.high) <= slack
        and 0.4 < band.power / before.power < 2.5
    )


def _widened(air: Air, band: Band, gain: float) -> Gate:
    spare = spare_bins(band.high - band.low)
    low, high = air.grid.clipped(band.low - spare, band.high + spare)
    return Gate(air, replace(band, low=low, high=high), gain)


def _is_pulse(band: Band, patch: Patch | None) -> bool:
    """A packet is modulated, so it is far wider than its length makes it. A pulse is not."""
    bins = band.high - band.low
    if bins < PACKET_BINS or band.carrier > KEYED_CARRIER:
        return True
    return patch is not None and patch.frames * bins / 2 < PACKET_CYCLES
