"""Offer each track to the protocols, and take the better box that one may hand back."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..dsp.threads import ThreadPool
from .air import Air
from .band import Neighbour
from .burst import Burst, Recognition, Sighting
from .credibility import time_exactly
from .excision import lines_in, without_lines
from .grid import BLOCK, Patch
from .growth import STEADY_PAUSE, grow, pause_of
from .isolation import burst_of
from .recogniser import Recogniser, recognise
from .sorter import LINE_BINS, is_plainly_spurious, made_up_of, stands_alone
from .track import Track, births, overlapping
from .tracker import Tracker

LAST_LOOK_S, REGROWN_FRAMES = 2.2, 10 * BLOCK
LEAST_REST_S, REST_SHARE = 20e-6, 0.25  # of the frame before it; less is that frame's tail
SETTLED_FRAMES = BLOCK
LEAST_POWER = 0.1  # of what it had; with less, the protocol's channel has lost it
CLEAR_LEVEL = 3.0
STEADY = 0.9  # of its frames are on
SKIRT_POWER = 0.01  # of a transmission's; a protocol hears nothing so faint in the same channel
NEAR = 4  # frames or bins


class Examiner:
    def __init__(
        self,
        air: Air,
        tracker: Tracker,
        protocols: Sequence[Recogniser],
        deep: bool | None,
        pool: ThreadPool,
    ) -> None:
        self._air, self._tracker, self._protocols, self._pool = air, tracker, protocols, pool
        searches = (each.search(air.grid.sample_rate, deep) for each in protocols)
        self._searches = [each for each in searches if each]
        self._handed_over: list[Burst] = []

    def advance(self, final: bool, hurried: bool) -> None:
        tracker = self._tracker
        for track in tracker.tracks:
            if self._is_due(track) and track.looked_at < track.patch.frames < REGROWN_FRAMES:
                self._regrow(track)
        tracker.search(final)
        while due := self._due(final):
            self._look_at(due, hurried)
            tracker.search(final)
        self._search(final)

    def _regrow(self, track: Track) -> None:
        """More of it may show that it is wider than it seemed."""
        if not track.joined and grow(self._air, grown := replace(track), self._tracker.near):
            kept = grown.patch.shared_frames(track.patch) > 0.8 * track.patch.frames
            track.become(grown if kept else track)

    def _is_due(self, track: Track) -> bool:
        """It is looked at when it is new, whenever its length has doubled, and at its end."""
        if track.done or track.recognition or track.looked_at < 0:
            return False
        grown = track.patch.frames >= track.looked_at + min(track.looked_at, 4 * BLOCK)
        return track.ended or (grown and track.looked_at < LAST_LOOK_S * self._air.grid.frame_rate)

    def _due(self, final: bool) -> list[Track]:
        """Of tracks that touch, only the strongest, as it may account for the others."""
        tracker, due = self._tracker, list[Track]()
        for track in tracker.tracks:
            track.ended |= final and not track.sighting
        for track in sorted(filter(self._is_due, tracker.tracks), key=lambda each: -each.power):
            if not (track.announced or track.frame_before):
                if whole := made_up_of(track, tracker.around(track, track.patch)):
                    track.blame(whole)
                if whole or is_plainly_spurious(self._air, track, tracker.tracks):
                    continue
            if not any(_touch(track.patch, each.patch) for each in due):
                due.append(track)
        return due

    def _look_at(self, due: list[Track], hurried: bool) -> None:
        air, tracker = self._air, self._tracker
        seen = [each.looked_at > SETTLED_FRAMES for each in due]
        for track in due:
            track.looked_at, track.unjudged = -1 if track.ended else track.patch.frames, hurried
            untimed = track.ended and track.exact_stop is None and not track.frame_before
            if untimed and not self._holds_another(track):
                time_exactly(air, track)
        bursts = [burst_of(air, each, tracker.around(each, each.patch)) for each in due]
        tasks = (partial(self._recognise, *each) for each in zip(due, bursts, strict=True))
        samples = sum(each.box.duration for each in bursts) * air.grid.sample_rate
        found = [None] * len(due) if hurried else self._pool.run(tasks, samples)
        for track, burst, known, settled in zip(due, bursts, found, seen, strict=True):
            # A channel that fills little of a settled box is that of a packet on top of it.
            on_top = (
                settled
                and known
                and known.edges
                and known.edges[1] - known.edges[0] < burst.box.width / 2
            )
            on_top = on_top and track.patch.bins > LINE_BINS
            if known and not on_top and not self._is_of_another(track, known):
                self._adopt(track, known)
            elif track.impulsive or (
                track.ended and burst.box.duration < REST_SHARE * track.frame_before
            ):
                track.done = True
        for track in due:
            if not (track.recognition or track.done or track.announced):
                stands_alone(air, track, tracker.tracks)

    def _holds_another(self, track: Track) -> bool:
        """Then the envelope of its samples is that of the other, as it is for a click."""
        return any(
            each.power > track.power
            and not each.cause
            and each.on_frames > max(STEADY * each.patch.frames, NEAR * track.patch.frames)
            for each in overlapping(self._tracker.tracks, track.patch)
        )

    def _recognise(self, track: Track, burst: Burst) -> Recognition | None:
        air, protocols = self._air, self._protocols
        if known := recognise(protocols, burst):
            return known
        lines = lines_in(air, track, self._tracker.around(track, track.patch))
        return recognise(protocols, without_lines(burst, lines, air.grid.bin_hz)) if lines else None

    def _is_of_another(self, track: Track, known: Recognition) -> bool:
        """A protocol may have heard a stronger transmission that lies on or beside this one."""
        grid = self._air.grid
        box = replace(track, recognition=known).box(grid)
        return any(
            each.recognition
            and each.recognition.label == known.label
            and not each.cause
            and (each.power > track.power / 2 or abs(each.patch.start - track.patch.start) < NEAR)
            and (other := each.box(grid)).shared_band(box)
            > (0 if SKIRT_POWER * each.power > track.power else other.width / 2)
            and other.shared_time(box) > min(other.duration, box.duration) / 4
            for each in self._tracker.around(track, track.patch)
        )

    def _adopt(self, track: Track, known: Recognition) -> None:
        air, before, box = self._air, track.patch, track.box(self._air.grid)
        if known.sighting and not self._reaches_into_another(track, known):
            track.sighting, track.gate, track.keyed = known.sighting, None, False
            self._copy_sighting(track, known.sighting)
            self._handed_over.append(replace(burst_of(air, track), recognition=known))
            return
        known = replace(known, sighting=None)
        if known.start is not None and self._reaches_into_another(track, known):
            known = replace(known, start=None)
        if known.stop is not None and known.stop > air.samples.stop:
            known = replace(known, stop=None)
        if known.stop is not None and box.start < known.stop < box.stop - LEAST_REST_S:
            self._tracker.tracks.append(self._rest_of(track, known.stop))
        track.recognition = known
        if known.start is not None:
            track.exact_start = known.start
        if known.stop is not None:
            track.exact_stop, track.ended = known.stop, True
            track.patch = air.grid.patch(track.box(air.grid))
            return
        low, high = air.grid.bins_of(*known.edges) if known.edges else (before.low, before.high)
        fits = abs(low - before.low) + abs(high - before.high) <= before.bins // 2
        steady = (
            not track.keyed and pause_of(air.grid, track, track.gate_in(air)) < 2 * STEADY_PAUSE
        )
        if fits and steady and track.ended:
            track.patch = before.across(low, high)
        elif before.start >= air.spectrogram.start:
            self._time_again(track, low, high)
        if known.start is not None:
            track.patch = track.patch.during(
                min(air.grid.frame(known.start), track.patch.start), track.patch.stop
            )

    def _reaches_into_another(self, track: Track, known: Recognition) -> bool:
        """A protocol that follows its symbols back in time may run on into the packet before."""
        patch, start = track.patch, self._air.grid.frame(known.start or 0)
        return any(
            each.recognition
            and each.recognition.modulation == known.modulation
            and not each.cause
            and each.patch.shared_bins(patch) > 0
            and start + NEAR < each.patch.stop < patch.start - NEAR
            for each in self._tracker.tracks
        )

    def _rest_of(self, track: Track, start: float) -> Track:
        """Frames that follow each other closely are one run of energy."""
        grid, patch = self._air.grid, track.patch
        return replace(
            track,
            born=next(births),
            patch=patch.during(min(grid.frame(start), patch.stop - 1), patch.stop),
            exact_start=start,
            frame_before=start - track.box(grid).start,
            looked_at=0,
            announced=False,
        )

    def _time_again(self, track: Track, low: int, high: int) -> None:
        """In the protocol's channel and with its pauses. What that leaves out is searched anew."""
        air, before = self._air, track.patch

        def is_piece(other: Track) -> bool:
            inside = 2 * other.patch.shared_bins(before.across(low, high)) > other.patch.bins
            return (
                inside
                and other.power < 4 * track.power
                and not (other.recognition or other.announced)
            )

        def near(track: Track, patch: Patch) -> list[Neighbour]:
            others = self._tracker.around(track, patch)
            return [
                each.as_neighbour(air.spectrogram.stop) for each in others if not is_piece(each)
            ]

        start = before.start if track.exact_start is None else air.grid.frame(track.exact_start)
        start = min(max(start, before.start), before.stop - 1)
        stop = start + max((before.stop - start) // 4, 1) if track.keyed else before.stop
        grown = replace(track, anchor=0, exact_stop=None, patch=before.during(start, stop))
        pieces = filter(
            is_piece, self._tracker.around(track, before.during(start - 8 * BLOCK, stop))
        )
        earliest = min((each.patch.start for each in pieces if not each.done), default=air.horizon)
        with_past = replace(air, horizon=min(earliest, air.horizon))
        if grow(with_past, grown, near, (low, high)) and grown.power > LEAST_POWER * track.power:
            track.become(grown)
        else:
            track.patch, track.gate = before.across(low, high), None
        if before.stop > track.patch.stop + NEAR:
            self._tracker.retry(before.during(track.patch.stop + NEAR, before.stop), track.power)

    def _search(self, final: bool) -> None:
        air, tracks = self._air, self._tracker.tracks
        heard = [burst_of(air, each) for each in tracks if not (each.cause or each.sighting)]
        heard, self._handed_over = heard + self._handed_over, []
        tasks = (partial(each.advance, air.samples, heard, final) for each in self._searches)
        for sighting in [each for found in self._pool.run(tasks) for each in found]:
            if twin := self._twin_of(sighting):
                self._adopt(twin, replace(sighting.recognition, start=None, stop=None))
            else:
                tracks.append(self._track_of(sighting))
        for track in tracks:
            if track.sighting and not track.cause:
                self._copy_sighting(track, track.sighting)

    def _copy_sighting(self, track: Track, seen: Sighting) -> None:
        patch, now = self._air.grid.patch(seen.box), self._air.spectrogram.stop
        if seen.ended and not track.ended and track.patch.stop > patch.stop + NEAR:
            self._tracker.retry(patch.during(patch.stop + NEAR, now), seen.power)  # what it masked
        track.patch = patch if seen.ended else patch.during(patch.start, now)
        track.ended, track.power, track.recognition = seen.ended, seen.power, seen.recognition

    def _twin_of(self, sighting: Sighting) -> Track | None:
        """Where its energy shows well, that follows it more promptly than a search can."""
        box = sighting.box
        for track in self._tracker.tracks:
            if not (track.done or track.recognition) and track.level > CLEAR_LEVEL:
                other = track.box(self._air.grid)
                same_band = box.shared_band(other) > 0.6 * max(box.width, other.width)
                if same_band and box.meets(other) and 0.5 < track.power / sighting.power < 2:
                    return track
        return None

    def _track_of(self, sighting: Sighting) -> Track:
        floor, patch = self._air.floor, self._air.grid.patch(sighting.box)
        noise = float(floor.noise[patch.low : patch.high].mean()) * floor.gain
        return Track(patch, sighting.power, noise, sighting=sighting)


def _touch(one: Patch, other: Patch) -> bool:
    return one.shared_bins(other) > -NEAR and one.shared_frames(other) > -NEAR
