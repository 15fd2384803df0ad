"""Take a LoRa packet out of a band, to hear one of another slope under it."""

from functools import lru_cache

import numpy as np

from ...arrays import Samples
from ...dsp.arrays import hann, padded, power_of, quantile
from ...dsp.baseband import Baseband
from ...dsp.fft import ifft
from .chirps import Mode, dechirp, references

WINDOWS_A_SYMBOL, LEAST_WINDOW = 4, 64
CEILING, CEILING_QUANTILE = 2.0, 0.75  # the packet fills few bins, and the other one half of them


def without_packet(band: Baseband, mode: Mode) -> Baseband:
    """Dechirp overlapping windows, limit the bins that stand out, and chirp them again."""
    hop = max(round(mode.period * band.rate / WINDOWS_A_SYMBOL), LEAST_WINDOW) // 2
    undoing = _tapered(mode.slope / band.rate**2, 2 * hop)
    spectra = dechirp(padded(band.samples, hop, 2 * hop), undoing, step=hop)[:, 0]
    power = power_of(spectra)
    ceiling = CEILING * quantile(power[:, :: hop // 16], CEILING_QUANTILE)[:, None]
    ceiling += np.float32(1e-35)
    spectra *= np.sqrt(ceiling / np.maximum(power, ceiling, out=power))
    windows = ifft(spectra, out=spectra)
    windows *= undoing.conj()
    samples = (windows[1:, :hop] + windows[:-1, hop:]).ravel()[: len(band.samples)]
    return Baseband(samples, band.rate, band.centre, band.start)


@lru_cache(maxsize=32)
def _tapered(slope: float, length: int) -> Samples:
    return references((slope,), length) * np.sqrt(hann(length))
