"""Find and follow every transmission that shows in the spectrogram, the strongest first."""

from dataclasses import replace

import numpy as np

from .claims import Claim
from .dechirp import Chirps
from .grid import Box
from .growth import grow
from .residual import Residual
from .seeds import EXCESS, NO_SEEDS, START, Sower, box_of, explained, power_in, touching
from .track import Track
from .verdict import examine

MIN_CANDIDATES, CANDIDATES_A_MHZ = 24, 8  # in one slab: a bound on the work


class BurstFinder:
    def __init__(self, air: Residual) -> None:
        self._air = air
        self._sower = Sower(air.spectrogram, air.floor)
        self._waiting = NO_SEEDS  # of signals that have not yet shown what they are
        self._most = MIN_CANDIDATES + int(CANDIDATES_A_MHZ * air.grid.sample_rate / 1e6)
        self.unsettled: list[Claim] = []

    def sow(self, slab: Box) -> None:
        self._waiting = np.concatenate([self._waiting, self._sower.seeds(slab)], axis=1)

    def follow(self, track: Track) -> None:
        """Take an open track on to the newest frame."""
        air, walk = replace(self._air, claims=[]), track.onward
        fresh = Box(track.walked_to, air.spectrogram.stop, track.claim.low, track.claim.high)
        if not fresh.frames:
            return
        pause = 0.0
        if isinstance(chirps := track.structure.sure, Chirps) and (line := air.line_in(fresh)):
            air.claims.append(line)  # Sigfox in a LoRa channel must not keep the packet alive
            pause = 2 * float(air.blind(fresh).mean()) * chirps.frames
        walk.step(air.levelled_series(fresh), pause)
        track.catch_up()

    def search(self, final: bool) -> list[Track]:
        """New tracks. The air gains their claims."""
        air = replace(self._air, claims=list(self._air.claims))
        seeds = self._unexplained_seeds()
        tracks, waiting, self.unsettled = [], [NO_SEEDS], []
        for _ in range(self._most):
            if not seeds.size:
                break
            strongest = seeds[:, np.argmax(seeds[EXCESS])]
            seed, power = box_of(strongest), power_in(strongest, air.floor)
            around = replace(air, claims=[claim for claim in air.claims if claim.hides(power)])
            verdict = examine(around, grow(around, seed), final)
            taken = self._explained(seeds, verdict.claim) | touching(seeds, seed)
            if verdict.track:
                tracks.append(verdict.track)
                self._air.claims.append(verdict.claim)
            elif not verdict.settled:
                waiting.append(seeds.compress(taken, axis=1))
                self.unsettled.append(verdict.claim)
            air.claims.append(verdict.claim)
            seeds = seeds.compress(~taken, axis=1)
        self._waiting = np.concatenate(waiting, axis=1)
        return tracks

    def _unexplained_seeds(self) -> np.ndarray:
        seeds = self._waiting[:, self._waiting[START] >= self._air.spectrogram.start]
        for claim in sorted(self._air.claims, key=lambda claim: -claim.power):
            if seeds.size and seeds[START].min() <= claim.guarded.stop:
                seeds = seeds.compress(~self._explained(seeds, claim), axis=1)
        return seeds

    def _explained(self, seeds: np.ndarray, claim: Claim) -> np.ndarray:
        floor = self._air.floor
        near = explained(seeds, claim, claim.skirt(self._air.grid) * floor.weight)
        return near & claim.hides(power_in(seeds, floor)) if claim.ghost else near
