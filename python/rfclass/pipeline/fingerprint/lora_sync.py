"""Find a LoRa preamble, and lock to it in time and frequency."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import scipy.fft

from ...arrays import Samples
from ...dsp.arrays import in_rows, mixed, moving_sum, padded, power_of
from ...signals.waveform import phasor
from .estimates import fast_length, isolated, peak

BANDWIDTHS = (125e3, 250e3, 500e3)
CHIP_COUNTS = tuple(1 << factor for factor in range(7, 13))
PERIODS = sorted({chips / bandwidth for chips in CHIP_COUNTS for bandwidth in BANDWIDTHS})
LONGEST_OPENING_S = 0.6  # the preamble and delimiter of SF12, and a few chirps more
REPEATS = 4  # chirps that must each match the next
MIN_PERIODICITY, MIN_CONCENTRATION = 0.3, 0.2
CHIRPS_BEFORE = 4  # kept ahead of where the repeats were found
MAX_CHIRPS, MAX_CHIPS, MIN_CHIRPS = 80, 1 << 15, 24
PADDING = 4  # of a dechirped spectrum

Shape = tuple[float, bool]  # of a chirp: its bandwidth, and whether it is inverted


@dataclass(frozen=True)
class Lock:
    """A packet at two samples a chip, centred on 0 Hz, whose chirps start with the array."""

    samples: Samples
    chips: int
    bandwidth: float
    offset: float  # Hz that were taken out
    inverted: bool  # a downlink; `samples` has been turned the usual way up
    first_sample: int  # where the input starts in `samples`
    delimiter: int | None  # the number of the first down-chirp


@cache
def up_chirp(chips: int) -> Samples:
    time = np.arange(2 * chips) / (2 * chips)
    return phasor(chips / 2 * time * (time - 1))


def lock(samples: Samples, sample_rate: float) -> Lock | None:
    if len(samples) < REPEATS * CHIP_COUNTS[0]:
        return None
    samples = samples - samples.mean()  # with no idle air, the receiver's DC offset is still there
    energy = power_of(samples)
    for period in PERIODS:
        length = round(period * sample_rate)
        start = _first_repeats(samples, energy, length)
        if start is None:
            continue
        repeats = samples[start : start + REPEATS * length]
        if shape := _chirp_shape(repeats[-2 * length :], period, sample_rate):
            bandwidth, inverted = shape
            # A signal that fills the band has no centre to find.
            centre = _mean_frequency(repeats) if sample_rate > 1.3 * bandwidth else 0.0
            chips = round(period * bandwidth)
            chirps = int(np.clip(MAX_CHIPS // chips, MIN_CHIRPS, MAX_CHIRPS))
            begin = start - CHIRPS_BEFORE * length
            part = padded(samples[max(0, begin) : begin + chirps * length], max(0, -begin), 0)
            ratio = 2 * bandwidth / sample_rate
            chipped, centre = isolated(part, centre, ratio)
            origin = round(-begin * ratio)
            return _aligned(chipped, chips, bandwidth, centre * sample_rate, inverted, origin)
    return None


def chirp_seconds(samples: Samples, sample_rate: float) -> float:
    """0 if this is no LoRa packet."""
    locked = lock(samples, sample_rate)
    return locked.chips / locked.bandwidth if locked else 0.0


def _first_repeats(samples: Samples, energy: np.ndarray, length: int) -> int | None:
    """Where the signal first repeats itself well after `length` samples."""
    blocks = len(samples) // max(length, 1) - 1
    if blocks < REPEATS or length < CHIP_COUNTS[0]:
        return None
    rows = samples[: (blocks + 1) * length].reshape(-1, length)
    energies = energy[: rows.size].reshape(rows.shape).sum(axis=1)
    likeness = np.abs(moving_sum((rows[1:] * rows[:-1].conj()).sum(axis=1), REPEATS))
    peaks = np.lib.stride_tricks.sliding_window_view(energies, REPEATS + 1).max(axis=1)
    periodicity = likeness / (REPEATS * peaks + 1e-30)
    if periodicity.max() < MIN_PERIODICITY:
        return None
    return int(np.argmax(periodicity > 0.85 * periodicity.max())) * length


def _chirp_shape(samples: Samples, period: float, rate: float) -> Shape | None:
    """The bandwidth and direction of the chirp that turns `samples` into a tone, if one does."""
    shapes, references = _references(len(samples), period, rate)
    if not shapes:
        return None
    spectra = power_of(scipy.fft.fft(samples * references, fast_length(len(samples))))
    strongest = np.partition(spectra, -4)[:, -4:]  # a chirp's two parts, between bins
    concentrations = strongest.sum(axis=1) / (spectra.sum(axis=1) + 1e-30)
    return shapes[concentrations.argmax()] if concentrations.max() > MIN_CONCENTRATION else None


@lru_cache(maxsize=len(PERIODS))
def _references(count: int, period: float, rate: float) -> tuple[list[Shape], Samples]:
    """Each shape that a chirp of this period can have, and what undoes it."""
    time = np.arange(count) / (period * rate) % 1
    bandwidths = [b for b in BANDWIDTHS if round(period * b) in CHIP_COUNTS and b <= rate]
    shapes = [(bandwidth, inverted) for bandwidth in bandwidths for inverted in (False, True)]
    chips = [round(period * bandwidth) * (1 if inverted else -1) for bandwidth, inverted in shapes]
    return shapes, phasor(np.outer(chips, time * (time - 1) / 2))


def _mean_frequency(samples: Samples) -> float:
    """In cycles a sample. Limiting first keeps the channel's tilt out of it."""
    limited = samples / (np.abs(samples) + np.float32(1e-30))
    return float(np.angle(np.vdot(limited[:-1], limited[1:]))) / (2 * np.pi)


def _profiles(rows: Samples, reference: Samples, padding: int = PADDING) -> np.ndarray:
    """Dechirped power by frequency, with the two parts of a misaligned chirp added."""
    spectra = power_of(scipy.fft.fft(rows * reference, padding * len(reference)))
    return spectra.reshape(len(rows), 2, -1).sum(axis=1)


def _aligned(
    samples: Samples, chips: int, bandwidth: float, offset: float, inverted: bool, origin: int
) -> Lock | None:
    length, chirp = 2 * chips, up_chirp(chips)
    samples = padded(samples.conj() if inverted else samples, 0, 2 * length)
    repeats = in_rows(samples, length)[CHIRPS_BEFORE : CHIRPS_BEFORE + REPEATS + 1]
    bins = np.angle(np.vdot(repeats[:-1], repeats[1:])) / (2 * np.pi)
    samples = mixed(samples, -bins / length)
    # Whole bins of frequency look like a delay; take them for one until the down-chirps tell.
    repeats = in_rows(samples, length)[CHIRPS_BEFORE + 1 : CHIRPS_BEFORE + REPEATS]
    early = peak(_profiles(repeats, chirp.conj()).sum(axis=0)) / PADDING
    skip = round(-2 * early) % length
    whole_bins, delimiter = _whole_bins(in_rows(samples[skip:], length), chirp)
    skip += 2 * whole_bins
    samples = mixed(padded(samples, max(0, -skip), 0)[max(0, skip) :], -whole_bins / length)
    offset += (-1 if inverted else 1) * (bins + whole_bins) * bandwidth / chips
    return Lock(samples, chips, bandwidth, offset, inverted, origin - skip, delimiter)


def _whole_bins(rows: Samples, chirp: Samples) -> tuple[int, int | None]:
    """The offset in bins, and the first down-chirp.

    A delay moves up- and down-chirps opposite ways, and an offset moves both the same way.
    """
    repeats = rows[CHIRPS_BEFORE + 1 : CHIRPS_BEFORE + REPEATS]
    ups = _profiles(repeats, chirp.conj()).mean(axis=0)
    later = rows[CHIRPS_BEFORE + REPEATS :]
    coarse = _profiles(later, chirp, 1)
    pairs = np.minimum(coarse[1:], coarse[:-1]).max(axis=1)
    if pairs.max() < 0.1 * ups.max():
        # With no delimiter, count the turns that the phase makes in one period.
        period = repeats.mean(axis=0)
        return round(np.angle(period * np.roll(period, 1).conj()).sum() / (2 * np.pi)), None
    first = int(np.argmax(pairs > 0.5 * pairs.max()))
    downs = _profiles(later[first : first + 2], chirp).sum(axis=0)
    # Convolving matches each echo with its own mirror image.
    both = scipy.fft.irfft(scipy.fft.rfft(ups) * scipy.fft.rfft(downs))
    twice = (peak(both) + len(both) / 2) % len(both) - len(both) / 2
    return round(twice / (2 * PADDING)), CHIRPS_BEFORE + REPEATS + first
