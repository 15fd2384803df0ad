"""Tell a transmission from a part or a by-product of a stronger one, by how the two move.

Splatter, harmonics, images, a moving DC offset and a dip in the noise all follow their cause.
An independent signal is on when the other is off, or off when it is on, however weak it is.
"""

from enum import Enum, auto

import numpy as np

from ..dsp.arrays import moving_sum, padded, power_of
from ..dsp.baseband import Baseband
from .air import Air
from .burst import Box
from .grid import BLOCK, looks_in
from .track import Track

SIGMAS = 4.0
SAME_LEVEL = 0.3  # of its level; less is "absent" and more is "present"
SLACK = 2  # frames by which two edges that fall together may seem apart
LEAST_FRAMES, LEAST_PULSES, KEYED_ALIKE = 6, 6, 0.5
PART_POWER, PART_GAP_HZ, PART_UNSTEADINESS = 0.08, 250e3, 0.55
ONSET_S = 0.03
# A mixer's image is order -1; clipping I and Q gives -3, 5, -7; a curved amplifier, the others.
ORDERS = (-1, -3, 5, -7, 3, 2, -2, 9, -5)
COHERENT_SHARE, COHERENCE_CYCLES, CHANCE = 0.25, 4000, 14.0


class Relation(Enum):
    INDEPENDENT = auto()
    PART = auto()  # such as one tone of FSK, or one piece of a sweep
    FOLLOWS = auto()
    UNDECIDED = auto()  # the two began together, and neither has paused yet


def relation(air: Air, track: Track, stronger: Track) -> Relation:
    own, other = track.patch, stronger.patch
    assert track.gate and stronger.gate
    slack = SLACK + stronger.gate.smoothing
    start = max(min(own.start, other.start), own.start - 4 * BLOCK)
    stop = max(own.stop, min(other.stop, own.stop + 4 * BLOCK))
    mine, theirs = (each.gate.presence(start, stop) for each in (track, stronger) if each.gate)
    frames = mine.start + np.arange(len(mine.on))
    inside = (frames >= own.start) & (frames < own.stop)
    on = theirs.on & (frames >= other.start) & (frames < other.stop)
    near, my_frames = _blurred(on, slack), mine.on & inside
    if 2 * own.shared_bins(other) > own.bins:
        if (my_frames & ~near).sum() > max(air.grid.frames_in(ONSET_S), on.sum() // 2):
            return Relation.INDEPENDENT
        return _within_its_band(track, stronger, theirs.excess, my_frames, on)
    if _take_turns(air, track, stronger, mine.excess, theirs.excess, my_frames, on):
        return Relation.PART
    together, alone, absent = (
        _mean(mine.excess, frames, own.bins)
        for frames in (inside & near, inside & ~near, on & ~_blurred(inside, track.gate.smoothing))
    )
    pulses = int((on[1:] & ~on[:-1] & inside[1:]).sum())
    if pulses >= LEAST_PULSES and (
        alone[0] + alone[1] < SAME_LEVEL * together[0]
        or np.corrcoef(mine.excess[inside], theirs.excess[inside])[0, 1] > KEYED_ALIKE
    ):
        return Relation.FOLLOWS
    if alone[0] - alone[1] > SAME_LEVEL * max(together[0], 0):
        return Relation.INDEPENDENT
    if absent[0] + absent[1] < SAME_LEVEL * together[0] and not _clicks(air, track, stronger):
        return Relation.INDEPENDENT
    return Relation.FOLLOWS if track.ended or stronger.ended else Relation.UNDECIDED


def _blurred(frames: np.ndarray, reach: int) -> np.ndarray:
    return moving_sum(padded(frames, reach, reach), 2 * reach + 1) > 0


def _mean(excess: np.ndarray, frames: np.ndarray, bins: int) -> tuple[float, float]:
    """The mean over the chosen frames, and how far noise may have moved it."""
    count = int(frames.sum())
    if count < LEAST_FRAMES:
        return float(excess[frames].mean()) if count else 0.0, np.inf
    return float(excess[frames].mean()), SIGMAS / looks_in(count, bins) ** 0.5


def _clicks(air: Air, track: Track, stronger: Track) -> bool:
    """Splatter is too brief to be a packet of its width, and lasts no longer than a frame."""
    return track.patch.frames <= 2 * SLACK and track.power < 0.01 * stronger.power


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
    if not are_near(air, track, stronger) or not my_frames.any() or not their_frames.any():
        return False
    either = my_frames | their_frames
    edges = np.flatnonzero(np.diff(padded(either, 1, 1))).reshape(-1, 2)
    long = edges[:, 1] - edges[:, 0] >= 8 * SLACK
    steady = np.zeros(len(either), bool)
    for start, stop in edges[long].tolist():
        steady[start + 1 : stop - 1] = True
    if 2 * (steady & my_frames).sum() < my_frames.sum() or not (steady & their_frames).any():
        return False
    one, other = mine[steady] / mine[my_frames].mean(), theirs[steady] / theirs[their_frames].mean()
    return bool((one + other).std() < PART_UNSTEADINESS * (one.std() + other.std()) / 2**0.5)


def are_near(air: Air, track: Track, stronger: Track) -> bool:
    """Near enough in power and frequency to be two tones of one signal."""
    gap = -track.patch.shared_bins(stronger.patch) * air.grid.bin_hz
    return track.power > PART_POWER * stronger.power and gap < PART_GAP_HZ


def is_harmonic(air: Air, track: Track, stronger: Track) -> bool:
    """Whether its phase is locked to a multiple of the other's, as that of an IQ image is."""
    box, cause, rate = track.box(air.grid), stronger.box(air.grid), air.grid.sample_rate
    start = max(box.start, cause.start, air.samples.start)
    stop = min(box.stop, cause.stop, start + COHERENCE_CYCLES / box.width / min(track.level, 1))
    if stop - start < 0.4 * min(box.stop - start, COHERENCE_CYCLES / box.width):
        return False
    for order in ORDERS:
        centre = box.centre + (order * cause.centre - box.centre + rate / 2) % rate - rate / 2
        if abs(centre - box.centre) < (abs(order) * cause.width + box.width) / 2:
            stretch = Box(start, stop, box.lower, box.upper)
            if (
                _locked_power(air.samples, stretch, cause, order, centre)
                > COHERENT_SHARE * track.power
            ):
                return True
    return False


def _locked_power(air: Baseband, box: Box, cause: Box, order: int, centre: float) -> float:
    width = 1.5 * (abs(order) * cause.width + box.width)
    rate = air.rate / max(air.rate // width, 1)
    source = air.channel(cause.centre, cause.width, rate, start=box.start, stop=box.stop)
    size = np.abs(source.samples)
    if not size.any():
        return 0.0
    copy = size / size.max() * np.exp(1j * order * np.angle(source.samples))
    made = Baseband(copy.astype(np.complex64), rate, centre, source.start).channel(
        box.centre, box.width
    )
    heard = air.channel(box.centre, box.width, made.rate, start=made.start, stop=box.stop).samples
    count = min(len(heard), len(made.samples))
    heard, expected = heard[:count].astype(complex), made.samples[:count].astype(complex)
    locked = abs(np.vdot(expected, heard)) ** 2 / (count * power_of(expected).sum() or 1)
    by_chance = power_of(heard).mean() / (box.width * box.duration)
    return float(locked) if locked > CHANCE * by_chance else 0.0
