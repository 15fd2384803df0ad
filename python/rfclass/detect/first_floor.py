"""The floor at the start of a stream, when a signal may have been on all along."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..dsp.arrays import dilated, in_rows, kurtosis, power_of, quantile, run_around
from ..dsp.baseband import Baseband
from ..dsp.kernels import native
from .air import Air
from .burst import Burst
from .floor import LEAST_POWER, Floor, running_median
from .grid import BLOCK, ROW, Patch
from .recogniser import Recogniser, recognise
from .spectrogram import Spectrogram

QUIET_SHARE, QUIET_OF_NOISE = 0.2, 0.56  # a quantile of a bin's rows, and where noise has it
NOISE_PEAK, LOUD = 3.0, 100.0
RECOVERY_ROWS, LEAST_CALM_ROWS = 16, 48
HUMP, HUMP_DEPTH, BASE_SHARE, MOST_HUMPS = 3.0, 0.03, 0.1, 12
CARRIER_BINS, MOST_POINTS = 5, 1 << 17
STRETCH_S, STRETCH_MISFIT = 8e-3, 1.6
STEADY_KURTOSIS, KEYED_FIFTH = 1.6, 0.11  # noise has 2, and its lowest fifth reaches 0.22
NOISELESS = 1e-6
KNOWN_NOISE = 0.01  # of the power of a signal that only its protocol tells from noise
DEEPEST = 1e-4  # how far below a signal that fills the band its noise may be taken to lie


def first_floor(
    spectrogram: Spectrogram, samples: Baseband, protocols: Sequence[Recogniser]
) -> Floor:
    """What each bin holds at its quietest, less the humps in that which are signals."""
    grid = spectrogram.grid
    whole = Patch(spectrogram.start, spectrogram.stop, 0, grid.bins)
    level = _quiet_level(in_rows(spectrogram.power(whole), ROW).mean(1)).astype(np.float64)
    air = Air(grid, spectrogram, Floor(level), replace(samples, dc=0))
    base = float(quantile(running_median(level, CARRIER_BINS), BASE_SHARE))
    untested, carriers = np.ones(grid.bins, bool), air.floor.spurs
    for _ in range(MOST_HUMPS):
        peak = int((level * untested).argmax())
        last = level[peak] < HUMP * base or not untested[peak]
        low, high = (0, grid.bins) if last else _hump(level, untested, peak, base)
        untested[max(low - 2, 0) : high + 2] = False
        share = float(carriers[low:high].sum() / level[low:high].sum())
        frames = min(whole.frames, max(MOST_POINTS // (high - low), BLOCK // 2))
        hump = Patch(whole.start, whole.start + frames, low, high)
        if noise_share := _signal_in(air, hump, level, share):
            _level_off(level, hump, noise_share)
        elif channel := _channel_of(air, hump, level, protocols):
            _level_off(level, channel, KNOWN_NOISE)
            untested[channel.low : channel.high] = False
        if last:
            break
    return Floor(level)


def _quiet_level(rows: np.ndarray) -> np.ndarray:
    rows = rows[rows.any(1)] + np.float32(LEAST_POWER)  # digital silence is no noise
    if not len(rows):
        return np.full(rows.shape[1], LEAST_POWER)
    rows += native.ROUNDING * rows.max()
    level, gains = _typical(rows)
    # A strong signal changes the floor, through the receiver's gain control and its distortion.
    calm = ~dilated((rows / level).max(1) > LOUD * gains, RECOVERY_ROWS)
    return _typical(rows[calm])[0] if LEAST_CALM_ROWS <= calm.sum() < len(rows) else level


def _typical(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each bin's mean over the rows in which it holds only noise, and each row's gain."""
    gains = quantile(rows / quantile(rows.T, QUIET_SHARE), 0.3)
    gains /= np.median(gains)
    rows = rows / gains[:, None]
    quiet = rows <= NOISE_PEAK / QUIET_OF_NOISE * quantile(rows.T, QUIET_SHARE)
    level = (rows * quiet).sum(0) / quiet.sum(0)
    spurs = level > HUMP * running_median(level, 2 * CARRIER_BINS + 1)  # two may beat
    level[spurs] = np.maximum(level[spurs], quantile(rows.T[spurs], 0.5))
    return level, gains


def _hump(level: np.ndarray, untested: np.ndarray, peak: int, base: float) -> tuple[int, int]:
    high = untested & (level > max(HUMP_DEPTH * level[peak], HUMP / 2 * base))
    run = run_around(high, peak, max(1, len(level) // 64))
    assert run
    return run


def _signal_in(air: Air, hump: Patch, level: np.ndarray, carrier_share: float) -> float | None:
    """The share of the hump's power that is noise, if the hump is neither noise nor a spur."""
    power, signal = float(level[hump.low : hump.high].sum()), air.isolated(hump)
    if len(signal.samples) < 32:
        return None
    noise = float(quantile(level, BASE_SHARE)) * hump.bins / power
    if noise < NOISELESS and not air.samples.samples[0]:
        return DEEPEST  # it came out of digital silence, so no receiver made it
    length = min(max(round(STRETCH_S * signal.rate), 64), len(signal.samples))
    stretches = in_rows(signal.samples.astype(complex) / power**0.5, length)
    misfit = power_of(stretches).mean(1)
    typical = stretches[(misfit < STRETCH_MISFIT) & (misfit > 1 / STRETCH_MISFIT)].ravel()
    if not len(typical):
        return None
    powers = power_of(typical)
    if quantile(powers, 0.2) < min(max(2 * noise, KEYED_FIFTH / 4), KEYED_FIFTH) * powers.mean():
        return DEEPEST
    if (flatness := kurtosis(typical)) < STEADY_KURTOSIS - carrier_share**2:
        return max(1 - (2 - flatness) ** 0.5, DEEPEST)
    return None


def _channel_of(
    air: Air, hump: Patch, level: np.ndarray, protocols: Sequence[Recogniser]
) -> Patch | None:
    """All of it, if a protocol knows the hump, which a null or an echo may have cut short."""
    if hump.bins <= CARRIER_BINS:
        return None
    box, power = air.grid.box(hump), float(level[hump.low : hump.high].sum())
    burst = Burst(box, power, KNOWN_NOISE * power / box.width, air.samples, ended=False)
    known = recognise(protocols, burst)
    if not (known and known.edges) or known.edges[1] - known.edges[0] < 0.6 * box.width:
        return None
    low, high = air.grid.bins_of(*known.edges)
    return hump.across(min(low, hump.low), max(high, hump.high))


def _level_off(level: np.ndarray, hump: Patch, noise_share: float) -> None:
    """Under the hump goes what lies beside it, or what its own samples tell of the noise."""
    spare = hump.bins // 2 + 2
    low, high = max(hump.low - spare, 0), min(hump.high + spare, len(level))
    sides = [side for side in (level[low : hump.low], level[hump.high : high]) if len(side) > 1]
    # One side may lie in the receiver's stop band.
    noise = max((float(quantile(side, 0.25)) for side in sides), default=noise_share * level.mean())
    level[low:high] = np.minimum(level[low:high], noise)
