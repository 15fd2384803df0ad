"""Decide what each new track is: a transmission, a part of one, or a spurious response."""
# ruff: noqa: RET503

from .air import Air
from .band import measure_band
from .burst import Box
from .credibility import is_dc_offset
from .gate import Gate
from .grid import Patch
from .spurious import Relation, are_near, is_harmonic, relation
from .track import Track

NEAR_FRAMES = 8
WEAKER = 0.5  # a harmonic has at most this share of its cause's power
MOST_CAUSES = 4
TONE_POWER = 0.25


class Sorter:
    def __init__(self, air: Air) -> None:
        self._air = air

    def sort(self, tracks: list[Track], keyed_only: bool) -> None:
        """With `keyed_only`, only what is plain before any protocol has been asked."""
        new = [each for each in tracks if not (each.done or each.announced)]
        for track in sorted(new, key=lambda each: -each.power):
            if track.recognition:
                if not keyed_only:
                    self._sort_recognised(track, tracks)
            elif not track.independent or not keyed_only:
                self._sort_unknown(track, tracks, keyed_only)

    def _causes(self, track: Track, tracks: list[Track]) -> list[Track]:
        patch = track.patch
        causes = [
            each
            for each in tracks
            if each.patch.shared_frames(patch) > -NEAR_FRAMES
            and each is not track
            and not each.cause
            and (each.announced or not each.done)
            and (
                each.power > track.power
                or ((each.recognition or each.announced) and 4 * each.power > track.power)
            )
        ]
        return sorted(causes, key=lambda each: -each.power)

    def _sort_recognised(self, track: Track, tracks: list[Track]) -> None:
        assert track.recognition
        grid, label = self._air.grid, track.recognition.label
        for other in self._causes(track, tracks):
            same = other.recognition and other.recognition.label == label
            if (
                same
                and _is_same(track.box(grid), other.box(grid))
                and (other.announced or other.power > track.power)
            ):
                return _blame(track, other)
            weaker = track.power < WEAKER * other.power
            if weaker and same and is_harmonic(self._air, track, other):
                return _blame(track, other)
            if (
                weaker
                and not same
                and other.recognition
                and other.recognition.modulation == track.recognition.modulation
                and is_harmonic(self._air, track, other)
            ):
                return _blame(track, other)
        track.independent = True

    def _sort_unknown(self, track: Track, tracks: list[Track], keyed_only: bool) -> None:
        air, patch = self._air, track.patch
        if not keyed_only and (other := self._sighted(track, tracks)):
            return _blame(track, other)
        undecided = False
        for other in self._causes(track, tracks)[:MOST_CAUSES]:
            if not other.gate:
                other.gate = _gate_of(air, other)
            found = relation(air, track, other)
            if found is Relation.PART and not other.recognition and not keyed_only:
                return _join(air, track, other)
            if keyed_only:
                if found is Relation.FOLLOWS and other.keyed and not are_near(air, track, other):
                    return _blame(track, other)
                continue
            if track.power < TONE_POWER * other.power and is_dc_offset(air, track, driven=True):
                return _blame(track, other)
            in_band = 2 * patch.shared_bins(other.patch) > patch.bins
            if found is Relation.FOLLOWS and in_band:
                return _blame(track, other)
            if (
                track.power < WEAKER * other.power
                and not in_band
                and is_harmonic(air, track, other)
            ):
                return _blame(track, other)
            if found is Relation.FOLLOWS:
                tone = are_near(air, track, other) and track.power > TONE_POWER * other.power
                if tone and not other.recognition:
                    return _join(air, track, other)
                if track.power < TONE_POWER * other.power or tone:
                    return _blame(track, other)
            undecided |= found is Relation.UNDECIDED
        if not keyed_only:
            track.independent = not undecided

    def _sighted(self, track: Track, tracks: list[Track]) -> Track | None:
        """The longest of the recognised transmissions that make up its power between them."""
        patch = track.patch
        inside = [
            each
            for each in tracks
            if each.recognition
            and each.patch.shared_bins(patch) >= min(each.patch.bins, patch.bins) / 2 - 1
            and each.patch.shared_frames(patch) > min(each.patch.frames, patch.frames) / 2
        ]
        shares = [each.patch.shared_frames(patch) / patch.frames for each in inside]
        if (
            3 * sum(each.power * share for each, share in zip(inside, shares, strict=True))
            < track.power
        ):
            return None
        return max(inside, key=lambda each: each.patch.stop) if sum(shares) > 0.6 else None


def _is_same(one: Box, other: Box) -> bool:
    return one.shared_band(other) > 0.6 * min(one.width, other.width) and one.shared_time(
        other
    ) > 0.5 * min(one.duration, other.duration)


def _gate_of(air: Air, track: Track) -> Gate:
    patch = air.held(track.patch)
    gain = air.gain_at(patch)
    return Gate(air, measure_band(air, patch, None, gain), gain)


def _blame(track: Track, cause: Track) -> None:
    track.cause, track.done, track.ended = cause.cause or cause, True, True


def _join(air: Air, part: Track, whole: Track) -> None:
    one, other = part.patch, whole.patch
    whole.patch = Patch(
        min(one.start, other.start),
        max(one.stop, other.stop),
        min(one.low, other.low),
        max(one.high, other.high),
    )
    whole.gate, whole.joined = _gate_of(air, whole), True
    whole.power = max(whole.power, whole.gate.band.power)
    whole.crest = max(whole.crest, part.crest)
    whole.ended &= part.ended
    whole.looked_at = 0
    whole.exact_start = whole.exact_stop = None
    _blame(part, whole)
