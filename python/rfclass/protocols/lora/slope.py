"""The slope of a burst that stands above the noise, in one cheap pass.

The second difference of a chirp's phase is constant. Each slope is tried at the lag that makes it
a quarter turn, where any signal that goes up as often as down averages to nothing.
"""

import math
from functools import lru_cache

import numpy as np

from ...detect.burst import Box
from ...dsp.baseband import Baseband
from ...dsp.kernels import native
from .chirps import BANDWIDTHS, FACTORS, Mode

MODES = tuple(Mode(factor, bandwidth) for factor in FACTORS for bandwidth in BANDWIDTHS)
SLOPES = np.unique([mode.slope for mode in MODES])
PIECE_WIDTHS, USUAL_BANDWIDTH = 4.0, 125e3
LEAST_LAG = 1.8
SIGMAS = 4.0  # noise passes about once in a thousand bursts
LEAST_SCORE = 0.08  # a clean packet scores 0.5 to 1, and one at 0 dB about 0.15


def likely_mode(signal: Baseband, box: Box) -> Mode | None:
    """Of those with the signal's slope, the mode that best suits the box."""
    lags, sines, cosines, slopes = _lags(signal.rate)
    if not len(lags):
        return None
    means = native.curvatures(signal.samples, lags)
    rising = np.abs(means.imag)
    scores = rising * sines - np.abs(means.real * sines - rising * cosines)
    best = scores.argmax()
    count = max(len(signal.samples) - 2 * int(lags[best]), 1)
    if scores[best] < max(LEAST_SCORE, SIGMAS / math.sqrt(2 * count)):
        return None
    # A piece of one chirp tells no width, and a mode that is too wide is the easier to correct.
    piece = box.duration * slopes[best] < PIECE_WIDTHS * box.width
    width = max(box.width, USUAL_BANDWIDTH) if piece else box.width
    modes = (mode for mode in MODES if mode.slope == slopes[best])
    mode = min(modes, key=lambda mode: abs(math.log(mode.bandwidth / width)))
    return Mode(mode.factor, mode.bandwidth, bool(means[best].imag < 0))


@lru_cache(maxsize=256)
def _lags(rate: float) -> tuple[np.ndarray, ...]:
    """The whole lag for each slope that the rate can hold, and the turn to expect at it."""
    slopes = SLOPES[2 * np.sqrt(SLOPES) * LEAST_LAG <= rate]
    lags = np.rint(rate / (2 * np.sqrt(slopes))).astype(np.int32)
    angles = 2 * np.pi * slopes * (lags / rate) ** 2
    return lags, np.sin(angles), np.cos(angles), slopes
