"""Tell a transmission from a part or a by-product of a stronger one, by how the two move.

Splatter, harmonics, images, a moving DC offset and a dip in the noise all follow their cause.
An independent signal is on when the other is off, or off when it is on, however weak it is.
"""

from collections.abc import Sequence
from enum import Enum, auto

import numpy as np

from ..dsp.arrays import dilated, local_mean, padded
from .air import Air
from .grid import BLOCK, Patch, looks_in
from .track import Track

SIGMAS = 4.0
SAME_LEVEL = 0.3  # of its level; less is "absent" and more is "present"
SLACK = 2  # frames by which two edges that fall together may seem apart
LEAST_FRAMES, LEAST_PULSES, CLEAR_LEVEL = 6, 6, 20.0
KEYED_STRAY, KEYED_ALIKE = 0.15, 0.7
PART_POWER, PART_GAP_HZ, OPPOSED = 0.15, 250e3, 0.6
LEAK_POWER, ENDS_APART = 0.02, 24
PACKET_FRAMES = 12  # splatter comes in clicks, which are shorter
SKIRT_FRAMES, SKIRT_VALLEY = 64, 0.3
ONSET_S = 0.03
SAME_BAND, SAME_POWER = 0.8, 1.5


class Relation(Enum):
    INDEPENDENT = auto()
    PART = auto()  # such as one tone of FSK, or one piece of a sweep
    FOLLOWS = auto()  # it is on the skirt of the other, or keyed with it
    TOGETHER = auto()  # the two only begin and end together
    UNDECIDED = auto()  # the two began together, and neither has paused yet


def relation(air: Air, track: Track, stronger: Track, causes: Sequence[Track]) -> Relation:
    if _runs_on(track, stronger):
        return Relation.PART
    own, other = track.patch, stronger.patch
    gate, other_gate = track.gate_in(air), stronger.gate_in(air)
    slack = SLACK + other_gate.smoothing
    start = max(min(own.start, other.start), own.start - 4 * BLOCK)
    stop = max(own.stop, min(other.stop, own.stop + 4 * BLOCK))
    in_band = 2 * own.shared_bins(other) > own.bins
    mine = gate.presence(
        start, stop, [] if in_band else [each.as_neighbour(stop) for each in causes]
    )
    theirs = other_gate.presence(start, stop)
    frames = mine.start + np.arange(len(mine.on))
    inside = (frames >= own.start) & (frames < own.stop)
    on = theirs.on & (frames >= other.start) & (frames < other.stop)
    near = dilated(on, slack)
    for each in causes:  # pulses on the skirts of several packets in one channel seem one signal
        if each is not stronger and track.keyed and _is_beside(track, each):
            inside &= (
                near | (frames < each.patch.start - slack) | (frames >= each.patch.stop + slack)
            )
    my_frames = mine.on & inside
    if in_band:
        if (my_frames & ~near).sum() > max(air.grid.frames_in(ONSET_S), on.sum() // 2):
            return Relation.INDEPENDENT
        return _within_its_band(track, stronger, theirs.excess, inside, on)
    if _take_turns(air, track, stronger, mine.excess, theirs.excess, my_frames, on):
        return Relation.PART
    if _is_leak(air, track, stronger) or _is_sideband(air, track, stronger):
        return Relation.TOGETHER if track.ended else Relation.UNDECIDED
    together, alone, absent = (
        _mean(mine.excess, frames, own.bins)
        for frames in (inside & near, inside & ~near, on & ~dilated(inside, gate.smoothing))
    )
    pulses = int((on[1:] & ~on[:-1] & inside[1:]).sum())
    if pulses >= LEAST_PULSES and (
        alone[0] + alone[1]
        < (SAME_LEVEL if track.power < PART_POWER * stronger.power else KEYED_STRAY / 3)
        * together[0]
        or np.corrcoef(mine.excess[inside], theirs.excess[inside])[0, 1] > KEYED_ALIKE
    ):
        if track.power < PART_POWER * stronger.power:
            return Relation.FOLLOWS
        # Two senders of one model may be in step through their preambles.
        settled = track.ended or own.frames > 8 * BLOCK
        return Relation.TOGETHER if settled else Relation.UNDECIDED
    if (my_frames & ~near).sum() > max(
        KEYED_STRAY * my_frames.sum(), LEAST_FRAMES
    ) and track.level > CLEAR_LEVEL:
        return Relation.INDEPENDENT
    if alone[0] - alone[1] > SAME_LEVEL * min(max(together[0], 0), track.level):
        return Relation.INDEPENDENT
    missed = absent[0] + absent[1] < SAME_LEVEL * together[0] and _is_missed(
        my_frames, on & ~inside
    )
    packet = (
        my_frames.sum() > max(0.8 * own.frames, PACKET_FRAMES) and own.shared_bins(other) < -SLACK
    )
    if not (missed and packet) and _is_on_skirt(air, track, stronger, mine.start, my_frames):
        return Relation.FOLLOWS
    begins_apart = abs(own.start - other.start) > ENDS_APART + 2 * gate.smoothing
    if missed or (begins_apart and track.level > CLEAR_LEVEL and 2 * absent[0] < together[0]):
        return Relation.INDEPENDENT
    return Relation.TOGETHER if track.ended or stronger.ended else Relation.UNDECIDED


def _runs_on(track: Track, stronger: Track) -> bool:
    """One takes over from the other with no pause, in the same band and at the same power."""
    own, other = track.patch, stronger.patch
    return (
        abs(own.shared_frames(other)) <= SLACK < PACKET_FRAMES < min(own.frames, other.frames)
        and own.shared_bins(other) > SAME_BAND * max(own.bins, other.bins)
        and 1 / SAME_POWER < track.power / stronger.power < SAME_POWER
        and not (stronger.recognition or stronger.done)
    )


def _mean(excess: np.ndarray, frames: np.ndarray, bins: int) -> tuple[float, float]:
    """The mean over the chosen frames, and how far noise may have moved it."""
    count = int(frames.sum())
    if count < LEAST_FRAMES:
        return float(excess[frames].mean()) if count else 0.0, np.inf
    return float(excess[frames].mean()), SIGMAS / looks_in(count, bins) ** 0.5


def _is_beside(track: Track, other: Track) -> bool:
    touches = track.patch.shared_bins(other.patch) >= -SLACK
    return touches and not other.keyed and track.power < other.power / 2


def _is_leak(air: Air, track: Track, stronger: Track) -> bool:
    """A transmitter's oscillator may show faintly at its edge, from just before it is keyed."""
    own, other = track.patch, stronger.patch
    lead, tail = other.start - own.start, abs(own.stop - other.stop)
    beside = own.shared_bins(other) >= 0 and track.power < LEAK_POWER * stronger.power
    return beside and -ENDS_APART <= lead < air.grid.frames_in(ONSET_S) and tail < ENDS_APART


def _is_sideband(air: Air, track: Track, stronger: Track) -> bool:
    """Those of a preamble begin with the packet, to the frame, and those of a payload end so."""
    own, other = track.patch, stronger.patch
    begins, ends = own.start - other.start, other.stop - own.stop
    return (
        (-SLACK <= begins <= 2 * SLACK or (stronger.ended and abs(ends) <= SLACK))
        and own.frames < min(other.frames, air.grid.frames_in(ONSET_S))
        and track.power < LEAK_POWER * stronger.power
    )


def _is_missed(my_frames: np.ndarray, without: np.ndarray) -> bool:
    """Whether the other goes on without it for longer than it pauses itself."""
    return int(without.sum()) > 2 * int(np.diff(np.flatnonzero(my_frames)).max(initial=0))


def _is_on_skirt(air: Air, track: Track, stronger: Track, start: int, on: np.ndarray) -> bool:
    """Whether no valley parts the two while it is on, either way round the band."""
    frames = np.flatnonzero(on)[:SKIRT_FRAMES]
    if not len(frames):
        return True
    own, other, bins = track.patch, stronger.patch, air.grid.bins
    power = air.spectrogram.power(Patch(start + frames[0], start + frames[-1] + 1, 0, bins))
    excess = power[frames - frames[0]].mean(0) - air.floor.level
    length = max(min(own.bins // 4, 16 // len(frames) + 1), 1)
    excess = np.roll(local_mean(excess, length), -other.low)
    low = (own.low - other.low) % bins
    peak = low + int(excess[low : low + own.bins].argmax())
    col = max(excess[min(other.bins, peak) : peak + 1].min(), excess[peak:].min())
    return bool(col > SKIRT_VALLEY * excess[low : low + own.bins].mean())


def _within_its_band(
    track: Track, stronger: Track, total: np.ndarray, inside: np.ndarray, on: np.ndarray
) -> Relation:
    """A second signal in a band adds to the power there; the first one's own swings do not."""
    if (on & ~inside).sum() < LEAST_FRAMES or not (inside & on).any():
        return Relation.FOLLOWS
    added = float(total[inside & on].mean() - total[on & ~inside].mean())
    expected = track.power / stronger.power * stronger.level
    clear = expected > SIGMAS * float(total[on & ~inside].std()) / (inside & on).sum() ** 0.5
    return Relation.INDEPENDENT if clear and added > expected / 2 else Relation.FOLLOWS


def _take_turns(
    air: Air,
    track: Track,
    stronger: Track,
    mine: np.ndarray,
    theirs: np.ndarray,
    my_frames: np.ndarray,
    their_frames: np.ndarray,
) -> bool:
    """The parts of a signal with a constant envelope add up to something steadier than each."""
    gap = -track.patch.shared_bins(stronger.patch) * air.grid.bin_hz
    if gap > PART_GAP_HZ or track.power < LEAK_POWER * stronger.power or not my_frames.any():
        return False
    either = my_frames | their_frames
    edges = np.flatnonzero(np.diff(padded(either, 1, 1))).reshape(-1, 2)
    long = edges[:, 1] - edges[:, 0] >= 8 * SLACK
    steady = np.zeros(len(either), bool)
    for start, stop in edges[long].tolist():
        steady[start + 1 : stop - 1] = True
    if 2 * (steady & my_frames).sum() < my_frames.sum() or not (steady & their_frames).any():
        return False
    one, other = mine[steady] - mine[steady].mean(), theirs[steady] - theirs[steady].mean()
    if one @ other >= -OPPOSED * float(one @ one) ** 0.5 * float(other @ other) ** 0.5:
        return False
    # Two senders are opposed too, where a limiter shares its output between them.
    own, others = track.patch, stronger.patch
    abut = gap <= 0 and own.shared_frames(others) < ENDS_APART
    swings = int((np.diff(local_mean(one, 3) > 0) & (np.diff(local_mean(other, 3) > 0))).sum())
    return (
        abut or swings >= LEAST_PULSES or (abs(own.stop - others.stop) < ENDS_APART and track.ended)
    )


def are_near(air: Air, track: Track, stronger: Track) -> bool:
    """Near enough in power and frequency to be two tones of one signal."""
    gap = -track.patch.shared_bins(stronger.patch) * air.grid.bin_hz
    one, other = track.patch, stronger.patch
    round_the_edge = air.grid.bins - max(one.high, other.high) + min(one.low, other.low)
    return track.power > PART_POWER * stronger.power and gap < PART_GAP_HZ and round_the_edge > 2
