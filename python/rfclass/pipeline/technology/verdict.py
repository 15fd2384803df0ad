"""Whether a candidate is a transmission, is nothing, or must be watched for longer."""

from dataclasses import dataclass, replace

import numpy as np

from ...dsp.arrays import kurtosis
from .claims import OPEN, Claim
from .features import describe
from .grid import LOOKS_A_POINT, ROW, SLAB, Box
from .growth import CARRIER_BINS, Candidate, surroundings
from .residual import Residual, Strength
from .structure import Structure, find_structure, on_channel
from .track import Track

# How long a signal is watched for structure, in frames. Two SF12 symbols take 66 ms.
PATIENCE, WEAK_PATIENCE = 2 * SLAB, 8 * SLAB
MIN_FRAMES = 4
SHAPE_FRAMES = 2 * SLAB
SURROUNDING_BINS = 64
CARRIER_KURTOSIS = 1.6
# With no structure to vouch for it, a signal must stand this clear of the noise.
MIN_LEVEL, MIN_SIGMAS, MIN_SNR_DB = 0.3, 12.0, -8.0
BRIEF_FRAMES, MIN_BRIEF_SNR_DB = 192, 2.0  # fainter, and a delimiter might not have shown
WIDE_SHARE, MIN_DOUBTFUL_LEVEL = 0.6, 1.5  # for what is brief, fills the band or lies on a spur


@dataclass(frozen=True)
class Verdict:
    claim: Claim
    track: Track | None = None
    settled: bool = True


def examine(air: Residual, candidate: Candidate, final: bool) -> Verdict:
    box, ended = candidate.box, candidate.onward.ended
    strength = air.strength(box)
    claim = _claim(candidate, strength)
    if box.frames < MIN_FRAMES:
        return Verdict(claim, settled=ended)
    structure = find_structure(air, candidate, strength, final)
    if placed := on_channel(air.firm(), candidate, structure):
        return _accepted(air.firm(), placed, structure)
    structure = Structure() if structure.sure else structure
    clear = _is_clear(air, box, strength)
    patience = WEAK_PATIENCE if structure.chirping or not clear else PATIENCE
    young = air.spectrogram.stop - box.start < patience
    if young and not final and (structure.chirping or not ended):
        return Verdict(claim, settled=False)
    if clear and not ended and _is_uncovered_spur(air, box):
        air.floor.admit(air.within(claim.guarded))
        return Verdict(claim)
    return _accepted(air, candidate, structure) if clear else Verdict(claim)


def _claim(candidate: Candidate, strength: Strength) -> Claim:
    box = candidate.box
    stop = box.stop if candidate.onward.ended else OPEN
    return Claim(box.start, stop, box.low, box.high, strength.power)


def _is_clear(air: Residual, box: Box, strength: Strength) -> bool:
    first, spectrum = surroundings(air, box, max(box.bins, SURROUNDING_BINS))
    beside, level = np.delete(spectrum, slice(box.low - first, box.high - first)), strength.level
    if len(beside) > box.bins // 4:  # real noise comes in wide bursts
        level = (1 + level) / (1 + max(float(np.median(beside)), 0)) - 1
    brief = box.frames < BRIEF_FRAMES
    doubtful = brief or box.bins > WIDE_SHARE * air.grid.bins or air.blind(box).mean() > 0.5
    return (
        level > (MIN_DOUBTFUL_LEVEL if doubtful else MIN_LEVEL)
        and level * (LOOKS_A_POINT * box.frames * box.bins) ** 0.5 > MIN_SIGMAS
        and strength.snr_db > (MIN_BRIEF_SNR_DB if brief else MIN_SNR_DB)
    )


def _is_uncovered_spur(air: Residual, box: Box) -> bool:
    """A carrier that was never seen to begin, as another transmission lay over it."""
    before = replace(box, start=box.start - ROW, stop=box.start)
    covered = any(
        each.reaches(before) and each.high - each.low > 2 * box.bins for each in air.claims
    )
    if not covered or box.bins > CARRIER_BINS + 2:
        return False
    return kurtosis(air.spectrogram.isolate(box).samples) < CARRIER_KURTOSIS


def _accepted(air: Residual, candidate: Candidate, structure: Structure) -> Verdict:
    box, strength = candidate.box, air.strength(candidate.box)
    lower, upper = edges = structure.sure.edges if structure.sure else air.grid.edges(box)
    head = air.within(replace(box, stop=box.start + max(min(box.frames, SHAPE_FRAMES), 2)))
    features = describe(structure, air.baseband(head, strength.power), upper - lower)
    claim = _claim(candidate, strength)
    claim.firm = bool(structure.sure) or not candidate.onward.ended
    walk = candidate.onward, candidate.anchor + 1
    return Verdict(claim, Track(claim, edges, strength.snr_db, structure, features, *walk))
