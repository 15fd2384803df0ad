"""Report each transmission once it is known what it is, and again at its end."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from .air import Air
from .burst import Burst
from .credibility import is_clear, is_dc_offset
from .examiner import LAST_LOOK_S
from .grid import BLOCK
from .growth import STEADY_PAUSE
from .isolation import Keeper, burst_of
from .recogniser import Recogniser
from .sorter import stands_alone
from .track import Track
from .tracker import Tracker

LONGEST_S, FAINT_S, FAINT_LEVEL = 20.0, 2.0, 1.0
GAIN_STEP_S = 0.1  # noise that fills the band for longer is the receiver's

Patience = Callable[[Burst], float]  # seconds from its start that a burst must be heard for


@dataclass(frozen=True)
class Report:
    burst: Burst
    final: bool
    decided_at: int  # the last sample that the report needed, however the stream was cut


class Reporter:
    def __init__(
        self,
        air: Air,
        tracker: Tracker,
        protocols: Sequence[Recogniser],
        patience: Patience,
        history_s: float | None,
    ) -> None:
        """With `history_s`, a burst that lasts longer than that still has all its samples."""
        self._air, self._tracker, self._protocols = air, tracker, protocols
        self._patience, self._history_s = patience, history_s
        self._open: dict[Track, tuple[float, Keeper]] = {}  # and where its last cut was

    def reports(self, final: bool) -> Iterator[Report]:
        air = self._air
        for track in sorted(self._tracker.tracks, key=lambda each: (each.patch.start, -each.power)):
            track.ended |= final
            if track.done:
                continue
            age = air.samples.stop - track.box(air.grid).start
            if not track.announced:
                yield from self._announce(track, age, final)
            if not (track.done or track.ended or track.recognition):
                self._admit_if_it_stays(track, age)
            if track.announced and not track.done:
                yield from self._go_on(track)

    def _announce(self, track: Track, age: float, final: bool) -> Iterator[Report]:
        if not (track.recognition or is_clear(self._air, track)):
            track.done = track.ended
        elif not self._is_ready(track, age, final):
            track.done |= track.ended and (final or age > LAST_LOOK_S)
        elif track.unjudged:
            track.done = True
            self._tracker.dropped += 1
        else:
            burst, track.announced, track.done = self._burst(track), True, track.ended
            yield self._report(burst, final=False)
            if track.ended:
                yield self._report(burst, final=True)
            else:
                self._open[track] = 0.0, Keeper(burst)

    def _is_ready(self, track: Track, age: float, final: bool) -> bool:
        air, known = self._air, track.recognition
        if (
            not known
            and track.noise_like
            and track.patch.stop >= air.spectrogram.stop - STEADY_PAUSE
        ):
            return False
        if not final and not (known and track.ended):
            burst = self._burst(track)
            waits = [] if known else [each.patience(burst) for each in self._protocols]
            if age < max([*waits, 0 if track.ended else self._patience(burst)]):
                return False
        alone = stands_alone(air, track, self._tracker.tracks) or (final and not track.cause)
        return alone and (bool(known) or not is_dc_offset(air, track, driven=False))

    def _admit_if_it_stays(self, track: Track, age: float) -> None:
        """What stays is reported once, and then becomes the floor."""
        air, faint = self._air, track.level < FAINT_LEVEL or not track.announced
        if track.noise_like and age > GAIN_STEP_S:
            air.floor.follow_gain()
        elif age > (FAINT_S if faint else LONGEST_S):
            now, spare = air.spectrogram.stop, 2 + track.patch.bins // 4
            patch = air.held(track.patch.during(now - 4 * BLOCK, now))
            if not (faint or track.gate_in(air).presence(patch.start, now).on.all()):
                return
            edges = air.grid.clipped(patch.low - spare, patch.high + spare)
            air.floor.admit(air.spectrogram, patch.across(*edges))
        else:
            return
        track.ended, track.done = True, not track.announced

    def _go_on(self, track: Track) -> Iterator[Report]:
        air, (cut, keeper) = self._air, self._open[track]
        if track.ended:
            track.done = True
            del self._open[track]
            yield self._report(keeper.whole(self._burst(track, cut)), final=True)
        elif (
            air.grid.time(track.patch.stop) - max(cut, air.grid.time(track.patch.start)) > LONGEST_S
        ):
            burst = self._burst(track, cut)
            # The cut lies a block back, so that what follows it is never a sliver.
            cut = burst.box.stop - BLOCK / air.grid.frame_rate
            first = replace(burst, box=replace(burst.box, stop=cut), ended=True)
            yield self._report(keeper.whole(first), final=True)
            yield self._report(rest := self._burst(track, cut), final=False)
            self._open[track] = cut, Keeper(rest)
        elif self._history_s and keeper.is_due(air.samples, self._history_s):
            keeper.take(air.samples)

    def _burst(self, track: Track, cut: float = 0.0) -> Burst:
        burst = burst_of(self._air, track, self._tracker.around(track, track.patch))
        return replace(burst, box=replace(burst.box, start=cut)) if cut else burst

    def _report(self, burst: Burst, final: bool) -> Report:
        samples = self._air.samples
        return Report(burst, final, round(samples.stop * samples.rate) - 1)
