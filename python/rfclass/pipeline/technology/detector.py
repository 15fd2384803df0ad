"""Samples in, transmissions out: each with its box and its features, but as yet no label."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Samples
from .bursts import BurstFinder
from .claims import Claim
from .dsp import clipped_share
from .floor import Floor
from .ghosts import OVERLOAD_DB, WEAKER, is_ghost, is_twin
from .grid import HANN_BINS, HISTORY, ROW, SLAB, Box, Grid
from .lines import LineFinder
from .residual import Residual
from .spectrogram import Spectrogram
from .track import Track

WARM_UP_FRAMES = 4 * SLAB  # heard before the floor is first estimated
LINE_FRAMES = 14 * SLAB  # by this age a line has shown whether it is Sigfox
LINE_BINS = 8
CLIPPED_SHARE = 0.05
MAX_SECONDS = 20.0


@dataclass(frozen=True, eq=False)
class Detection:
    """Given once as soon as the features are known, and again, `final`, at the end."""

    final: bool
    features: Floats
    start: int
    stop: int
    decided_at: int
    edges: tuple[float, float]
    snr_db: float
    power: float


class Detector:
    """Works on whole slabs only, so how the stream is cut makes no difference."""

    def __init__(self, sample_rate: float) -> None:
        self._grid = Grid(sample_rate)
        self._slab = np.empty((SLAB + 1) * self._grid.hop, np.complex64)
        self._restart()

    def _restart(self) -> None:
        self._filled = self._received = 0
        self._silence = 0  # samples of digital silence that the stream began with
        self._spectrogram = Spectrogram(self._grid)
        self._air: Residual | None = None
        self._lines = LineFinder(self._grid)
        self._searched = 0  # frames
        self._tracks: list[Track] = []  # open, or recent enough to explain others
        self._done: set[Track] = set()

    def push(self, samples: Samples) -> list[Detection]:
        found = []
        while len(samples) >= (room := len(self._slab) - self._filled):
            self._slab[self._filled :] = samples[:room]
            self._received += room
            found += self._work_through(self._slab, final=False)
            self._filled = self._grid.hop
            self._slab[: self._filled] = self._slab[-self._filled :]
            samples = samples[room:]
        self._slab[self._filled : self._filled + len(samples)] = samples
        self._filled += len(samples)
        self._received += len(samples)
        return found

    def finish(self) -> list[Detection]:
        found = self._work_through(self._slab[: self._filled], final=True)
        self._restart()
        return found

    def _work_through(self, samples: Samples, final: bool) -> list[Detection]:
        if not self._spectrogram.stop and not samples.any():
            self._silence += SLAB * self._grid.hop
            return []
        if len(samples) >= self._grid.bins:
            self._spectrogram.append(samples)
            self._lines.take(samples)
        if self._spectrogram.stop < (ROW if final else WARM_UP_FRAMES):
            return []
        if not self._air:
            self._air = Residual(self._spectrogram, Floor(self._spectrogram), [])
            self._bursts = BurstFinder(self._air)
        self._search(self._air, final, clipped_share(samples) > CLIPPED_SHARE)
        found = [detection for track in self._tracks for detection in self._report(track, final)]
        self._forget(self._air)
        return found

    def _search(self, air: Residual, final: bool, clipped: bool) -> None:
        stop, bins = self._spectrogram.stop, self._grid.bins
        slabs = [Box(at, min(at + SLAB, stop), 0, bins) for at in range(self._searched, stop, SLAB)]
        self._searched = stop
        for slab in slabs:
            air.floor.hear(slab)
        for track in self._tracks:
            if not track.ended and not track.structure.reversals:
                self._bursts.follow(track)
        for line in self._lines.look(air, final):
            self._replace_twin(air, line)
        for slab in slabs:
            self._bursts.sow(slab)
        self._tracks += self._bursts.search(final)
        if clipped:
            self._blame_overload(slabs[0].start if slabs else stop)
        if final:
            for track in self._tracks:
                track.end()
        elif len(slabs) == 1:
            self._learn_floor(air, slabs[0])

    def _replace_twin(self, air: Residual, line: Track) -> None:
        """The spectrogram has shown a strong line already, and how far it spills."""
        for twin in [track for track in self._tracks if is_twin(track, line)]:
            line.claim.low = min(line.claim.low, twin.claim.low)
            line.claim.high = max(line.claim.high, twin.claim.high)
            self._tracks.remove(twin)
            air.claims.remove(twin.claim)
        self._tracks.append(line)

    def _blame_overload(self, since: int) -> None:
        present = [track for track in self._tracks if track.claim.stop > since]
        strongest = max(present, key=lambda track: track.claim.power, default=None)
        if strongest and strongest.snr_db > OVERLOAD_DB:
            strongest.overloads = True

    def _learn_floor(self, air: Residual, slab: Box) -> None:
        if any(track.overloads and track.claim.stop > slab.start for track in self._tracks):
            return
        unclaimed = self._free_of(air.claims, air, slab)
        free = unclaimed & self._free_of(self._bursts.unsettled, air, slab)
        air.floor.learn(slab, free, float(unclaimed.mean()))

    def _free_of(self, claims: list[Claim], air: Residual, slab: Box) -> np.ndarray:
        free = np.ones(slab.bins, bool)
        for claim in claims:
            if (area := claim.guarded).overlaps(slab):
                free &= claim.skirt(self._grid) < air.floor.noise
                free[max(area.low, 0) : area.high] = False
        return free

    def _report(self, track: Track, final: bool) -> list[Detection]:
        if track in self._done:
            return []
        found = []
        if not track.announced:
            if not final and self._must_wait(track):
                return []
            if is_ghost(track, self._tracks, self._grid):
                if track.ended or track.structure.reversals:
                    self._done.add(track)
                return []
            track.announced = track.claim.firm = True
            found.append(self._detection(track, final=False))
        if track.ended:
            found.append(self._detection(track, final=True))
            self._done.add(track)
        elif track.stop - track.start > MAX_SECONDS * self._grid.frame_rate:
            found.append(self._detection(track, final=True))
            track.start, track.announced = track.stop, False
        return found

    def _must_wait(self, track: Track) -> bool:
        """It may yet prove to be Sigfox, or the ghost of something that is not yet settled."""
        claim = track.claim
        if self._spectrogram.stop - claim.start >= LINE_FRAMES:
            return False
        if not (track.structure.sure or track.ended) and claim.high - claim.low <= LINE_BINS:
            return True
        nearby = Box(
            claim.start - SLAB, track.stop + SLAB, claim.low - LINE_BINS, claim.high + LINE_BINS
        )
        if not track.structure.sure and self._spectrogram.stop < LINE_FRAMES:
            assert self._air
            if self._air.blind(self._air.within(nearby)).any():
                return True  # Sigfox that was there from the start still passes for a spur
        return not track.structure.sure and any(
            (other.power > WEAKER * claim.power and other.start < track.stop)
            or other.guarded.overlaps(nearby)
            for other in self._bursts.unsettled
        )

    def _detection(self, track: Track, final: bool) -> Detection:
        start, stop = (self._sample(frame) for frame in (track.start, track.stop))
        if track.start == 0:
            start = self._silence
        if track.ended and track.stop >= self._spectrogram.stop:
            stop = self._received
        stop = min(stop, self._received)
        start = min(start, stop - 1)
        nyquist = self._grid.sample_rate / 2
        edges = max(track.edges[0], -nyquist), min(track.edges[1], nyquist)
        return Detection(
            final,
            track.features,
            start,
            stop,
            self._received - 1,
            edges,
            track.snr_db,
            track.claim.power / HANN_BINS,
        )

    def _sample(self, frame: int) -> int:
        """Where the frames before `frame` give way to those from it on."""
        return self._silence + frame * self._grid.hop + self._grid.hop // 2

    def _forget(self, air: Residual) -> None:
        horizon = self._spectrogram.stop - HISTORY
        self._tracks = [
            track for track in self._tracks if track.claim.stop > horizon or track not in self._done
        ]
        self._done.intersection_update(self._tracks)
        air.claims[:] = [track.claim for track in self._tracks]
