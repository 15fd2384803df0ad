"""What the blind measures share: a burst's samples, its tones, and how it turns on."""

import numpy as np

from ...arrays import Samples
from ...detect.burst import MARGIN_S, Burst
from ...dsp.arrays import mixed, power_of, quantile, smoothed
from ...dsp.baseband import Baseband

MOST_SECONDS, MOST_SAMPLES = 1.0, 1 << 16  # of one burst that are measured
LEAST_SAMPLES = 64
SKIRT = 0.25
ON_SHARE = 0.1  # of the carrier's power
OPENING_SHARE = 0.2  # of a burst, in which its oscillator is still being pulled
RAMP_S, RAMP_SAMPLES = 500e-6, 64  # in which a burst is taken to reach its level, at least
RAMP_LEVELS = np.linspace(0.25, 0.85, 7)


def head_of(burst: Burst, width: float) -> Baseband | None:
    """Its first samples at about unit power, with the quiet before them."""
    box, air = burst.box, burst.air
    rate = min((1 + SKIRT) * width, air.rate)
    start = max(box.start - min(MARGIN_S, box.duration), air.start)
    stop = min(
        box.stop + min(MARGIN_S, box.duration), start + min(MOST_SECONDS, MOST_SAMPLES / rate)
    )
    head = air.channel(box.centre, width, start=start, stop=stop, skirt=SKIRT)
    if len(head.samples) < LEAST_SAMPLES or not (peak := np.abs(head.samples.real).max()):
        return None
    return Baseband(head.samples * (1 / peak), head.rate, head.centre, head.start)


def extent(samples: Samples, head: Baseband, burst: Burst, smoothing: int) -> slice:
    """From where its carrier comes on to where it goes off, which the box gives only roughly."""
    powers = smoothed(power_of(samples), smoothing)
    first, last = head.index(burst.box.start), head.index(burst.box.stop)
    if last - first < smoothing:
        return slice(0, 0)
    level, floor = quantile(powers[first:last], 0.5), burst.noise * burst.passband / burst.power
    quiet = np.flatnonzero(powers < level * min(ON_SHARE + 2 * floor, 0.6))
    inside = max((last - first) // 8, 1)
    before, after = quiet[quiet < first + inside], quiet[quiet > last - inside]
    return slice(
        before[-1] + smoothing // 2 if len(before) else first,
        after[0] - smoothing // 2 if len(after) else last,
    )


def noise_of(burst: Burst, seconds: float) -> float:
    """The noise's density over the energy of that much carrier."""
    return burst.noise / (burst.power * seconds)


def tone_turns(samples: Samples, on: np.ndarray, rough: float, length: int) -> Samples:
    """Values whose angle is how far a tone turns, beyond `rough`, in `length` samples.

    They are zero unless the tone is `on` throughout. Smoothing over that length first rejects
    most noise, and the harmonics of a receiver that clips.
    """
    narrow = smoothed(mixed(samples, -rough), length)
    narrow *= smoothed(on, length + 2) > 1 - 1e-6
    turns = np.zeros(len(samples), np.complex64)
    turns[length:] = narrow[length:] * narrow[:-length].conj()
    return turns


def frequency_of(turns: Samples, length: int) -> float:
    """In cycles a sample."""
    total = turns.sum()
    return float(np.angle(total)) / (2 * np.pi * length) if total else np.nan


def pull_of(turns: Samples, length: int) -> float:
    """How much higher the tone is as the burst opens than after."""
    cut = int(OPENING_SHARE * len(turns))
    return frequency_of(turns[:cut], length) - frequency_of(turns[cut:], length)


def ramp(head: Baseband, first: int) -> float:
    """The logarithm of the time from a quarter of the level to most of it, if that was heard."""
    reach = max(round(RAMP_S * head.rate), RAMP_SAMPLES) if head.rate < 2e6 else 4 * RAMP_SAMPLES
    start = max(first - reach // 4, 0)
    size = smoothed(np.abs(head.samples[start : first + reach]), 3)[1:-1]
    if first < 8 or len(size) < reach:
        return np.nan
    size /= quantile(size[-reach // 2 :], 0.5) + 1e-30
    if size[: max((first - start) // 2, 1)].mean() > 2 * RAMP_LEVELS[0]:
        return np.nan
    # Counting the samples below a level is steadier in noise than finding the first above it.
    top = first - start + int(np.argmax(size[first - start :] >= 1))
    below = np.clip((RAMP_LEVELS[:, None] - size[: top + 1]) / 0.1 + 0.5, 0, 1).sum(axis=1)
    levels = RAMP_LEVELS - RAMP_LEVELS.mean()
    samples = max(levels @ below / (levels @ levels) * np.ptp(RAMP_LEVELS), 0)
    # A filter hides a quicker ramp than its own, which the added time evens out.
    return float(np.log(samples / head.rate + 2 / head.rate))
