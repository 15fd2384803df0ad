"""Take out of a band what would hide chirps: carriers, pulses, and a packet of another slope."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...arrays import Samples
from ...dsp.arrays import hann, in_rows, padded, power_of, quantile
from ...dsp.baseband import Baseband
from ...dsp.fft import fast_size, ifft
from ...dsp.kernels import native
from ...dsp.peaks import peak_of
from .chirps import Mode, dechirp, references

CARRIER_LOOKS, CARRIER_LOOK_S, LEAST_LOOK = 5, 1e-3, 64
CARRIER_CONTRAST, CARRIER_BINS = 8.0, 3  # over the bins that far away, in most looks
MAX_CARRIERS = 5
PULSE_SAMPLES = 64
CLICK_SAMPLES, CLICK_CHUNKS = 8, 4  # in a chunk; from a click to where it has died away
WINDOWS_A_SYMBOL, LEAST_WINDOW = 4, 64
CEILING = 2.0  # over the level of what is to stay


def without_carriers(band: Baseband) -> Baseband:
    """Notch the strongest lines that stay: spurs, the DC offset and narrow transmissions."""
    count = len(band.samples)
    size = fast_size(
        max(min(round(CARRIER_LOOK_S * band.rate), count // CARRIER_LOOKS), LEAST_LOOK)
    )
    if count < 2 * size:
        return band
    step = (count - size) / (CARRIER_LOOKS - 1)
    power = power_of(dechirp(band.samples, _tapered(0, size, 1), 0, step, CARRIER_LOOKS)[:, 0])
    power.sort(0)
    levels = power[CARRIER_LOOKS // 2].take(
        np.arange(-CARRIER_BINS, size + CARRIER_BINS), mode="wrap"
    )
    beside = np.maximum(levels[:size], levels[-size:])
    lines = np.flatnonzero(levels[CARRIER_BINS:-CARRIER_BINS] > CARRIER_CONTRAST * beside)
    turns: list[float] = []
    for line in sorted(lines.tolist(), key=lambda line: -levels[line + CARRIER_BINS]):
        three = levels[line + CARRIER_BINS - 1 : line + CARRIER_BINS + 2]
        if three.argmax() == 1 and len(turns) < MAX_CARRIERS:
            turns.append((line - 1 + peak_of(np.log(three + 1e-6 * three[1]))) / size)
    return (
        replace(band, samples=native.notch(band.samples, size // 2, turns), dc=0j)
        if turns
        else band
    )


def without_pulses(band: Baseband) -> Baseband:
    """Each moment weighted against its power, so that a loud pulse adds less than noise does."""
    return replace(band, samples=native.blank_pulses(band.samples, PULSE_SAMPLES), dc=0j)


def without_packet(band: Baseband, mode: Mode, wanted: Mode | None = None) -> Baseband:
    """Dechirp overlapping windows, limit the bins that stand out, and chirp them again.

    Whatever fills few bins is limited too, but for chirps of the `wanted` mode.
    """
    window, filled = mode.period / WINDOWS_A_SYMBOL, 1 / 2
    if wanted:
        apart = abs(wanted.slope - mode.slope)
        window *= 2 if apart * window < wanted.bandwidth / 2 else 1
        filled = min(apart * window, wanted.bandwidth, band.rate) / band.rate
    hop = fast_size(max(round(window * band.rate), LEAST_WINDOW) // 2)
    undoing = _tapered(mode.slope / band.rate**2, 2 * hop, 0.5)
    spectra = dechirp(padded(band.samples, hop, 2 * hop), undoing, step=hop)[:, 0]
    power = power_of(spectra)
    ceiling = CEILING * quantile(power[:, :: hop // 32], 1 - filled / 2)[:, None]
    ceiling += np.float32(1e-35)
    spectra *= np.sqrt(ceiling / np.maximum(power, ceiling, out=power))
    windows = ifft(spectra, out=spectra)
    windows *= undoing.conj()
    samples = (windows[1:, :hop] + windows[:-1, hop:]).ravel()
    _blank_clicks(in_rows(samples, CLICK_SAMPLES))
    return replace(band, samples=samples[: len(band.samples)])


def _blank_clicks(chunks: Samples) -> None:
    """Each jump in the packet's frequency leaves one. What lasts longer stays as it is."""
    parts = chunks.view(np.float32)
    levels = np.einsum("ij,ij->i", parts, parts)
    inner = levels[CLICK_CHUNKS:-CLICK_CHUNKS]
    limit = CEILING * np.maximum(levels[: len(inner)], levels[len(levels) - len(inner) :])
    loud = np.flatnonzero(inner > limit)
    chunks[loud + CLICK_CHUNKS] *= (limit[loud] / inner[loud])[:, None]


@lru_cache(maxsize=128)
def _tapered(slope: float, length: int, exponent: float) -> Samples:
    return references((slope,), length) * hann(length) ** np.float32(exponent)
