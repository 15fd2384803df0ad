"""Offer each track to the protocols, and report it once it is known what it is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from .air import Air
from .band import Neighbour
from .burst import MARGIN_S, Box, Burst, Recognition
from .credibility import is_clear, is_dc_offset, time_exactly
from .grid import BLOCK, Patch
from .recogniser import Recogniser, Sighting
from .sorter import made_up_of, stands_alone
from .track import STEADY_PAUSE, Track
from .tracker import Tracker

LAST_LOOK_S, REGROWN_FRAMES = 2.2, 10 * BLOCK
LONGEST_S, FAINT_S, FAINT_LEVEL = 20.0, 2.0, 1.0
GAIN_STEP_S = 0.1  # noise that fills the band for longer is the receiver's
LEAST_REST_S, REST_SHARE = 20e-6, 0.25
MOST_KEPT = 1 << 22  # samples of one burst
ROUNDS = 2000

Run = Callable[[Iterable[Callable[[], object]]], list]


class Reporter:
    def __init__(
        self,
        air: Air,
        protocols: Sequence[Recogniser],
        deep: bool | None,
        run: Run,
        keep_s: float | None,
        patience: Callable[[Burst], float],
    ) -> None:
        self._patience = patience
        self._air, self._protocols, self._run, self._keep_s = air, protocols, run, keep_s
        self.tracker = Tracker(air)
        searches = (each.search(air.grid.sample_rate, deep) for each in protocols)
        self._searches = [each for each in searches if each]
        self._numbers, self._heard = count(), air.spectrogram.first
        self.hurried = False

    def advance(self, final: bool) -> list[tuple[Burst, bool]]:
        air, tracker = self._air, self.tracker
        stop = air.spectrogram.stop
        blocks = [
            Patch(at, min(at + BLOCK, stop), 0, air.grid.bins)
            for at in range(self._heard, stop, BLOCK)
        ]
        self._heard = stop
        for block in blocks:
            tracker.hear(block)
        tracker.follow()
        for track in tracker.tracks:
            if (
                self._is_due(track)
                and track.looked_at < track.patch.frames < REGROWN_FRAMES
                and not track.joined
            ):
                grown = replace(track)
                if (
                    grown.grow(air, tracker.near)
                    and grown.patch.shared_frames(track.patch) > 0.8 * track.patch.frames
                ):
                    vars(track).update(vars(grown))
        for _ in range(ROUNDS):
            tracker.search(final)
            if not self._look(final):
                break
        self._search(final)
        reports = [
            each
            for track in sorted(tracker.tracks, key=lambda each: (each.patch.start, -each.power))
            for each in self._due(track, final)
        ]
        if blocks and not final:
            tracker.learn(blocks[-1])
        tracker.forget()
        return reports

    def _look(self, final: bool) -> bool:
        air, tracker = self._air, self.tracker
        for track in tracker.tracks:
            track.ended |= final and not track.sighting
        waiting = [each for each in tracker.tracks if self._is_due(each)]
        if not waiting:
            return False
        due: list[Track] = []
        for track in sorted(waiting, key=lambda each: -each.power):
            if not (track.announced or track.rest_of) and (
                whole := made_up_of(track, tracker.around(track, track.patch))
            ):
                track.blame(whole)
            elif not any(_may_be_one(track.patch, each.patch) for each in due):
                due.append(track)  # the others wait a round, as this one may account for them
                track.looked_at = -1 if track.ended else track.patch.frames
        if self.hurried:
            tracker.dropped += sum(not each.announced for each in due)
            for track in due:
                track.done |= not track.announced
            return True
        for track in due:
            if track.ended and track.exact_stop is None and not track.rest_of:
                time_exactly(air, track)
        found = self._run(partial(self.recognise, self._burst(track)) for track in due)
        again = False
        for track, recognition in zip(due, found, strict=True):
            if recognition and not self._is_of_another(track, recognition):
                again |= self._adopt(track, recognition)
            elif track.ended and track.box(air.grid).duration < REST_SHARE * track.rest_of:
                track.done = True
        for track in due:
            if not (track.recognition or track.done or track.announced):
                stands_alone(air, track, tracker.tracks)
        return again or any(map(self._is_due, tracker.tracks))

    def _is_of_another(self, track: Track, recognition: Recognition) -> bool:
        """A protocol may have heard a stronger transmission that lies on top of this one."""
        return any(
            each.recognition
            and each.recognition.label == recognition.label
            and each.patch.shared_bins(track.patch) > each.patch.bins / 2
            and (box := each.box(self._air.grid)).shared_time(track.box(self._air.grid))
            > box.duration / 4
            and each.power > track.power / 2
            and not each.cause
            for each in self.tracker.around(track, track.patch)
        )

    def _is_due(self, track: Track) -> bool:
        if track.done or track.recognition or track.looked_at < 0:
            return False
        looked_s = track.looked_at / self._air.grid.frame_rate
        grown = track.patch.frames >= min(2 * track.looked_at, track.looked_at + 4 * BLOCK)
        return track.ended or (grown and looked_s < LAST_LOOK_S)

    def recognise(self, burst: Burst) -> Recognition | None:
        return next(filter(None, (each.recognise(burst) for each in self._protocols)), None)

    def _adopt(self, track: Track, known: Recognition) -> bool:
        """Take the protocol's box. True if that leaves something to be searched again."""
        air, grid, before = self._air, self._air.grid, track.patch
        box, track.recognition = track.box(grid), known
        if known.start is not None:
            track.exact_start = known.start
        if known.stop is not None:
            rest = replace(
                track,
                recognition=None,
                exact_start=known.stop,
                announced=False,
                looked_at=0,
                kept=[],
                born=Track(before, 0, 0).born,
            )
            rest.patch, rest.rest_of = (
                before.during(min(grid.frame(known.stop), before.stop - 1), before.stop),
                known.stop - box.start,
            )
            track.exact_stop, track.ended = known.stop, True
            track.patch = grid.patch(track.box(grid))
            if more := box.stop - known.stop > LEAST_REST_S and known.stop > box.start:
                self.tracker.tracks.append(rest)
            return more
        low, high = edges = grid.bins_of(*known.edges) if known.edges else (before.low, before.high)
        fits = abs(low - before.low) + abs(high - before.high) <= before.bins // 2
        if fits and track.ended and not track.keyed and track.pause(grid) < 2 * STEADY_PAUSE:
            track.patch = before.across(low, high)
            return False
        if before.start < air.spectrogram.start:
            return False
        grown = replace(
            track,
            anchor=0,
            exact_stop=None,
            patch=before.during(before.start, before.start + max(before.frames // 4, 1))
            if track.keyed
            else before,
        )

        def near(track: Track, patch: Patch) -> list[Neighbour]:
            others = self.tracker.around(track, patch)
            return [
                each.as_neighbour(air.spectrogram.stop)
                for each in others
                if each.recognition or each.announced or not _inside(each, track, edges)
            ]

        if grown.grow(air, near, edges):
            vars(track).update(vars(grown))
        if more := before.stop > track.patch.stop + 4:
            self.tracker.retry(before.during(track.patch.stop + 4, before.stop), track.power)
        return more

    def _search(self, final: bool) -> None:
        air, tracks = self._air, self.tracker.tracks
        if self._searches:
            heard = [
                self._burst(each, False) for each in tracks if not (each.cause or each.sighting)
            ]
            found = self._run(
                partial(each.advance, air.samples, heard, final) for each in self._searches
            )
            tracks += [self._track_of(sighting) for each in found for sighting in each]
        for track in tracks:
            if track.sighting and not track.cause:
                track.patch, track.ended = air.grid.patch(track.sighting.box), track.sighting.ended
                track.power, track.recognition = track.sighting.power, track.sighting.recognition

    def _track_of(self, sighting: Sighting) -> Track:
        floor, patch = self._air.floor, self._air.grid.patch(sighting.box)
        noise = float(floor.noise[patch.low : patch.high].mean()) * floor.gain
        return Track(patch, sighting.power, noise, sighting=sighting)

    def _due(self, track: Track, final: bool) -> Iterator[tuple[Burst, bool]]:
        air = self._air
        track.ended |= final
        if track.done:
            return
        age = air.samples.stop - track.box(air.grid).start
        if not track.announced:
            if not self._is_ready(track, age, final):
                track.done |= track.ended and (
                    final or age > LAST_LOOK_S or not (track.recognition or is_clear(air, track))
                )
                self._admit_if_it_stays(track, age)
                return
            track.announced, track.number = True, next(self._numbers)
            yield (burst := self._burst(track)), False
            if track.ended:
                track.done = True
                yield burst, True
                return
        self._admit_if_it_stays(track, age)
        self._keep_samples(track)
        box = self._burst(track, False).box
        if not track.ended and box.duration > LONGEST_S:
            # The cut lies a block back, so that what follows it is never a sliver.
            cut = box.stop - BLOCK / air.grid.frame_rate
            yield replace(self._burst(track), box=replace(box, stop=cut), ended=True), True
            track.reported_from, track.number, track.kept = cut, next(self._numbers), []
            yield self._burst(track), False
        if track.ended:
            track.done = True
            yield self._burst(track), True

    def _is_ready(self, track: Track, age: float, final: bool) -> bool:
        air = self._air
        if not (final or track.ended) and age < self._patience(self._burst(track, False)):
            return False
        if not track.recognition:
            if not is_clear(air, track) or (
                track.noise_like and track.patch.stop >= air.spectrogram.stop - STEADY_PAUSE
            ):
                return False
            burst = self._burst(track)
            if not final and any(age < each.patience(burst) for each in self._protocols):
                return False
        alone = stands_alone(air, track, self.tracker.tracks) or (final and not track.cause)
        return alone and (bool(track.recognition) or not is_dc_offset(air, track, driven=False))

    def _admit_if_it_stays(self, track: Track, age: float) -> None:
        """What stays is reported once, and then becomes the floor."""
        air = self._air
        if track.noise_like and not (track.recognition or track.ended) and age > GAIN_STEP_S:
            air.floor.follow_gain()
            track.ended = track.done = True
        faint = track.level < FAINT_LEVEL or not track.announced
        if not (track.recognition or track.ended or track.done) and age > (
            FAINT_S if faint else LONGEST_S
        ):
            patch = air.held(
                track.patch.during(air.spectrogram.stop - 4 * BLOCK, air.spectrogram.stop)
            )
            assert track.gate
            if faint or track.gate.presence(patch.start, patch.stop).on.all():
                spare = 2 + patch.bins // 4
                air.floor.admit(
                    air.spectrogram,
                    patch.across(*air.grid.clipped(patch.low - spare, patch.high + spare)),
                )
                track.ended, track.done = True, not track.announced

    def _keep_samples(self, track: Track) -> None:
        """Isolate a long burst piece by piece, before the history lets go of it."""
        samples = self._air.samples
        if self._keep_s is None or sum(len(each.samples) for each in track.kept) > MOST_KEPT:
            return
        if not track.kept:
            burst = self._burst(track)
            if burst.box.start - MARGIN_S < samples.stop - self._keep_s and not track.ended:
                track.passband = burst.passband
                track.kept.append(
                    samples.channel(
                        burst.box.centre,
                        track.passband,
                        start=burst.box.start - MARGIN_S,
                        stop=samples.stop - 0.02,
                        skirt=0.25,
                    )
                )
        elif track.ended or track.kept[-1].stop < samples.stop - self._keep_s / 2:
            last = track.kept[-1]
            stop = track.box(self._air.grid).stop + MARGIN_S if track.ended else samples.stop - 0.02
            track.kept.append(
                samples.channel(last.centre, track.passband, start=last.stop, stop=stop, skirt=0.25)
            )

    def _burst(self, track: Track, whole: bool = True) -> Burst:
        air, grid, patch = self._air, self._air.grid, track.patch
        box, end = track.box(grid), air.samples.stop
        start = box.start if track.reported_from is None else track.reported_from
        stop = (
            end
            if patch.stop >= air.spectrogram.stop and not track.exact_stop and not track.sighting
            else min(box.stop, end)
        )
        nyquist = grid.sample_rate / 2
        box = Box(
            max(min(start, stop - 1 / grid.sample_rate), 0),
            stop,
            max(box.lower, -nyquist),
            min(box.upper, nyquist),
        )
        burst = Burst(
            box,
            track.power,
            track.noise / grid.bin_hz,
            air.samples,
            track.ended,
            track.recognition,
            (),
            track.number,
        )
        burst.follows = bool(track.rest_of)
        if whole:
            reach = 2 * patch.bins + 4
            burst.neighbours = tuple(
                each.box(grid)
                for each in self.tracker.tracks
                if each.patch.shared_bins(patch) > -reach
                and each.patch.shared_frames(patch) > 0
                and each is not track
                and not each.cause
            )
            if track.kept:
                samples = np.concatenate([each.samples for each in track.kept])
                burst.air = replace(track.kept[0], samples=samples)
        return burst


def _inside(other: Track, track: Track, edges: tuple[int, int]) -> bool:
    return (
        2 * other.patch.shared_bins(track.patch.across(*edges)) > other.patch.bins
        and other.power < 4 * track.power
    )


def _may_be_one(one: Patch, other: Patch) -> bool:
    return one.shared_bins(other) > -4 and one.shared_frames(other) > -4
