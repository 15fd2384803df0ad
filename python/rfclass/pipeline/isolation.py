"""One transmission as a window model gets it: centred, at its rate and at unit power."""

import numpy as np

from ..arrays import Samples
from ..detect.burst import Burst
from ..dsp.arrays import moving_sum, power_of, quantile
from ..dsp.baseband import Baseband
from ..dsp.fft import fast_size, fft
from ..protocols.blind import describe

SAMPLES_A_SYMBOL = 4  # for a model with no rate of its own
LEAST_OVERSAMPLING = 1.5  # over the width, where that is many times the symbol rate
MOST_SAMPLES = 1 << 17  # of a longer transmission, the beginning is enough
PAUSE = 0.25  # of the mean power: a window with less lies between pulses
FLAT_BAND = 0.8  # of a rate; the filter's skirts take the rest

CENTRING_SAMPLES = 1 << 14
EDGE_SHARE = 0.05  # of the power, beyond each edge of the band whose middle is the centre
LINE_REACH = 0.08  # of that band: how far from its middle a suppressed carrier may lie
FALSE_LINES = 1e-4  # the chance that noise passes for a carrier


def isolate(burst: Burst, rate: float | None, window: int) -> tuple[Samples, np.ndarray]:
    """The samples, and where the windows with carrier start. Those have unit power."""
    box, signal = burst.box, burst.signal
    offset, width = _occupied_band(signal.between(box.start, box.stop), burst.noise)
    centre, rate = signal.centre + offset, rate or _symbol_paced_rate(burst, width or box.width)
    stop = min(box.stop, box.start + MOST_SAMPLES / rate)
    band = FLAT_BAND * min(rate, signal.rate)
    samples = signal.channel(centre, band, rate, start=box.start, stop=stop, skirt=0.25).samples
    if len(samples) < window:
        samples = np.resize(samples, window)
    powers = moving_sum(power_of(samples), window) / window
    starts = np.flatnonzero(powers >= PAUSE * powers.mean())
    return samples / np.float32(powers[starts].mean() ** 0.5 or 1), starts


def _symbol_paced_rate(burst: Burst, width: float) -> float:
    """If the symbol rate can't be told, the width stands in for it."""
    symbol_rate = describe(burst)[1] or width
    least = LEAST_OVERSAMPLING * width
    return max(SAMPLES_A_SYMBOL * min(symbol_rate, burst.passband), least)


def _occupied_band(signal: Baseband, noise_density: float) -> tuple[float, float]:
    """Its centre and width. The centre is a PSK or keyed signal's carrier, if one shows."""
    samples = signal.samples[:CENTRING_SAMPLES]
    if not (power := float(power_of(samples).sum(dtype=float)) / max(len(samples), 1)):
        return 0.0, 0.0
    samples, size = samples / np.float32(power**0.5), fast_size(len(samples))
    noise = noise_density * signal.rate * len(samples) / power
    spectrum = np.fft.fftshift(power_of(fft(samples, size)))
    shares = np.cumsum(np.where(spectrum > 3 * noise, spectrum, 0), dtype=float)
    if not shares[-1]:
        return 0.0, 0.0
    lower, upper = np.searchsorted(shares / shares[-1], (EDGE_SHARE, 1 - EDGE_SHARE))
    middle, width = ((lower + upper) / 2 - size // 2) / size, (upper - lower + 1) / size
    for exponent in (2, 4):
        samples = np.square(samples)
        if (line := _line(samples, exponent * middle, exponent * LINE_REACH * width)) is not None:
            middle = line / exponent
            break
    return float(middle) * signal.rate, float(width) * signal.rate


def _line(samples: Samples, near: float, reach: float) -> float | None:
    """In cycles a sample, if one stands out from the spectrum around it."""
    size = fast_size(2 * len(samples))
    bins = round(near * size) + np.arange(-int(reach * size) - 8, int(reach * size) + 9)
    powers = power_of(fft(samples, size).take(bins, mode="wrap"))
    noise = quantile(powers, 0.5) / np.log(2)
    if powers.max() <= noise * np.log(len(bins) / FALSE_LINES):
        return None
    return float(bins[powers.argmax()]) / size
