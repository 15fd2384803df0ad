"""Keep the list of transmissions up to date, slab by slab, and say which are due to be reported."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from .bursts import BurstFinder
from .claims import Claim
from .fine_spectrum import FineSpectrum
from .floor import Floor
from .ghosts import WEAKER, blame_clipping, blame_distortion, dismiss_images, is_ghost, is_twin
from .grid import HISTORY, SLAB, Box
from .lines import LineFinder
from .residual import Residual
from .spectrogram import Spectrogram
from .track import Track

LINE_FRAMES = 14 * SLAB  # by this age a line has shown whether it is Sigfox
LINE_BINS = 8
MAX_SECONDS = 20.0
BACKGROUND_SECONDS, BACKGROUND_LEVEL = 2.0, 1.0  # the level is an excess over the noise


@dataclass(frozen=True)
class Report:
    track: Track
    final: bool
    start: int  # frames
    stop: int


class Tracker:
    def __init__(self, spectrogram: Spectrogram, fine: FineSpectrum) -> None:
        self._air = Residual(spectrogram, Floor(spectrogram), [])
        self._bursts, self._lines = BurstFinder(self._air), LineFinder(self._air, fine)
        self._searched = 0  # frames
        self._tracks: list[Track] = []  # open, or recent enough to explain others

    def advance(self, final: bool, clipped: bool) -> list[Report]:
        """Work through the new frames, whose samples may have been `clipped`."""
        first, stop, grid = self._searched, self._air.spectrogram.stop, self._air.grid
        slabs = [Box(at, min(at + SLAB, stop), 0, grid.bins) for at in range(first, stop, SLAB)]
        self._searched = stop
        new = self._search(slabs, final)
        blame_distortion(new, self._tracks, grid)
        if clipped:
            blame_clipping(self._tracks, first)
        dismiss_images(self._tracks, grid)
        if final:
            for track in self._tracks:
                track.end()
        elif first:  # the floor was made from the frames before
            self._learn_floor(slabs[0])
        reports = [report for track in self._tracks for report in self._due(track, final)]
        self._forget(stop - HISTORY)
        return reports

    def _search(self, slabs: list[Box], final: bool) -> list[Track]:
        for slab in slabs:
            self._air.floor.hear(slab)
            self._bursts.sow(slab)
        for track in self._tracks:
            if not track.ended and not track.structure.reversals:
                self._bursts.follow(track)
        for line in self._lines.search(final):
            self._add_line(line)
        new = self._bursts.search(final)
        self._tracks += new
        return new

    def _add_line(self, line: Track) -> None:
        """The spectrogram has shown a strong line already, and how far it spills."""
        for twin in [track for track in self._tracks if is_twin(track, line)]:
            line.claim.low = min(line.claim.low, twin.claim.low)
            line.claim.high = max(line.claim.high, twin.claim.high)
            self._tracks.remove(twin)
            self._air.claims.remove(twin.claim)
        self._tracks.append(line)
        self._air.claims.append(line.claim)

    def _learn_floor(self, slab: Box) -> None:
        if any(track.overloads and track.claim.stop > slab.start for track in self._tracks):
            return
        for track in self._tracks:
            self._absorb_if_background(track, slab)
        unclaimed = self._free_of(self._air.claims, slab)
        free = unclaimed & self._free_of(self._bursts.unsettled, slab)
        self._air.floor.learn(slab, free, float(unclaimed.mean()))

    def _absorb_if_background(self, track: Track, slab: Box) -> None:
        """A faint rise that stays is an error of the floor, and would hide all else for good."""
        lasting = slab.stop - track.claim.start > BACKGROUND_SECONDS * self._air.grid.frame_rate
        if lasting and not (track.ended or track.structure.sure or track.onward.pulsed):
            box = replace(slab, low=track.claim.low, high=track.claim.high)
            if replace(self._air, claims=[]).spectrum(box).mean() < BACKGROUND_LEVEL:
                self._air.floor.admit(box)

    def _free_of(self, claims: list[Claim], slab: Box) -> np.ndarray:
        free = np.ones(slab.bins, bool)
        for claim in claims:
            if claim.reaches(slab):
                free &= claim.skirt(self._air.grid) < self._air.floor.noise
                free[max(claim.guarded.low, 0) : claim.guarded.high] = False
        return free

    def _due(self, track: Track, final: bool) -> Iterator[Report]:
        if track.reported or (not track.announced and not final and self._must_wait(track)):
            return
        if not track.announced:
            track.claim.ghost = is_ghost(track, self._tracks, self._air.grid)
            if track.claim.ghost:
                track.reported = track.ended
                return
            track.announced = track.claim.firm = True
            yield Report(track, False, track.start, track.stop)
        # The cut lies a slab back, so that what follows it is never a sliver.
        if (cut := track.stop - SLAB) - track.start > MAX_SECONDS * self._air.grid.frame_rate:
            yield Report(track, True, track.start, cut)
            track.start = cut
            yield Report(track, False, track.start, track.stop)
        if track.ended:
            track.reported = True
            yield Report(track, True, track.start, track.stop)

    def _must_wait(self, track: Track) -> bool:
        """It may yet prove to be Sigfox, or the ghost of something that is not yet settled."""
        air, claim = self._air, track.claim
        if track.structure.sure or air.spectrogram.stop - claim.start >= LINE_FRAMES:
            return False
        if not track.ended and claim.high - claim.low <= LINE_BINS:
            return True
        nearby = Box(
            claim.start - SLAB, track.stop + SLAB, claim.low - LINE_BINS, claim.high + LINE_BINS
        )
        if air.spectrogram.stop < LINE_FRAMES and air.blind(air.within(nearby)).any():
            return True  # Sigfox that was there from the start still passes for a spur
        return any(
            other.reaches(nearby)
            or (other.power > WEAKER * claim.power and other.start < track.stop)
            for other in self._bursts.unsettled
        )

    def _forget(self, horizon: int) -> None:
        self._tracks = [
            each for each in self._tracks if each.claim.stop > horizon or not each.reported
        ]
        self._air.claims[:] = [track.claim for track in self._tracks]
