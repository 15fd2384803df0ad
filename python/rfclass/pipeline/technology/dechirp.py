"""Dechirp one LoRa channel. With the right spreading factor, each symbol becomes a tone."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import scipy.fft

from ...arrays import Floats, Samples
from ...dsp.arrays import in_rows, moving_sum, padded, power_of
from .baseband import Baseband
from .grid import BIN_HZ, Box
from .growth import surroundings
from .residual import Residual

SKIRT_LEVEL, LEVEL_TOP = 0.01, 0.002
SYMBOLS, WEAK_SYMBOLS, WEAK_LEVEL = 10, 48, 0.5
LEAST_LEVEL = 0.02
MIN_SYMBOLS = 3
MIN_SWEEP = 12  # seconds times hertz
MIN_SIGMAS, SURE_SIGMAS = 4.0, 6.0
MIN_SHARE = 0.2
UNPROVEN = 0.6  # the most clearness that too few symbols can give
PEAK_SPREAD = 1.8  # of a noise spectrum's highest pair of bins, in units of its mean
CLEAR_GAIN = 1.5  # in twice the true bandwidth the peaks are only half as strong
INNER_REACH, MIN_OUTER_SHARE = 0.6, 0.02
ECHO_BINS = np.arange(-3, 4)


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
        return clearness if self.symbols >= MIN_SYMBOLS else min(clearness, UNPROVEN)

    @property
    def sure(self) -> bool:
        return self.clearness > 1

    @property
    def slope(self) -> float:
        return self.bandwidth**2 / 2**self.factor

    @property
    def frames(self) -> float:
        """About how many a symbol lasts."""
        return 2**self.factor / self.bandwidth * 2 * BIN_HZ

    @property
    def edges(self) -> tuple[float, float]:
        return self.centre - self.bandwidth / 2, self.centre + self.bandwidth / 2


class Channel:
    """The loudest channel of a bandwidth at a box, sampled once a chip, for factors up to one."""

    def __init__(self, air: Residual, box: Box, anchor: int, bandwidth: float, factor: int) -> None:
        grid = air.grid
        width = min(round(bandwidth / grid.bin_hz), grid.bins)
        low, level = _place_channel(air, box, width)
        self._bandwidth, self.level = bandwidth, max(level, LEAST_LEVEL)
        self._centre = grid.frequency(low + (width - 1) / 2)
        self.power = self.level * float(air.floor.noise[low : low + width].sum())
        self._count = WEAK_SYMBOLS if level < WEAK_LEVEL else SYMBOLS
        frames = int(self._count * 2**factor / bandwidth * grid.frame_rate) + 2
        start = box.start + _first_of(frames, anchor - box.start, box.frames)
        box = Box(start, min(start + frames, box.stop), *grid.clipped(low - 1, low + width + 1))
        self._anchor_share = (anchor - start) / box.frames
        self._air, self._box = air, box

    @cached_property
    def _chips(self) -> Baseband:
        around = self._air.baseband(self._box, self.power)
        return around.channel(self._centre, self._bandwidth, self._bandwidth)

    def chirps(self, factor: int) -> Chirps | None:
        symbols = self._symbols(factor)
        count, length = symbols.shape
        if length**2 < MIN_SWEEP * 2**factor or not symbols.any():
            return None
        excess = _peak_height(_dechirped(symbols, self._references(factor)))
        sigmas = excess * count**0.5 / PEAK_SPREAD
        share = excess / length * (1 + self.level) / self.level
        chirps = Chirps(factor, self._bandwidth, self._centre, count, sigmas, share, self.power)
        return chirps if sigmas > MIN_SIGMAS else None

    def is_filled(self, chirps: Chirps, narrower: Chirps) -> bool:
        """Do the chirps of the narrower channel go on, however faded, into the rest of this one?"""
        if chirps.peak_power > CLEAR_GAIN * narrower.peak_power:
            return True
        symbols = self._symbols(chirps.factor)
        if symbols.shape[1] < 2**chirps.factor:
            return False
        frequencies = self._centre + scipy.fft.fftfreq(symbols.size, 1 / self._bandwidth)
        inside = np.abs(frequencies - narrower.centre) < INNER_REACH * narrower.bandwidth
        inner = scipy.fft.ifft(scipy.fft.fft(symbols.ravel()) * inside).reshape(symbols.shape)
        references = self._references(chirps.factor)
        inner, outer = _dechirped(inner, references), _dechirped(symbols - inner, references)
        direction = np.argmax(inner.max(-1).sum(-1))
        inner, outer = inner[direction], outer[direction]
        near = (inner.argmax(-1)[:, None] + ECHO_BINS) % inner.shape[1]
        background = len(ECHO_BINS) * outer.mean(1).sum()
        surplus = np.take_along_axis(outer, near, 1).sum() - background
        noise = background * np.sqrt(2 / near.size)
        least = MIN_OUTER_SHARE * np.take_along_axis(inner, near, 1).sum()
        return bool(surplus > max(MIN_SIGMAS * noise, least))

    def _symbols(self, factor: int) -> Samples:
        """Those at the anchor. Less than one will do to show a slope."""
        samples = self._chips.samples
        symbols = in_rows(samples, max(1, min(2**factor, len(samples))))
        first = _first_of(self._count, int(self._anchor_share * len(symbols)), len(symbols))
        return symbols[first : first + self._count]

    def _references(self, factor: int) -> Samples:
        return _references(2**factor, round(self._bandwidth / self._chips.rate, 5))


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
        seen = padded(loudness, 1, 1)  # or blind bins at an end would draw the channel to them
        known = np.flatnonzero(~padded(blind, 1, 1))
        loudness[blind] = np.interp(np.flatnonzero(blind) + 1, known, seen[known])
    sums = moving_sum(loudness, width)
    peak = int(np.argmax(sums))
    level_top = np.flatnonzero(sums >= sums[peak] - LEVEL_TOP * abs(sums[peak]))
    level_top = level_top[np.abs(level_top - peak) <= 4]
    at = int(level_top[len(level_top) // 2])
    return first + at, float(spectrum[at : at + width].mean())


def _dechirped(symbols: Samples, references: Samples) -> Floats:
    """The power spectrum for each direction and symbol."""
    length = symbols.shape[1]
    products = symbols * references[..., :length]
    return power_of(scipy.fft.fft(products, scipy.fft.next_fast_len(length), overwrite_x=True))


def _peak_height(spectra: Floats) -> float:
    """The mean peak of the better direction over the other's, against the mean of the spectrum."""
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
