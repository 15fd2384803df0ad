"""Which CFAR hits a known signal accounts for."""

import numpy as np

from .air import Air
from .cfar import HIGH, LOW, POWER, START, STOP, touching
from .grid import BLOCK, Patch
from .track import Track

ABOVE = 3.5  # times what a known signal puts in a cell, and the hit is another signal
GUARD_FRAMES, GUARD_BINS = 2, 1


def explained(air: Air, hits: np.ndarray, track: Track) -> np.ndarray:
    patch, gate = track.patch, track.gate
    frames, bins = GUARD_FRAMES + (gate.smoothing if gate else 0), GUARD_BINS + patch.bins // 16
    mask = Patch(patch.start - frames, patch.stop + frames, patch.low - bins, patch.high + bins)
    touched = touching(hits, mask)
    if len(inside := hits.compress(touched, 0)):
        touched[touched] = inside[:, POWER] < ABOVE * _gain_since(air, track) * _most(inside, track)
    return touched


def _most(hits: np.ndarray, track: Track) -> np.ndarray:
    """That it puts in each bin of these cells. A chirp may put all its power in any of them."""
    patch, widths = track.patch, hits[:, HIGH] - hits[:, LOW]
    most = (track.power + track.noise * patch.bins) / widths
    if track.crest and track.gate and not track.recognition:
        band = track.gate.band
        swing = max(track.crest / max(float(band.densities.max()), track.noise), 1)
        totals = np.maximum(band.smooth, 0).cumsum()
        bins = max(band.low, 1) + np.arange(len(totals))
        below, above = np.interp(hits[:, LOW : HIGH + 1], bins, totals, left=0).T
        usual = (above - below) / widths + band.power / patch.bins / 4
        most = np.minimum(most, swing * usual + track.noise)
    if track.cause:  # clicks leave little in a long cell
        most[hits[:, STOP] - hits[:, START] > BLOCK // 8] *= min(
            2 * track.on_frames / patch.frames, 1
        )
    return most


def _gain_since(air: Air, track: Track) -> float:
    """How far the receiver's gain has risen since the track was measured."""
    if not track.gate or track.patch.bins > air.grid.bins // 2:
        return 1.0
    now = air.spectrogram.stop
    return (
        max(float(air.floor.gains(now - 1, now)[0]), air.floor.gain, track.gate.gain)
        / track.gate.gain
    )
