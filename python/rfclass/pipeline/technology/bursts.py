"""Find and follow every transmission that shows in the spectrogram, the strongest first."""

from dataclasses import replace

import numpy as np

from ..bursts import SNR_BANDWIDTH
from .chirps import MIN_SYMBOLS, Chirps, find_chirps, has_channel_width
from .claims import OPEN, Claim
from .dsp import kurtosis
from .edges import Walk
from .features import Structure, describe
from .framing import Framing, find_framing
from .grid import LOOKS_A_POINT, ROW, SLAB, Box
from .growth import CARRIER_BINS, STEADY_GAP, TIME_DEPTH, Candidate, grow, surroundings, timed
from .residual import Residual
from .seeds import EXCESS, NO_SEEDS, START, Sower, box_of, explained, touching
from .track import Track

# How long a signal is watched for structure, in frames. Two SF12 symbols take 66 ms.
PATIENCE, WEAK_PATIENCE = 2 * SLAB, 8 * SLAB
MIN_FRAMES = 4
MAX_CANDIDATES_A_MHZ, MIN_CANDIDATES = 8, 24  # in one slab: a bound on the work
PROBE_BINS, MAX_PROBE_BINS = 76, 512  # the first holds the sidebands of the fastest preamble
SURROUNDING_BINS = 64
MIN_HIDDEN = 0.1  # of a chirp
BEYOND_DOUBT = 2.0
MIN_PACKET = 5  # LoRa symbols
STEADY_KURTOSIS = 1.6
LORA_FRAMES = 32
SHAPE_FRAMES = 2 * SLAB
# With no structure to vouch for it, a signal must stand this clear of the noise.
MIN_LEVEL, MIN_SIGMAS, MIN_SNR_DB = 0.3, 12.0, -8.0
BRIEF_FRAMES, MIN_BRIEF_SNR_DB = 192, 2.0  # fainter, and a delimiter might not have shown
WIDE_SHARE, MIN_DOUBTFUL_LEVEL = 0.6, 1.5  # a rise of most of the band, or of a spur


class BurstFinder:
    def __init__(self, air: Residual) -> None:
        self._air, self._grid = air, air.spectrogram.grid
        self._sower = Sower(air.spectrogram, air.floor)
        self._waiting = NO_SEEDS  # of signals that have not yet shown what they are
        self.unsettled: list[Claim] = []

    def sow(self, slab: Box) -> None:
        self._waiting = np.concatenate([self._waiting, self._sower.seeds(slab)], axis=1)

    def follow(self, track: Track) -> None:
        others = replace(self._air, claims=[])
        fresh = Box(
            track.origin + track.onward.walked,
            others.spectrogram.stop,
            track.claim.low,
            track.claim.high,
        )
        if not fresh.frames:
            return
        patience = track.onward.patience
        if (chirps := track.structure.sure) and isinstance(chirps, Chirps):
            others.claims.extend(others.lines_in(fresh))
            hidden = 2 * others.blind(fresh).mean() if others.claims else 0
            track.onward.patience += hidden * chirps.frames * track.onward.threshold
        track.onward.step(others.levelled_series(fresh))
        track.onward.patience = patience
        track.stop = track.origin + track.onward.reach
        if track.onward.ended:
            track.end()

    def search(self, final: bool) -> list[Track]:
        """New tracks, whose claims are added to the air's."""
        air = replace(self._air, claims=list(self._air.claims))
        seeds = self._waiting[:, self._waiting[START] >= air.spectrogram.start]
        for claim in sorted(air.claims, key=lambda claim: -claim.power):
            if seeds.size and seeds[START].min() <= claim.guarded.stop:
                seeds = seeds.compress(~self._explained(seeds, claim), axis=1)
        tracks, waiting, self.unsettled = [], [NO_SEEDS], []
        for _ in range(MIN_CANDIDATES + int(MAX_CANDIDATES_A_MHZ * self._grid.sample_rate / 1e6)):
            if not seeds.size:
                break
            seed = seeds[:, np.argmax(seeds[EXCESS])]
            candidate = grow(air, box_of(seed))
            claim, track, settled = self._examine(air, candidate, final)
            taken = self._explained(seeds, claim) | touching(seeds, box_of(seed))
            if track:
                tracks.append(track)
                self._air.claims.append(claim)
            elif not settled:
                waiting.append(seeds[:, taken])
                self.unsettled.append(claim)
            air.claims.append(claim)
            seeds = seeds.compress(~taken, axis=1)
        self._waiting = np.concatenate(waiting, axis=1)
        return tracks

    def _explained(self, seeds: np.ndarray, claim: Claim) -> np.ndarray:
        skirt = claim.skirt(self._grid) * self._air.floor.weight
        return explained(seeds, claim, skirt)

    def _examine(
        self, air: Residual, candidate: Candidate, final: bool
    ) -> tuple[Claim, Track | None, bool]:
        """The candidate's claim; its track, if it has earned one; and whether that is settled."""
        box, ended = candidate.box, candidate.onward.ended
        power, level = self._strength(air, box)
        claim = Claim(box.start, box.stop if ended else OPEN, box.low, box.high, power)
        if box.frames < MIN_FRAMES:
            return claim, None, ended
        structure = self._structure(air, candidate, power, level, final)
        if structure.sure:
            firm = air.firm()
            placed = self._on_channel(firm, candidate, structure)
            if not self._is_scrap(placed, structure):
                track = self._track(firm, placed, structure)
                return track.claim, track, True
            structure = Structure()
        clear = self._is_clear(air, box, power, level)
        chirping = structure.chirps and structure.chirps.likely
        age = air.spectrogram.stop - box.start
        patience = WEAK_PATIENCE if chirping or not clear else PATIENCE
        if not final and age < patience and (chirping or not ended):
            return claim, None, False
        if not clear:
            return claim, None, True
        if not ended and self._is_uncovered_spur(air, box):
            air.floor.admit(air.within(claim.guarded))
            return claim, None, True
        track = self._track(air, candidate, structure)
        return track.claim, track, True

    def _is_uncovered_spur(self, air: Residual, box: Box) -> bool:
        """A carrier that was never seen to begin, as another transmission lay over it."""
        before = replace(box, start=box.start - ROW, stop=box.start)
        covered = any(
            claim.reaches(before) and claim.high - claim.low > 2 * box.bins for claim in air.claims
        )
        steady = covered and box.bins <= CARRIER_BINS + 2
        return (
            steady and kurtosis(air.spectrogram.isolate(box).normalised().samples) < STEADY_KURTOSIS
        )

    def _is_scrap(self, candidate: Candidate, structure: Structure) -> bool:
        """No LoRa packet is over after a few symbols, unless the stream began during it."""
        chirps, box = structure.sure, candidate.box
        whole = candidate.onward.ended and box.start > 0
        return isinstance(chirps, Chirps) and whole and box.frames < MIN_PACKET * chirps.frames

    def _strength(self, air: Residual, box: Box) -> tuple[float, float]:
        """The signal's power, and its mean excess."""
        spectrum = air.spectrum(box)
        rows = -(-box.stop // ROW) - box.start // ROW
        filled = box.frames / (rows * ROW)
        noise, weight = (each[box.low : box.high] for each in (air.floor.noise, air.floor.weight))
        power = float(np.maximum(spectrum / weight, -noise).sum())
        return max(power / filled, 0.0), float(spectrum.mean()) / filled

    def _snr_db(self, box: Box, power: float) -> float:
        noise = float(self._air.floor.noise[box.low : box.high].mean())
        return float(10 * np.log10(max(power / noise * self._grid.bin_hz / SNR_BANDWIDTH, 1e-6)))

    def _is_clear(self, air: Residual, box: Box, power: float, level: float) -> bool:
        first, spectrum = surroundings(air, box, max(box.bins, SURROUNDING_BINS))
        beside = np.delete(spectrum, slice(box.low - first, box.high - first))
        if len(beside) > box.bins // 4:  # real noise comes in wide bursts
            level = (1 + level) / (1 + max(float(np.median(beside)), 0)) - 1
        doubtful = box.bins > WIDE_SHARE * self._grid.bins or air.blind(box).mean() > 0.5
        return (
            level > (MIN_DOUBTFUL_LEVEL if doubtful else MIN_LEVEL)
            and level * np.sqrt(LOOKS_A_POINT * box.frames * box.bins) > MIN_SIGMAS
            and self._snr_db(box, power)
            > (MIN_BRIEF_SNR_DB if box.frames < BRIEF_FRAMES else MIN_SNR_DB)
        )

    def _structure(
        self, air: Residual, candidate: Candidate, power: float, level: float, final: bool
    ) -> Structure:
        box = candidate.box
        if box.bins > MAX_PROBE_BINS:
            return Structure()
        # What has the width of a LoRa channel mostly is LoRa, and then need not be read as FSK.
        if has_channel_width(box.bins * self._grid.bin_hz) and box.frames > LORA_FRAMES:
            chirps = find_chirps(air, box, candidate.anchor, final)
            return Structure(
                chirps, None if chirps and chirps.likely else self._framing(air, box, power, level)
            )
        framing = self._framing(air, box, power, level)
        if framing and framing.clearness > BEYOND_DOUBT:
            return Structure(framing=framing)
        chirps = find_chirps(air, box, candidate.anchor, final)
        return Structure(chirps, None if chirps and chirps.likely else framing)

    def _framing(self, air: Residual, box: Box, power: float, level: float) -> Framing | None:
        lower, upper = self._grid.edges(box)
        spare = max(box.bins // 8 + 2, (PROBE_BINS - box.bins) // 2)
        stop = min(box.stop + 2, box.start + SLAB)
        head = air.within(Box(box.start - 2, stop, box.low - spare, box.high + spare))
        return find_framing(air.baseband(head, power), (lower + upper) / 2, upper - lower, level)

    def _on_channel(self, air: Residual, candidate: Candidate, structure: Structure) -> Candidate:
        """The candidate again, now that its structure has given its true band."""
        assert structure.sure
        box, anchor = candidate.box, candidate.anchor
        low, high = self._grid.bins_of(*structure.sure.edges)
        box = replace(box, low=low, high=high)
        if structure.framing and structure.framing.sure:
            anchor = min(
                box.start + int(structure.framing.seconds * self._grid.frame_rate), box.stop - 1
            )
            if candidate.onward.pulsed:
                box = replace(box, stop=anchor + 1)
            return timed(air, box, anchor, STEADY_GAP)
        assert structure.chirps
        box = air.within(
            replace(
                box, stop=max(box.stop, box.start + round(MIN_SYMBOLS * structure.chirps.frames))
            )
        )
        spectrum = air.spectrum(box)
        threshold = Walk.along(float(spectrum.mean()), 1, TIME_DEPTH, 0).threshold
        faded = np.clip(1 - spectrum / (2 * threshold), 0, 1).mean()
        hidden = min(MIN_HIDDEN + 2 * faded, 1)  # a fade can end one symbol and begin the next
        return timed(air, box, anchor, STEADY_GAP + hidden * structure.chirps.frames)

    def _track(self, air: Residual, candidate: Candidate, structure: Structure) -> Track:
        box = candidate.box
        power, _ = self._strength(air, box)
        edges = structure.sure.edges if structure.sure else self._grid.edges(box)
        sample = air.within(replace(box, stop=box.start + max(min(box.frames, SHAPE_FRAMES), 2)))
        baseband = air.baseband(sample, power)
        seconds = sample.frames / self._grid.frame_rate
        features = describe(structure, baseband, edges[1] - edges[0], seconds)
        stop = box.stop if candidate.onward.ended else OPEN
        claim = Claim(
            box.start, stop, box.low, box.high, power, firm=bool(structure.sure) or stop == OPEN
        )
        return Track(
            claim,
            edges,
            self._snr_db(box, power),
            structure,
            features,
            box.start,
            box.stop,
            candidate.onward,
            candidate.anchor + 1,
        )
