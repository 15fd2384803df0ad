"""Measures of how a transmitter turns on and off."""

import numpy as np

from ...arrays import Samples
from ...dsp.arrays import power_of, smoothed

SMOOTHING = 16  # samples
ON_SHARE = 0.25  # of the carrier's typical power
OPENING = 256  # samples in which a burst is taken to reach its level
RAMP_LEVELS = np.linspace(0.25, 0.85, 7)
MIN_PULSES = 8
PHASE_MEMORY = 1024  # samples over which a carrier keeps its phase through a pause


def carrier_mask(samples: Samples) -> np.ndarray:
    powers = smoothed(power_of(samples), SMOOTHING)
    level = (powers**3).sum() / (powers @ powers + 1e-30)  # the carrier's, however seldom it is on
    return powers > ON_SHARE * level


def ripple(signal: Samples) -> float:
    """How much the power varies, which an amplifier near its limit lessens."""
    powers = power_of(signal[signal != 0])
    return float(np.std(powers) / np.mean(powers)) if len(powers) else np.nan


def ramp(samples: Samples, on: np.ndarray) -> float:
    """Samples from a quarter of the level to most of it, and two more; NaN if it was already on."""
    first = int(np.argmax(on))
    if first < SMOOTHING:
        return np.nan
    part = slice(max(0, first - OPENING), first + OPENING)
    size = smoothed(np.abs(samples[part]), 3)
    size /= np.median(size[on[part]]) + 1e-30
    # Counting the samples below a level is steadier in noise than finding the first above it.
    top = first - part.start + int(np.argmax(size[first - part.start :] >= 1))
    below = np.clip((RAMP_LEVELS[:, None] - size[: top + 1]) / 0.1 + 0.5, 0, 1).sum(axis=1)
    return 2 + max(0.0, float(np.polyfit(RAMP_LEVELS, below, 1)[0] * np.ptp(RAMP_LEVELS)))


def pulse_length(on: np.ndarray) -> float:
    """The mean length of the shortest kind of pulse, which follows the sender's clock."""
    edges = np.flatnonzero(np.diff(on, prepend=False, append=False))
    lengths = (edges[1::2] - edges[::2])[1:-1]
    lengths = lengths[lengths > 2 * SMOOTHING]
    if len(lengths) < MIN_PULSES:
        return np.nan
    short = np.quantile(lengths, 0.2, method="nearest")
    return float(lengths[np.abs(lengths / short - 1) < 0.25].mean())


def off_leak(centred: Samples, on: np.ndarray) -> complex:
    """The carrier that gets out between pulses, relative to that in them."""
    off = smoothed(on, 2 * SMOOTHING) == 0
    off[: np.argmax(on)] = False
    if off.sum() < PHASE_MEMORY:
        return complex(np.nan, np.nan)
    carrier, share = smoothed(centred * on, PHASE_MEMORY)[off], smoothed(on, PHASE_MEMORY)[off]
    expected = (power_of(carrier) / np.maximum(share, 1e-9)).sum()
    return complex(np.vdot(carrier, centred[off]) / (expected + 1e-30))
