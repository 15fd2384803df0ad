"""What a signal is built of, and the box that follows from that."""

from dataclasses import dataclass, replace

import numpy as np

from .chirps import find_chirps, has_channel_width
from .dechirp import MIN_SYMBOLS, Chirps
from .edges import Walk
from .framing import Framing, find_framing
from .grid import SLAB, Box
from .growth import STEADY_GAP, TIME_DEPTH, Candidate, timed
from .residual import Residual, Strength
from .reversals import Reversals

PROBE_BINS, MAX_PROBE_BINS = 76, 512  # the first holds the sidebands of the fastest preamble
BEYOND_DOUBT_NATS = 7.5
MIN_CHIRPED_SHARE = 0.1
MIN_LORA_FRAMES, MIN_LORA_SYMBOLS = 32, 5
MIN_HIDDEN = 0.1  # of a chirp


@dataclass(frozen=True)
class Structure:
    chirps: Chirps | None = None
    framing: Framing | None = None
    reversals: Reversals | None = None

    @property
    def sure(self) -> Chirps | Framing | Reversals | None:
        """The part that is clear enough to set the edges of the box."""
        parts = self.chirps, self.framing, self.reversals
        return next((part for part in parts if part and part.sure), None)

    @property
    def chirping(self) -> bool:
        return bool(self.chirps and self.chirps.likely)

    @property
    def kind(self) -> object:
        """Equal for two transmissions of the same technology."""
        sure = self.sure
        return sure.factor if isinstance(sure, Chirps) else type(sure)


def find_structure(
    air: Residual, candidate: Candidate, strength: Strength, final: bool
) -> Structure:
    box, framing = candidate.box, None
    if box.bins > MAX_PROBE_BINS:
        return Structure()
    # What has the width of a LoRa channel mostly is LoRa, and then need not be read as FSK.
    chirps_first = has_channel_width(box.bins * air.grid.bin_hz) and box.frames > MIN_LORA_FRAMES
    if not chirps_first:
        framing = _framing(air, box, strength)
        if framing and framing.evidence > BEYOND_DOUBT_NATS:
            return Structure(framing=framing)
    structure = Structure(find_chirps(air, box, candidate.anchor, final))
    if structure.chirping:
        return structure
    return replace(structure, framing=_framing(air, box, strength) if chirps_first else framing)


def _framing(air: Residual, box: Box, strength: Strength) -> Framing | None:
    lower, upper = air.grid.edges(box)
    spare = max(box.bins // 8 + 2, (PROBE_BINS - box.bins) // 2)
    stop = min(box.stop + 2, box.start + SLAB)
    head = air.within(Box(box.start - 2, stop, box.low - spare, box.high + spare))
    baseband = air.baseband(head, strength.power)
    return find_framing(baseband, (lower + upper) / 2, upper - lower, strength.level)


def on_channel(air: Residual, candidate: Candidate, structure: Structure) -> Candidate | None:
    """The candidate again, in the band that its structure gives. None if it has no such band."""
    if isinstance(sure := structure.sure, Chirps):
        return _on_lora_channel(air, candidate, sure)
    if not isinstance(sure, Framing):
        return None
    box = candidate.box
    anchor = min(box.start + int(sure.seconds * air.grid.frame_rate), box.stop - 1)
    stop = anchor + 1 if candidate.onward.pulsed else box.stop
    return timed(air, Box(box.start, stop, *air.grid.bins_of(*sure.edges)), anchor, STEADY_GAP)


def _on_lora_channel(air: Residual, candidate: Candidate, chirps: Chirps) -> Candidate | None:
    start = candidate.box.start
    stop = max(candidate.box.stop, start + round(MIN_SYMBOLS * chirps.frames))
    box = air.within(Box(start, stop, *air.grid.bins_of(*chirps.edges)))
    spectrum = air.spectrum(box)
    threshold = Walk.threshold_for(float(spectrum.mean()), TIME_DEPTH)
    faded = np.clip(1 - spectrum / (2 * threshold), 0, 1).mean()
    hidden = min(MIN_HIDDEN + 2 * faded, 1)  # a fade can end one symbol and begin the next
    placed = timed(air, box, candidate.anchor, STEADY_GAP + hidden * chirps.frames)
    if chirps.peak_power < MIN_CHIRPED_SHARE * air.strength(placed.box).power:
        return None  # a burst of interference with a trace of a sweep in it
    # No packet is over after a few symbols, unless the stream began during it.
    whole = placed.onward.ended and placed.box.start > 0
    return None if whole and placed.box.frames < MIN_LORA_SYMBOLS * chirps.frames else placed
