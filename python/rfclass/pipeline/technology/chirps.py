"""LoRa's structure: try bandwidths and spreading factors, and see which dechirps to a tone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import scipy.fft

from ...arrays import Samples
from .dsp import in_rows, moving_sum, power_of
from .grid import BIN_HZ, Box
from .growth import surroundings
from .residual import Residual

BANDWIDTHS = (62.5e3, 125e3, 250e3, 500e3)
FACTORS = tuple(range(5, 13))  # 5 and 6 share slopes with the others, and must not pass for them
MIN_BINS = 5
SKIRT_LEVEL = 0.01
SYMBOLS, WEAK_SYMBOLS, WEAK_LEVEL = 10, 48, 0.5
MIN_SYMBOLS = 3
MIN_SWEEP = 12  # seconds times hertz
MIN_SIGMAS, SURE_SIGMAS = 4.0, 6.0
MIN_SHARE = 0.2
PEAK_SPREAD = 1.8  # of a noise spectrum's highest pair of bins, in units of its mean
# Twice the true bandwidth gathers half as much power. In a fade, half of it may gather as much;
# but then the wider channel holds more signal.
FULLER, FULLER_BONUS = 1.12, 1.45


@dataclass(frozen=True)
class Chirps:
    factor: int
    bandwidth: float
    centre: float
    symbols: int  # that were tried
    sigmas: float  # how far the dechirped peaks stand above those of the opposite direction
    share: float  # of the channel's signal power, which the peaks hold
    power: float  # of the signal in the channel

    @property
    def peak_power(self) -> float:
        return self.share * self.power

    @property
    def likely(self) -> bool:
        return self.sigmas > SURE_SIGMAS and self.share > MIN_SHARE

    @property
    def clearness(self) -> float:
        clearness = min(self.sigmas / SURE_SIGMAS, self.share / MIN_SHARE)
        return clearness if self.symbols >= MIN_SYMBOLS else min(clearness, 0.6)

    @property
    def sure(self) -> bool:
        return self.clearness > 1

    @property
    def frames(self) -> float:
        """About how many a symbol lasts."""
        return 2**self.factor / self.bandwidth * 2 * BIN_HZ

    @property
    def edges(self) -> tuple[float, float]:
        return self.centre - self.bandwidth / 2, self.centre + self.bandwidth / 2


def find_chirps(air: Residual, box: Box, anchor: int, final: bool) -> Chirps | None:
    """The slope is found in the channel that is most like the box, and then its true channel."""
    grid = air.spectrogram.grid
    if box.bins < MIN_BINS:
        return None
    possible = [each for each in BANDWIDTHS if each < 1.01 * grid.sample_rate]
    # A slope shows in a channel that is too narrow, but hardly in one that is far too wide.
    tried = min(possible[1:], key=lambda each: abs(np.log(1.2 * each / (box.bins * grid.bin_hz))))
    first = _best(_in_channel(air, box, anchor, tried, FACTORS))
    if not first:
        return None
    factors = {each: first.factor + 2 * round(np.log2(each / tried)) for each in possible}
    factors = {each: factor for each, factor in factors.items() if factor in FACTORS}
    longest = round(first.frames * max(factors) / tried)
    if box.frames < MIN_SYMBOLS * longest:  # the box may be one piece of a wider chirp
        box = air.within(replace(box, stop=box.start + MIN_SYMBOLS * longest + 2))
    found = [
        chirps
        for each, factor in factors.items()
        for chirps in _in_channel(air, box, anchor, each, [factor])
    ]
    best = _best(found) or first
    return best if final or box.frames > 2 * longest else replace(best, symbols=1)


def _best(found: list[Chirps]) -> Chirps | None:
    """The one whose peaks hold the most power. `found` goes from narrow channels to wide."""
    best = None
    for chirps in found:
        if chirps.sigmas < MIN_SIGMAS:
            continue
        fuller = best and chirps.power > FULLER * best.power
        if not best or chirps.peak_power * (FULLER_BONUS if fuller else 1) > best.peak_power:
            best = chirps
    return best


def _in_channel(
    air: Residual, box: Box, anchor: int, bandwidth: float, factors: Sequence[int]
) -> list[Chirps]:
    grid = air.spectrogram.grid
    width = min(round(bandwidth / grid.bin_hz), grid.bins)
    low, level = _place_channel(air, box, width)
    if level <= 0:
        return []
    centre = grid.frequency(low + (width - 1) / 2)
    most = WEAK_SYMBOLS if level < WEAK_LEVEL else SYMBOLS
    frames = int(most * 2 ** max(factors) / bandwidth * grid.frame_rate) + 2
    start = box.start + _first_of(frames, anchor - box.start, box.frames)
    channel = Box(start, min(start + frames, box.stop), *grid.clipped(low - 1, low + width + 1))
    power = level * float(air.floor.noise[low : low + width].sum())
    baseband = air.baseband(channel, power).channel(centre, bandwidth, bandwidth)
    found = []
    for factor in factors:
        length = min(2**factor, len(baseband.samples))  # a piece of one chirp shows its slope
        if length**2 < MIN_SWEEP * 2**factor:
            break
        symbols = in_rows(baseband.samples, length)
        at = (anchor - start) * len(symbols) // channel.frames
        symbols = symbols[_first_of(most, at, len(symbols)) :][:most]
        if symbols.any():
            excess = _dechirped_peak(
                symbols, _references(2**factor, round(bandwidth / baseband.rate, 5))
            )
            sigmas = excess * len(symbols) ** 0.5 / PEAK_SPREAD
            share = excess / length * (1 + level) / level
            found.append(Chirps(factor, bandwidth, centre, len(symbols), sigmas, share, power))
    return found


def _first_of(count: int, wanted: int, total: int) -> int:
    """Where to begin `count` of `total` items so that `wanted` is early among them."""
    return max(min(wanted - count // 4, total - count), 0)


def _place_channel(air: Residual, box: Box, width: int) -> tuple[int, float]:
    """The first bin and the mean excess of the loudest channel at the box."""
    first, spectrum = surroundings(air, box, max(width - box.bins, width // 4))
    # On a log scale a faded part of the channel still counts, and a strong neighbour does not win.
    loudness = np.arcsinh(spectrum / max(1.0, SKIRT_LEVEL * float(spectrum.max())))
    blind = air.blind(replace(box, low=first, high=first + len(spectrum)))
    if blind.any() and not blind.all():
        loudness[blind] = np.interp(np.flatnonzero(blind), np.flatnonzero(~blind), loudness[~blind])
    sums = moving_sum(loudness, width)
    peak = int(np.argmax(sums))
    level_top = np.flatnonzero(sums >= sums[peak] - 0.002 * abs(sums[peak]))
    level_top = level_top[np.abs(level_top - peak) <= 4]
    at = int(level_top[len(level_top) // 2])
    return first + at, float(spectrum[at : at + width].mean())


def _dechirped_peak(symbols: Samples, references: Samples) -> float:
    """The mean peak of the better direction over the other's, against the mean of the spectrum."""
    length = symbols.shape[1]
    dechirped = symbols * references[..., :length]
    spectra = power_of(scipy.fft.fft(dechirped, scipy.fft.next_fast_len(length), overwrite_x=True))
    peaks = (spectra[..., 1:] + spectra[..., :-1]).max(-1)
    means = spectra[0].mean(-1)
    peaks /= np.maximum(means, means.mean())  # neither a burst of noise nor a lull may stand out
    heights = peaks.mean(1)
    better = int(np.argmax(heights))
    other = np.sort(peaks[1 - better])
    # The cap passes over the preamble's chirps of the other direction.
    return float(heights[better] - np.minimum(other, 2 * other[(len(other) - 1) // 2]).mean())


@lru_cache(maxsize=128)
def _references(chips: int, stretch: float) -> Samples:
    """An up-chirp and a down-chirp, for samples that are `stretch` chips apart."""
    chirp = np.exp(1j * np.pi * (np.arange(chips) * stretch) ** 2 / chips)
    return np.stack([chirp, chirp.conj()])[:, None].astype(np.complex64)
