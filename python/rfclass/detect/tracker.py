"""Keep the list of signals up to date: follow the known ones, and grow new ones from CFAR hits."""

import numpy as np

from .air import Air
from .band import Neighbour
from .cfar import HIGH, LOW, NO_HITS, POWER, SCORE, START, STOP, Cfar, patch_of, touching
from .credibility import is_more_noise, is_worth_following
from .grid import BLOCK, ROW, Patch
from .track import Track

MOST_CANDIDATES, MOST_A_MHZ = 48, 16  # in one block: a bound on the work
YOUNG_FRAMES = 6  # too little to measure; it waits for the next block
ABOVE = 3.5  # times what a known signal puts in a cell, and the hit is another signal
GAIN_STEP = 8.0  # a smaller rise of all the noise is no transmission, however short
LOUD, MOST_LOUD_BLOCKS = 4.0, 60  # times the noise of the whole band
NEAR_FRAMES, NEAR_BINS = 2, 48
GUARD_FRAMES, GUARD_BINS = 2, 1


class Tracker:
    def __init__(self, air: Air) -> None:
        self._air, self._cfar = air, Cfar(air.grid)
        self._most = MOST_CANDIDATES + int(MOST_A_MHZ * air.grid.sample_rate / 1e6)
        self._hits = NO_HITS
        self.tracks: list[Track] = []  # open, or recent enough to explain others
        self.dropped = self._loud_blocks = self._room = 0
        self._followed: dict[Track, tuple[Patch, float, int]] = {}  # as they were a block ago

    def hear(self, block: Patch) -> None:
        cells = self._air.spectrogram.cells(block.start, block.stop)
        hits = self._cfar.hits(cells, self._air.floor, block.start)
        self._room += self._most
        self._hits = np.concatenate([self._hits, hits]) if len(self._hits) else hits

    def around(self, track: Track, patch: Patch) -> list[Track]:
        """The other tracks that share the patch's time, within two of its widths."""
        reach = 2 * patch.bins + NEAR_BINS
        start, stop, low, high = (
            patch.start - NEAR_FRAMES,
            patch.stop + NEAR_FRAMES,
            patch.low - reach,
            patch.high + reach,
        )
        return [
            each
            for each in self.tracks
            if (other := each.patch).low < high
            and other.high > low
            and other.start < stop
            and (other.stop > start or not each.ended)
            and each.born != track.born
        ]

    def near(self, track: Track, patch: Patch) -> list[Neighbour]:
        return [each.as_neighbour(self._air.spectrogram.stop) for each in self.around(track, patch)]

    def follow(self) -> None:
        self._followed = {}
        for track in sorted(self.tracks, key=lambda each: -each.power):
            if track.cause:
                patch, stop = track.patch, max(track.patch.stop, track.cause.patch.stop)
                track.on_frames = round(track.on_frames * (stop - patch.start) / patch.frames)
                track.patch = patch.during(patch.start, stop)
            elif not (track.ended or track.sighting):
                self._followed[track] = track.patch, track.power, track.on_frames
                track.follow(self._air, self.near)

    def _add(self, new: Track) -> None:
        """What it hides is followed again, as that may have taken this signal for its own."""
        self.tracks.append(new)
        for track, before in self._followed.items():
            hidden = 2 * track.patch.shared_bins(new.patch) >= track.patch.bins
            if hidden and new.power > before[1]:
                track.patch, track.power, track.on_frames = before
                track.follow(self._air, self.near)

    def retry(self, patch: Patch, power: float) -> None:
        """Search a patch again that a track has let go of."""
        hit = [patch.start, patch.stop, patch.low, patch.high, power / patch.bins, 0]
        self._hits = np.vstack([self._hits, hit])

    def search(self, final: bool) -> None:
        hits, waiting = self._hits, [NO_HITS]
        for track in self.tracks:
            if len(hits):
                hits = hits[~self._explained(hits, track)]
        while len(hits):
            self._room -= 1
            if self._room < 0:
                self.dropped += _count_apart(hits)
                break
            best = int(hits[:, SCORE].argmax())
            seed = patch_of(hits[best])
            track = Track(seed, 0.0, 0.0)
            if not track.grow(self._air, self.near):
                taken = touching(hits, seed) & (hits[:, POWER] < ABOVE * hits[best, POWER])
            elif (noisy := is_more_noise(self._air, track)) and track.level < GAIN_STEP:
                wide = hits[:, HIGH] - hits[:, LOW] > self._air.grid.bins // 4
                taken = touching(hits, track.patch) & wide
            else:
                track.noise_like = noisy
                own = touching(hits, track.patch)
                track.crest = float(hits[own, POWER].max(initial=0))
                taken = self._explained(hits, track)
                if final or self._air.spectrogram.stop - track.patch.start >= YOUNG_FRAMES:
                    if is_worth_following(self._air, track):
                        self._add(track)
                else:
                    waiting.append(hits[own & (hits[:, START] >= track.patch.start - ROW)])
            taken[best] = True
            hits = hits[~taken]
        self._hits = np.concatenate(waiting)

    def _explained(self, hits: np.ndarray, track: Track) -> np.ndarray:
        patch, smoothing = track.patch, track.gate.smoothing if track.gate else 0
        frames, bins = GUARD_FRAMES + smoothing, GUARD_BINS + patch.bins // 16
        mask = Patch(patch.start - frames, patch.stop + frames, patch.low - bins, patch.high + bins)
        most = (track.power + track.noise * patch.bins) / (hits[:, HIGH] - hits[:, LOW])
        if track.crest and track.gate and not track.recognition:
            band = track.gate.band
            totals = np.maximum(band.densities, 0).cumsum()
            edges = np.interp(
                hits[:, LOW : HIGH + 1], max(band.low, 1) + np.arange(len(totals)), totals, left=0
            )
            usual = (edges[:, 1] - edges[:, 0]) / (hits[:, HIGH] - hits[:, LOW])
            swing = max(track.crest / max(band.peak, track.noise), 1)
            most = np.minimum(most, swing * (usual + band.power / patch.bins / 4) + track.noise)
        if track.cause:  # clicks leave little in a long cell
            long = hits[:, STOP] - hits[:, START] > BLOCK // 8
            most = np.where(long, most * min(2 * track.on_frames / patch.frames, 1), most)
        gain = track.gate.gain if track.gate else self._air.floor.gain
        rise = max(
            float(
                self._air.floor.gains(self._air.spectrogram.stop - 1, self._air.spectrogram.stop)[0]
            )
            / gain,
            self._air.floor.gain / gain,
            1,
        )
        if patch.bins > self._air.grid.bins // 2:
            rise = 1
        return touching(hits, mask) & (hits[:, POWER] < ABOVE * rise * most)

    def learn(self, block: Patch) -> None:
        """Not while a signal is loud enough to drive the receiver, unless that never ends."""
        floor = self._air.floor
        power = sum(
            each.power for each in self.tracks if each.patch.stop > block.start - BLOCK // 4
        )
        loud = power > LOUD * floor.gain * float(floor.noise.sum())
        self._loud_blocks = self._loud_blocks + 1 if loud else 0
        if not 0 < self._loud_blocks < MOST_LOUD_BLOCKS:
            floor.learn(self._air.spectrogram, block, self._free_bins(block))

    def _free_bins(self, block: Patch) -> np.ndarray:
        free = np.ones(block.bins, bool)
        for track in self.tracks:
            patch = track.patch
            if (track.cause or track).patch.stop > block.start:
                spare = 2 + patch.bins // 8
                free[max(patch.low - spare, 0) : patch.high + spare] = False
        return free

    def forget(self) -> None:
        self._room = 0
        waiting = [each.patch.start for each in self.tracks if not (each.done or each.announced)]
        self._air.horizon = self._air.spectrogram.stop - BLOCK - BLOCK // 2
        horizon = min([self._air.horizon, *waiting])
        self.tracks = [
            each
            for each in self.tracks
            if not (each.done and (each.cause or each).ended)
            or (each.cause or each).patch.stop > horizon
        ]


def _count_apart(hits: np.ndarray) -> int:
    """About how many signals the hits stand for."""
    count = 0
    while len(hits):
        patch = patch_of(hits[hits[:, SCORE].argmax()])
        spare = 2 * patch.bins
        hits = hits[
            ~touching(
                hits,
                Patch(
                    patch.start - 4 * ROW,
                    patch.stop + 4 * ROW,
                    patch.low - spare,
                    patch.high + spare,
                ),
            )
        ]
        count += 1
    return count
