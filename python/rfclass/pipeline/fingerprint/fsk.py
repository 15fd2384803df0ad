"""The flaws of a transmitter that keys its frequency."""

import numpy as np

from ...arrays import Samples
from ...detect.burst import Burst
from ...dsp.arrays import quantile, smoothed
from ...models.fingerprint import CARRIER, Measurement
from ...protocols.blind import Signature
from ...signals.waveform import phasor
from .carrier import (
    OPENING_SHARE,
    extent,
    frequency_of,
    head_of,
    noise_of,
    pull_of,
    ramp,
    tone_turns,
)
from .ripple import MOST_FITTED, leak_and_image
from .timing import LEAST_EDGES, MOST_EDGES, clock_of, crossings, grid_of

SMOOTHING = 0.4  # symbols
DISTINCT_TONES = 2.5  # the modulation index from which each tone can be measured alone
RATE_DOUBT = 0.01  # of the symbol rate that the burst's kind gives
WANDER_SYMBOLS, OPENING_SYMBOLS = 48, 40
LEAST_SYMBOLS = 12
STRAY = 8.0  # times the distance within which three values in ten lie; 3 deviations of noise


def measure(burst: Burst, kind: Signature) -> Measurement | None:
    if not (kind.symbol_rate and (head := head_of(burst, burst.passband))):
        return None
    rate, symbol = head.rate, head.rate / kind.symbol_rate
    body = extent(head.samples, head, burst, 9)
    samples = head.samples[body]
    if len(samples) < LEAST_SYMBOLS * max(symbol, 2):
        return None
    turns = smoothed(samples[1:] * samples[:-1].conj(), max(round(SMOOTHING * symbol), 1))
    frequency = np.angle(np.append(turns, turns[-1])) / (2 * np.pi)
    some = frequency[:: len(frequency) // 1024 + 1]
    low, high = float(quantile(some, 0.15)), float(quantile(some, 0.85))
    rising, falling = crossings(frequency - (low + high) / 2)
    if min(len(rising), len(falling)) < LEAST_EDGES // 2:
        return None
    if (high - low) * symbol > DISTINCT_TONES:
        found = _from_tones(samples, frequency > (low + high) / 2, (low, high), symbol)
    else:
        edges = np.concatenate((rising[:MOST_EDGES], falling[:MOST_EDGES])) + 0.5
        symbol, edge, _ = grid_of([edges], symbol, RATE_DOUBT)
        found = _from_phase(samples, symbol, edge, -head.centre / rate)
    values = found.values
    if not np.isfinite(values[CARRIER]):
        return None
    for name in (CARRIER, "deviation", "pull"):
        values[name] *= rate
    values[CARRIER] += head.centre
    values |= clock_of(rising, falling, rate)
    values["ramp"] = ramp(head, body.start)
    # A collision leaves more than the noise beside the burst would, and is trusted that much less.
    return Measurement(values, max(found.noise, noise_of(burst, len(samples) / rate)))


def _from_tones(
    samples: Samples, is_high: np.ndarray, rough: tuple[float, float], symbol: float
) -> Measurement:
    """Such a transmitter pulls its oscillator, and has no IQ modulator with flaws."""
    length = max(int(symbol / 3), 1)
    lows, highs = (
        tone_turns(samples, on, tone, length)
        for on, tone in zip((~is_high, is_high), rough, strict=True)
    )
    coherence = (abs(lows.sum()) + abs(highs.sum())) / (np.abs(lows + highs).sum() + 1e-30)
    lows, highs = _without_strays(lows), _without_strays(highs)
    low, high = rough[0] + frequency_of(lows, length), rough[1] + frequency_of(highs, length)
    pull = (pull_of(lows, length) + pull_of(highs, length)) / 2
    values = {CARRIER: (low + high) / 2, "deviation": (high - low) / 2, "pull": pull}
    return Measurement(values, 2 * float(1 - coherence) * length / len(samples))


def _without_strays(turns: Samples) -> Samples:
    """Less those far from the median, as where another sender is on for a part of the burst."""
    if not len(some := turns[turns != 0]):
        return turns
    angles = np.angle(some[:: len(some) // 512 + 1])
    middle = quantile(angles, 0.5)
    reach = min(float(STRAY * quantile(np.abs(angles - middle), 0.3)), 1.5)
    turned = turns * np.complex64(np.exp(-1j * middle))
    return turns * (np.abs(turned.imag) <= np.tan(reach) * turned.real)


def _from_phase(samples: Samples, symbol: float, edge: float, zero_hz: float) -> Measurement:
    """Fit each symbol's turn to its bit and its neighbours'; what is left is the oscillator's."""
    narrow = smoothed(samples, max(round(SMOOTHING * symbol), 1) | 1)
    phase = np.append(0, np.cumsum(np.angle(narrow[1:] * narrow[:-1].conj()))) / (2 * np.pi)
    bounds = np.arange(edge % symbol + symbol, len(samples) - symbol, symbol)
    turns = np.diff(np.interp(bounds, np.arange(len(phase)), phase))
    bits = np.sign(turns - (quantile(turns, 0.2) + quantile(turns, 0.8)) / 2)
    terms = np.column_stack((np.ones(len(bits) - 2), bits[1:-1], bits[2:] + bits[:-2]))
    turns, times = turns[1:-1], bounds[2:-1]
    for _ in range(2):
        fit = np.linalg.solve(terms.T @ terms + 1e-9 * np.eye(3), turns @ terms)
        misses = turns - terms @ fit
        turns = turns - np.rint(misses)  # noise makes the phase slip by whole turns
    misses -= np.rint(misses)
    cut = max(int(OPENING_SHARE * len(misses)), 1)
    counts = smoothed(np.ones(len(misses)), WANDER_SYMBOLS)
    wander = smoothed(np.cumsum(misses), WANDER_SYMBOLS) / counts
    clock = np.arange(min(len(samples), MOST_FITTED))
    oscillator = phasor(-fit[0] / symbol * clock - np.interp(clock, times, wander))
    flaws = leak_and_image(
        samples[: len(clock)] * oscillator,
        (1 + 2 * abs(fit[1])) / symbol / 1.6,
        phasor(zero_hz * clock) * oscillator,
        round(OPENING_SYMBOLS * symbol),
    )
    values = flaws | {
        CARRIER: fit[0] / symbol,
        "deviation": (fit[1] + 2 * fit[2]) / symbol,
        "pull": (misses[:cut].mean() - misses[cut:].mean()) / symbol,
    }
    # Echoes leave misses too, so only gross ones count.
    return Measurement(values, float(np.var(misses)) * np.pi**2 * SMOOTHING / len(misses))
