"""Demodulate a few symbols of one channel, and say how surely they are chirps of one mode."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...dsp.baseband import Baseband
from ...dsp.kernels import native
from ..false_alarms import gamma_threshold
from .chirps import Mode, dechirp, references

LEAST_SYMBOLS, LEAST_REPEATS = 3, 4
TIMINGS = 4  # tried within a symbol
FALSE_ALARMS = 1e-10  # the chance that noise passes for symbols, at one timing
CLEAR_SURPRISE = 20.0
DETUNING_BINS = 6  # a rival slope smears a symbol's tone over this many
OPPOSITE_MARGIN, DETUNED_MARGIN = 1.4, 0.03  # over the one, as a ratio; over the others, as a share
LEAST_EVENNESS = 0.35  # of the lower quartile of the symbols' peaks to the upper
LEAST_PARITY = 0.25  # of the odd symbols to the even: a wider preamble crosses every second one
IMAGE_SYMBOLS = 6
IMAGE_REJECTION = 10.0  # the least that a receiver has


@dataclass(frozen=True)
class Symbols:
    """The strongest tone in each dechirped symbol. Three bins hold a tone, and its echoes."""

    mode: Mode
    centre: float
    start: float
    bins: np.ndarray
    peaks: np.ndarray  # as mean squares of the samples
    totals: np.ndarray

    @cached_property
    def surprises(self) -> np.ndarray:
        """Minus the log of the chance that noise has such a peak. Noise gives at most 1 on average.

        The share of a noise spectrum's power that lies in three given bins is a beta variate.
        """
        others = self.mode.chips - 1
        share = np.minimum(self.peaks / (self.totals + 1e-300), 0.999)
        odds = share / (1 - share)
        ways = (others + 1) * (1 + others * odds * (1 + (others - 1) / 2 * odds))
        return np.maximum(-others * np.log1p(-share) - np.log(ways), 0)

    @property
    def faint(self) -> bool:
        """Their profile is too noisy to rule another bandwidth in or out."""
        return bool(self.surprises.mean() < CLEAR_SURPRISE)

    @property
    def repeat(self) -> bool:
        """As those of a preamble do."""
        apart = (self.bins[:, None] - self.bins + 1) % self.mode.chips
        return bool((apart <= 2).sum(1).max() >= LEAST_REPEATS)

    def beat_noise(self, chance: float = FALSE_ALARMS) -> bool:
        """By Fisher's method."""
        return bool(self.surprises.sum() > gamma_threshold(len(self.peaks), chance))


def chips_of(air: Baseband, mode: Mode, centre: float, start: float, stop: float) -> Baseband:
    """The channel at one sample a chip, where a chirp runs on unbroken through its wrap."""
    width = 0.9 * mode.bandwidth
    return air.channel(centre, width, mode.bandwidth, start=start, stop=stop, skirt=0.11)


def demodulate(chips: Baseband, mode: Mode, step: int) -> Symbols:
    """A window every `step` chips."""
    undoing = references((mode.slope / mode.bandwidth**2,), mode.chips)
    bins, peaks, totals = native.strongest_peaks(dechirp(chips.samples, undoing, step=step))[..., 0]
    return Symbols(
        mode, chips.centre, chips.start, bins, peaks / mode.chips**2, totals / mode.chips**2
    )


def best_timed(chips: Baseband, mode: Mode) -> Symbols | None:
    """The symbols at the timing that gathers most power. None if not one symbol fits."""
    every = demodulate(chips, mode, mode.chips // TIMINGS)
    timings = np.arange(len(every.peaks)) % TIMINGS
    if not len(timings):
        return None
    counts = np.bincount(timings)
    means = np.bincount(timings, every.peaks) / counts
    best = int(np.argmax(means * (counts >= min(counts[0], LEAST_SYMBOLS))))
    start, chosen = every.start + best * mode.period / TIMINGS, slice(best, None, TIMINGS)
    return Symbols(
        mode, every.centre, start, every.bins[chosen], every.peaks[chosen], every.totals[chosen]
    )


def rival_peaks(chips: Baseband, symbols: Symbols) -> np.ndarray:
    """[symbol, rival]: the peaks under the opposite slope, a slightly lower and a higher one."""
    mode = symbols.mode
    slope, detuning = mode.slope / mode.bandwidth**2, DETUNING_BINS / mode.chips**2
    undoing = references((-slope, slope - detuning, slope + detuning), mode.chips)
    spectra = dechirp(chips.samples, undoing, chips.index(symbols.start), count=len(symbols.peaks))
    return native.strongest_peaks(spectra)[1] / mode.chips**2


def are_chirps(symbols: Symbols, rivals: np.ndarray) -> bool:
    """Noise fails the first test, pulses the second, other slopes the third, sweeps the rest."""
    count, peak = len(rivals), float(symbols.peaks.mean())
    opposite = chance_peak(rivals)
    noise = float(np.mean(symbols.totals - symbols.peaks)) / symbols.mode.chips
    lead = peak - rivals[:, 1:].mean(0).max() + math.sqrt(noise * peak / count)
    either = np.maximum(symbols.peaks, rivals[:, 0])  # the delimiter sweeps the other way
    halves = either[::2].mean() - opposite, either[1::2].mean() - opposite
    either.sort()
    return bool(
        symbols.beat_noise()
        and peak > OPPOSITE_MARGIN * opposite
        and lead > DETUNED_MARGIN * (peak - opposite)
        and either[count // 4] > LEAST_EVENNESS * either[-1 - count // 4]
        and min(halves) > LEAST_PARITY * max(halves)
    )


def is_image(air: Baseband, symbols: Symbols) -> bool:
    """Whether a far stronger packet at the mirror frequency has the same symbols, mirrored."""
    mode, start = symbols.mode, symbols.start
    if air.centre:  # one isolated channel holds no mirror frequency
        return False
    stop = start + len(symbols.bins) * mode.period
    stop = min(stop, start + IMAGE_SYMBOLS * mode.period)
    mirror = air.channel(
        -symbols.centre, mode.bandwidth / 2, mode.bandwidth, start=start, stop=stop, skirt=1
    )
    cause = demodulate(mirror, mode.opposite, mode.chips)
    count = min(len(cause.bins), len(symbols.bins))
    apart = (cause.bins[:count] + symbols.bins[:count] + 2) % mode.chips
    stronger = cause.peaks[:count] > IMAGE_REJECTION * symbols.peaks[:count]
    return bool(np.sum((apart < 4) & stronger) >= count / 2)


def chance_peak(rivals: np.ndarray) -> float:
    """What the opposite slope gathers: a median, which passes over the delimiter."""
    return float(np.sort(rivals[:, 0])[(len(rivals) - 1) // 2])
