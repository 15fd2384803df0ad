"""Decide what a new track is: a transmission, a part of one, or a spurious response."""

import math

from ..dsp.arrays import clipped_share
from .air import Air
from .burst import Box
from .credibility import BRIEF_FRAMES, SPARK_BINS, is_dc_offset
from .grid import Patch
from .harmonics import is_harmonic
from .spurious import ENDS_APART, LEAK_POWER, PART_POWER, Relation, are_near, relation
from .track import Track, overlapping

NEAR_FRAMES, NEAR_BINS, ALL_BINS = 8, 4, 1 << 30
HARMONIC_POWER = 0.5  # of its cause's, at most
TONE_POWER = 0.25  # two tones of one signal are no further apart
CLIPPED = 0.02  # of the samples; it takes no more to make intermodulation
MOST_CAUSES, LINE_BINS = 4, 12
FAINT_LEVEL = 4.0  # below it, where a signal begins is uncertain
TOGETHER_CYCLES, OWN_DATA_CYCLES = 1.5, 200  # seconds times the width


def stands_alone(air: Air, track: Track, tracks: list[Track]) -> bool:
    """Blame it on its cause, or join it to its whole, if it has one. False while that is open."""
    causes = _causes(track, tracks)
    if track.recognition:
        box = track.box(air.grid)
        if box.width < air.grid.bin_hz:
            causes = [each for each in causes if _begin_together(box, each.box(air.grid))]
            if causes and not track.ended and box.duration * box.width < OWN_DATA_CYCLES:
                return False  # they are alike in their preambles, whoever sent them
        cause = next((each for each in causes if _is_copy(air, track, each)), None)
    elif not (cause := made_up_of(track, tracks) or _ramp_of(air, track, tracks)):
        return _has_no_cause(air, track, causes[:MOST_CAUSES])
    if cause:
        track.blame(cause)
    return cause is None


def is_plainly_spurious(air: Air, track: Track, tracks: list[Track]) -> bool:
    """Blame it if it is keyed with a far stronger signal; no protocol need be asked then."""
    causes = _causes(track, tracks)[:MOST_CAUSES]
    if causes and causes[0].keyed and not causes[0].recognition:
        faint = track.power < PART_POWER * causes[0].power
        if faint and relation(air, track, causes[0], causes) is Relation.FOLLOWS:
            track.blame(causes[0])
    return bool(track.cause)


def _causes(track: Track, tracks: list[Track]) -> list[Track]:
    """What is on at the same time and stronger, or nearly as strong and already known.

    Those that it touches come first, and then the strongest.
    """
    patch, power = track.patch, track.power
    during = Patch(patch.start - NEAR_FRAMES, patch.stop + NEAR_FRAMES, -1, ALL_BINS)
    causes = [
        each
        for each in overlapping(tracks, during)
        if each is not track
        and (each.announced or not each.done)
        and each.power > power * (TONE_POWER if _precedes(each, track) else 1 / TONE_POWER)
    ]
    return sorted(
        causes, key=lambda each: (each.patch.shared_bins(patch) < -NEAR_BINS, -each.power)
    )


def _precedes(one: Track, other: Track) -> bool:
    return (
        one.announced or bool(one.recognition) or (one.born < other.born and not other.recognition)
    )


def _is_copy(air: Air, track: Track, other: Track) -> bool:
    """A recognised signal may be found twice, or be the image or a harmonic of another."""
    assert track.recognition
    if not other.recognition:  # the copy may be the first that a protocol knows
        faint = track.power < LEAK_POWER * other.power and not track.sighting
        together = abs(track.patch.start - other.patch.start) < ENDS_APART
        return faint and together and is_harmonic(air, track, other)
    if other.recognition.modulation != track.recognition.modulation:
        return False
    if other.patch.shared_bins(track.patch) < -NEAR_BINS and track.power >= other.power:
        return False
    box, others = track.box(air.grid), other.box(air.grid)
    if other.recognition.label == track.recognition.label and _coincide(box, others):
        return other.announced or other.power * others.duration >= track.power * box.duration
    slack = max(3 / (other.recognition.symbol_rate or math.inf), NEAR_FRAMES / air.grid.frame_rate)
    begins_with_it = abs(box.start - others.start) < slack
    if begins_with_it and track.power < TONE_POWER * other.power and _clips(air, others):
        return True  # mixed with a third signal, it is locked to no single one
    if track.sighting:
        return track.power < other.power and is_harmonic(air, track, other)
    return (
        (begins_with_it or track.level < FAINT_LEVEL)
        and track.power < HARMONIC_POWER * other.power
        and is_harmonic(air, track, other)
    )


def _clips(air: Air, box: Box) -> bool:
    return clipped_share(air.samples.between(box.start, box.stop).samples) > CLIPPED


def _begin_together(one: Box, other: Box) -> bool:
    return abs(one.start - other.start) * one.width < TOGETHER_CYCLES or _coincide(one, other)


def _coincide(one: Box, other: Box) -> bool:
    band, time = one.shared_band(other), one.shared_time(other)
    return band > 0.6 * min(one.width, other.width) and time > min(one.duration, other.duration) / 4


def made_up_of(track: Track, tracks: list[Track]) -> Track | None:
    """The last of the recognised transmissions that make up its power between them."""
    patch = track.patch
    inside = [
        each
        for each in tracks
        if each.recognition
        and each.patch.shared_bins(patch) >= min(each.patch.bins, patch.bins) / 2 - 1
        and each.patch.shared_frames(patch) > min(each.patch.frames, patch.frames) / 2
    ]
    shares = [each.patch.shared_frames(patch) / patch.frames for each in inside]
    power = sum(each.power * share for each, share in zip(inside, shares, strict=True))
    if 3 * power < track.power or sum(shares) < 0.6:
        return None
    low, high = min(each.patch.low for each in inside), max(each.patch.high for each in inside)
    if patch.bins - patch.shared_bins(patch.across(low, high)) > NEAR_BINS + patch.bins // 3:
        return None  # a signal on the next channel, which overlaps theirs
    if patch.bins > LINE_BINS and 4 * sum(each.patch.bins for each in inside) < patch.bins:
        return None  # a wide signal that they lie on top of
    parts = (each for each in inside if each.power > TONE_POWER * power / len(inside))
    return max(parts, key=lambda each: each.patch.stop)


def _ramp_of(air: Air, track: Track, tracks: list[Track]) -> Track | None:
    """A search knows a transmission's ends only to a symbol, and its carrier may outlast them."""
    patch = track.patch
    for each in tracks:
        if each.sighting and (rate := each.sighting.recognition.symbol_rate):
            other, symbol = each.patch, air.grid.frames_in(1 / rate)
            at_its_end = other.stop - symbol < patch.start and patch.stop < other.stop + symbol
            inside = 2 * patch.shared_bins(other) >= min(patch.bins, other.bins)
            if at_its_end and inside and track.ended and track.power < each.power:
                return each
    return None


def _has_no_cause(air: Air, track: Track, causes: list[Track]) -> bool:
    decided = True
    for other in causes:
        found = relation(air, track, other, causes)
        if found is not Relation.INDEPENDENT and _is_its_carrier(other, track):
            other.blame(track)
            continue
        weaker = track.power < TONE_POWER * other.power
        harmonic = (
            found in (Relation.INDEPENDENT, Relation.UNDECIDED, Relation.TOGETHER)
            and track.power < HARMONIC_POWER * other.power
            and is_harmonic(air, track, other)
        )
        lasting = 2 * track.patch.frames > other.patch.frames
        beside = found is Relation.FOLLOWS and track.patch.shared_bins(other.patch) <= 1
        alike = lasting and not weaker and are_near(air, track, other)
        tone = alike and (found is Relation.TOGETHER or beside)
        part = found is Relation.PART and are_near(air, track, other)
        if (part or tone) and not (harmonic or other.recognition or _enclose(track, other, causes)):
            other.join(air, track)
        elif (
            harmonic
            or tone
            or (found is Relation.TOGETHER and _touch(air, track, other))
            or found in (Relation.FOLLOWS, Relation.PART)
            or (weaker and (found is Relation.TOGETHER or _is_driven_dc(air, track, other)))
        ):
            track.blame(other)
        if track.cause:
            return False
        decided &= found is not Relation.UNDECIDED
    return decided


def _enclose(one: Track, other: Track, causes: list[Track]) -> bool:
    """Whether a far stronger signal lies between them, which a box around both would claim."""
    low, high = min(one.patch.high, other.patch.high), max(one.patch.low, other.patch.low)
    return any(
        low <= each.patch.low and each.patch.high <= high and other.power < TONE_POWER * each.power
        for each in causes
    )


def _touch(air: Air, track: Track, other: Track) -> bool:
    """Either way round the band, whose two edges meet."""
    one, two = track.patch, other.patch
    return (
        one.shared_bins(two) >= -1
        or max(one.high, two.high) - min(one.low, two.low) >= air.grid.bins - 2
    )


def _is_its_carrier(line: Track, track: Track) -> bool:
    """Fast pulses have a line in the middle of a wide band, which may have been found first."""
    inside = track.patch.low < line.patch.low and line.patch.high < track.patch.high
    known = line.announced or line.recognition
    return (
        inside
        and not known
        and track.patch.frames <= BRIEF_FRAMES
        and track.patch.bins >= SPARK_BINS
        and track.power > line.power / 2
    )


def _is_driven_dc(air: Air, track: Track, other: Track) -> bool:
    start = track.patch.start
    at_its_edge = min(abs(start - other.patch.start), abs(start - other.patch.stop)) < ENDS_APART
    return (
        at_its_edge or (other.keyed and other.on_frames < 0.9 * other.patch.frames)
    ) and is_dc_offset(air, track, driven=True)
