"""Keep the list of signals up to date: follow the known ones, and grow new ones from CFAR hits."""

from dataclasses import replace

import numpy as np

from .air import Air
from .band import Neighbour
from .cfar import HIGH, LOW, NO_HITS, POWER, SCORE, START, Cfar, count_apart, patch_of, touching
from .credibility import is_more_noise, is_worth_following
from .grid import BLOCK, ROW, Patch
from .growth import follow, grow
from .mask import ABOVE, explained
from .track import Track, overlapping

MOST_CANDIDATES, MOST_A_MHZ = 48, 16  # in one block: a bound on the work
YOUNG_FRAMES = 6  # too little to measure; it waits for the next block
LATE_SYMBOLS = 16
NEAR_FRAMES, NEAR_BINS = 2, 48
GAIN_STEP = 8.0  # a smaller rise of all the noise is no transmission, however short
LOUD, MOST_LOUD_BLOCKS = 4.0, 60  # times the noise of the whole band


class Tracker:
    def __init__(self, air: Air) -> None:
        self._air, self._cfar = air, Cfar(air.grid)
        self._most = MOST_CANDIDATES + int(MOST_A_MHZ * air.grid.sample_rate / 1e6)
        self._block = Patch(0, air.spectrogram.first, 0, air.grid.bins)  # the last that was heard
        self._hits = NO_HITS
        self._room = self._loud_blocks = 0
        self._followed: dict[Track, Track] = {}  # and each as it was a block ago
        self.tracks: list[Track] = []  # open, or recent enough to explain others
        self.dropped = 0

    def hear(self) -> None:
        """Take in the new frames, and follow the open tracks through them."""
        air, now, self._room = self._air, self._air.spectrogram.stop, 0
        for start in range(self._block.stop, now, BLOCK):
            self._block = block = self._block.during(start, min(start + BLOCK, now))
            hits = self._cfar.hits(air.spectrogram.cells(block.start, block.stop), air.floor, start)
            self._hits = np.concatenate([self._hits, hits]) if len(self._hits) else hits
            self._room += self._most
        self._followed = {}
        for track in sorted(self.tracks, key=lambda each: -each.power):
            if track.cause:
                patch, stop = track.patch, max(track.patch.stop, track.cause.patch.stop)
                track.on_frames = round(track.on_frames * (stop - patch.start) / patch.frames)
                track.patch = patch.during(patch.start, stop)
            elif track.sighting and not track.ended:
                track.patch = track.patch.during(track.patch.start, now)
            elif not track.ended:
                self._followed[track] = replace(track)
                follow(air, track, self.near)

    def around(self, track: Track, patch: Patch) -> list[Track]:
        """The other tracks that share the patch's time, within two of its widths."""
        reach = 2 * patch.bins + NEAR_BINS
        start, stop = patch.start - NEAR_FRAMES, patch.stop + NEAR_FRAMES
        return [
            each
            for each in overlapping(
                self.tracks, Patch(-1, stop, patch.low - reach, patch.high + reach)
            )
            if (each.patch.stop > start or not each.ended)
            and track.born not in (each.born, each.cause and each.cause.born)
        ]

    def near(self, track: Track, patch: Patch) -> list[Neighbour]:
        return [each.as_neighbour(self._air.spectrogram.stop) for each in self.around(track, patch)]

    def retry(self, patch: Patch, power: float) -> None:
        """Search a patch again that a track has let go of."""
        hit = [patch.start, patch.stop, patch.low, patch.high, power / patch.bins, np.inf]
        self._hits = np.vstack([self._hits, hit])

    def search(self, final: bool) -> None:
        """Make a track of each hit that none explains, the clearest first."""
        hits, waiting = self._hits, [NO_HITS]
        earliest = hits[:, START].min(initial=np.inf) - BLOCK // 8
        for track in self.tracks:
            if len(hits) and track.patch.stop > earliest:
                hits = hits.compress(~explained(self._air, hits, track), 0)
        while len(hits) and self._room:
            self._room -= 1
            best = int(hits[:, SCORE].argmax())
            taken = self._try(hits, best, waiting, final)
            taken[best] = True
            hits = hits.compress(~taken, 0)
        self.dropped += count_apart(hits)
        self._hits = np.concatenate(waiting)

    def _try(
        self, hits: np.ndarray, best: int, waiting: list[np.ndarray], final: bool
    ) -> np.ndarray:
        """Grow the best hit. Returns those that this has settled."""
        air, seed = self._air, patch_of(hits[best])
        if not grow(air, track := Track(seed), self.near):
            return touching(hits, seed) & (hits[:, POWER] < ABOVE * hits[best, POWER])
        own, track.noise_like = touching(hits, track.patch), is_more_noise(air, track)
        if track.noise_like and track.level < GAIN_STEP:
            return own & (hits[:, HIGH] - hits[:, LOW] > air.grid.bins // 4)
        track.crest = float(hits[own, POWER].max(initial=0))
        if not final and air.spectrogram.stop - track.patch.start < YOUNG_FRAMES:
            waiting.append(hits[own & (hits[:, START] >= track.patch.start - ROW)])
        elif is_worth_following(air, track):
            self._add(track)
        return explained(air, hits, track)

    def _add(self, new: Track) -> None:
        """What it hides is followed again, as that may have taken this signal for its own."""
        self.tracks.append(new)
        for track, before in self._followed.items():
            hidden = 2 * track.patch.shared_bins(new.patch) >= track.patch.bins
            if hidden and new.power > before.power and not track.done:
                track.patch, track.power = before.patch, before.power
                track.on_frames = before.on_frames
                follow(self._air, track, self.near)

    def learn(self) -> None:
        """Not while a signal is loud enough to drive the receiver, unless that never ends."""
        floor, block = self._air.floor, self._block
        recent = [each for each in self.tracks if each.patch.stop > block.start - BLOCK // 4]
        loud = sum(each.power for each in recent) > LOUD * floor.gain * floor.total_noise
        self._loud_blocks = self._loud_blocks + 1 if loud else 0
        if 0 < self._loud_blocks < MOST_LOUD_BLOCKS:
            return
        free = np.ones(block.bins, bool)
        for patch in (each.patch for each in recent if each.patch.stop > block.start):
            spare = 2 + patch.bins // 8
            free[max(patch.low - spare, 0) : patch.high + spare] = False
        floor.learn(self._air.spectrogram, block, free)

    def forget(self) -> None:
        self._air.horizon = self._air.spectrogram.stop - BLOCK - BLOCK // 2
        waiting = [each for each in self.tracks if not (each.done or each.announced)]
        self.tracks = [
            each
            for each in self.tracks
            if not (each.done and (whole := each.cause or each).ended)
            or whole.patch.stop > self._air.horizon - self._memory(each)
            or any(each.patch.shared_frames(other.patch) > -BLOCK // 8 for other in waiting)
        ]

    def _memory(self, track: Track) -> int:
        """A search may sight a slow signal many of its symbols late."""
        rate = track.recognition and track.recognition.symbol_rate
        return int(LATE_SYMBOLS * self._air.grid.frame_rate / rate) if rate else 0
