"""Grow a track from a CFAR hit to its whole box, and follow it from block to block."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..dsp.arrays import dilated, kurtosis, run_around
from .air import Air
from .band import Band, Neighbour, find_band, measure_band
from .gate import Gate
from .grid import Grid, Patch
from .track import Track

STEADY_PAUSE = 3  # frames
KEYED_PAUSE_S, KEYED_PAUSE_CYCLES = 0.02, 2000  # the second over its width, if that is less
PACKET_BINS, PACKET_CYCLES, KEYED_CARRIER, KEYED_KURTOSIS = 8, 30, 0.4, 1.35
LEAST_HIDDEN = 0.2  # of a symbol
FIRST_REACH = 48  # frames
MOST_RISE = 2.0  # in a block; more may be another signal
ROUNDS, SWEEP_LEVEL, SPILL = 8, 4.0, 0.06

Near = Callable[[Track, Patch], list[Neighbour]]  # what else is on around a patch of a track


class Run(NamedTuple):
    patch: Patch
    on: np.ndarray  # for each of its frames
    excess: np.ndarray
    ended: bool


def grow(air: Air, track: Track, near: Near, edges: tuple[int, int] | None = None) -> bool:
    """Find its band and its time in turn, until they agree. False if nothing is there."""
    patch = air.held(track.patch)
    on = track.gate.presence(patch.start, patch.stop, near(track, patch)).on if track.gate else None
    before: Band | None = None
    widely = not edges  # a sweep leaves a band that was found from a moment of it
    for _ in range(ROUNDS):
        gain = air.gain_at(patch)
        if edges:
            band: Band | None = measure_band(air, patch.across(*edges), on, gain)
        else:
            band = find_band(air, patch, on, gain, near(track, patch))
        if not band:
            return False
        track.patch, track.power, track.noise = (
            patch.across(band.low, band.high),
            band.power,
            band.noise,
        )
        if before and _agree(band, before):
            if not (widely and band.spill > SPILL and before.level > SWEEP_LEVEL):
                break
            widely = False  # a neighbour was timed with it
        gate = Gate(air, band, gain, band.spare if widely and band.level > SWEEP_LEVEL else 0)
        if not (run := _timed(air, track, band, gate, near)):
            return False
        patch, on, before = run.patch, run.on, band
        track.patch, track.on_frames, track.ended = patch, int(np.count_nonzero(on)), run.ended
    assert band
    track.gate = Gate(air, band, gain)
    return True


def follow(air: Air, track: Track, near: Near) -> None:
    """Take it on to the newest frame."""
    patch, gate = track.patch, track.gate_in(air)
    if patch.stop <= air.spectrogram.start:
        track.ended = True
        return
    last = patch.stop - 1
    run = _run(
        air, track, gate, patch.during(last - gate.smoothing, air.spectrogram.stop), near, last
    )
    assert run
    track.patch, track.ended = patch.during(patch.start, max(run.patch.stop, patch.stop)), run.ended
    new = slice(patch.stop - run.patch.start, None)
    if len(fresh := run.excess[new][run.on[new]]):
        track.on_frames += len(fresh)
        level = min(max(float(fresh.sum()) / len(fresh), 0), MOST_RISE * track.level)
        power = level * gate.band.power / gate.band.level
        track.power += (power - track.power) * len(fresh) / track.on_frames


def pause_of(grid: Grid, track: Track, gate: Gate, covered: float = 0.0) -> int:
    """The frames for which it may seem off without having ended, if a share of it is `covered`."""
    pause = max(STEADY_PAUSE, 2 * gate.smoothing)
    if known := track.recognition:
        # A notch or a narrow signal can hide the end of one chirp and the beginning of the next.
        share = LEAST_HIDDEN + 3 * (gate.band.faded + covered)
        hidden = min(share, 1) / (known.symbol_rate or math.inf)
        clear = gate.smoothing == 1 and known.modulation != "ook"  # then a fade shows in its band
        return pause + int(grid.frame_rate * (hidden if clear else max(hidden, known.pause)))
    if not track.keyed:
        return pause
    seconds = min(KEYED_PAUSE_S, KEYED_PAUSE_CYCLES / (track.patch.bins * grid.bin_hz))
    return max(pause, grid.frames_in(seconds))


def _agree(band: Band, before: Band) -> bool:
    moved = abs(band.low - before.low) + abs(band.high - before.high)
    return moved <= 1 + (before.high - before.low) // 8 and 0.4 < band.power / before.power < 2.5


def _timed(air: Air, track: Track, band: Band, gate: Gate, near: Near) -> Run | None:
    track.keyed = band.high - band.low < PACKET_BINS
    run = _whole_run(air, track, gate, near)
    if run and not track.keyed and _is_pulse(air, band, run.patch):
        track.keyed = True
        return _whole_run(air, track, gate, near)
    return run


def _is_pulse(air: Air, band: Band, patch: Patch) -> bool:
    """A packet is far wider than its length makes it, and its envelope is steady."""
    if patch.frames * patch.bins / 2 < PACKET_CYCLES:
        return True
    head = patch.during(patch.start + 1, min(patch.stop - 1, patch.start + FIRST_REACH))
    return band.carrier > KEYED_CARRIER and kurtosis(air.isolated(head).samples) > KEYED_KURTOSIS


def _whole_run(air: Air, track: Track, gate: Gate, near: Near) -> Run | None:
    patch, held, pause = track.patch, air.spectrogram, pause_of(air.grid, track, gate)
    reach, first = FIRST_REACH + pause, max(held.start, min(air.horizon, patch.start))
    while True:
        start, stop = max(patch.start - reach, first), min(patch.stop + reach, held.stop)
        if not (run := _run(air, track, gate, patch.during(start, stop), near)):
            return None
        if (start == first or run.patch.start - start > pause) and (run.ended or stop == held.stop):
            return run
        reach *= 8


def _run(
    air: Air, track: Track, gate: Gate, within: Patch, near: Near, sure: int | None = None
) -> Run | None:
    """The frames that are on around a `sure` one, or else around the track's anchor."""
    presence = gate.presence(within.start, within.stop, others := near(track, within))
    first, on, hidden = presence.start, presence.on, presence.hidden
    if track.keyed and not track.recognition:
        on = on & dilated(presence.firm, STEADY_PAUSE)
    at = (track.anchor if sure is None else sure) - first
    if sure is not None:
        on[at] = True
    elif not (track.anchor and 0 <= at < len(on) and on[at]):
        begin = max(track.patch.start - first, 0)
        inside = slice(begin, max(track.patch.stop - first, begin + 1))
        at = begin + int(np.where(on[inside], presence.excess[inside], -np.inf).argmax())
        track.anchor = first + at
    pause = pause_of(air.grid, track, gate)
    if not (ends := run_around(on, at, pause, hidden)):
        return None
    if track.recognition and (covered := _covered(gate.band, first + ends[1], others)):
        pause = pause_of(air.grid, track, gate, covered)
        ends = run_around(on, at, pause, hidden) or ends
    start, stop = ends
    after = len(on) - stop - int(np.count_nonzero(hidden[stop:]))
    patch = within.during(first + start, first + stop)
    return Run(
        patch, on[start:stop], presence.excess[start:stop], after > pause + gate.smoothing // 2
    )


def _covered(band: Band, frame: int, others: Sequence[Neighbour]) -> float:
    """The share of the band that signals within it take at a moment."""
    moment = Patch(frame - STEADY_PAUSE, frame + STEADY_PAUSE, band.low - 1, band.high + 1)
    patches = (each.patch for each in others if not each.spurious)
    inside = (each for each in patches if 2 * moment.shared_bins(each) > each.bins)
    return sum(each.bins for each in inside if moment.shared_frames(each) > 0) / moment.bins
