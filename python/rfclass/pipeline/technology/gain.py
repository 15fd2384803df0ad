"""How the noise of the whole band has risen or fallen: by a gain step, an impulse or overload."""

import numpy as np

from ...arrays import Floats
from ...dsp.arrays import power_of, quantile
from .grid import ROW, Box
from .spectrogram import Spectrogram

PROBES = 256  # bins that are looked at, spread over the band
RAW_PROBES = 32
PASSBAND_DEPTH = 0.03  # beyond a filter's edge there is no noise, only leakage
LOWEST, LOW, MIDDLE = 0.1, 0.25, 0.45  # quantiles; the second is taken for the noise
LOW_OF_A_FRAME, LOW_OF_A_ROW = 0.32, 0.74  # that quantile of unit noise
MIN_SLAB_STEP = 1.08
MIN_ROW_STEP, ROW_ERROR = 1.25, 3.5
# Noise rises evenly. A signal that fills the band has a shape, which spreads its quantiles.
SLAB_SPREAD, ROW_SPREAD = 1.5, 1.8
LEAST_GAIN = 1e-6


def common_gains(
    spectrogram: Spectrogram, slab: Box, level: Floats, noise: Floats
) -> tuple[float, Floats]:
    """The slab's gain against `level`, and each row's. Each is 1 unless it surely is not."""
    passband = np.flatnonzero(noise > PASSBAND_DEPTH * noise.max())
    bins = passband[:: max(1, len(passband) // PROBES)]
    rows = spectrogram.rows(slab)[:, bins] / level[bins]
    margin = MIN_ROW_STEP + ROW_ERROR / len(bins) ** 0.5
    overall = _slab_gain(rows.mean(0))
    gains = _row_gains(rows, overall, margin)
    if gains.max() > 1:
        # A chirp may fill the band within a row, but not within a frame.
        bins = passband[:: max(1, len(passband) // RAW_PROBES)]
        frames = power_of(spectrogram.points(slab)[:, bins]) / level[bins]
        quiet = quantile(frames, LOW).reshape(-1, ROW).mean(1) / LOW_OF_A_FRAME
        gains = np.where(gains > margin * quiet, np.maximum(quiet, 1), gains)
        overall = min(overall, max(MIN_SLAB_STEP * float(quiet.mean()), 1))
    return max(overall, LEAST_GAIN), gains.astype(np.float32)


def _slab_gain(ratios: Floats) -> float:
    lowest, low, middle = (float(quantile(ratios, share)) for share in (LOWEST, 0.2, MIDDLE))
    stepped = low > MIN_SLAB_STEP or middle < 1 / MIN_SLAB_STEP
    return min(middle, low * MIN_SLAB_STEP) if stepped and middle < SLAB_SPREAD * lowest else 1.0


def _row_gains(ratios: Floats, overall: float, margin: float) -> Floats:
    ratios = np.sort(ratios)
    lowest, low, middle = (ratios[:, int(at * ratios.shape[1])] for at in (LOWEST, LOW, MIDDLE))
    gains = np.maximum(low / LOW_OF_A_ROW, LEAST_GAIN)
    alike = (gains < margin * overall) & (gains * margin > overall)
    gains[alike | (middle > ROW_SPREAD * margin * lowest)] = overall
    return gains
