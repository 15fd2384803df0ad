"""The flaws of a transmitter whose signal is neither OOK, FSK nor a protocol that we fit."""

import numpy as np

from ...arrays import Samples
from ...detect.burst import Burst
from ...dsp.arrays import kurtosis, nco, power_of
from ...dsp.fft import fast_size, fft, irfft, rfft
from ...dsp.peaks import peak_of
from ...models.fingerprint import CARRIER, Measurement
from ...protocols.blind import Signature
from .carrier import LEAST_SAMPLES, extent, head_of, noise_of, ramp
from .ripple import MOST_FITTED, leak_and_image

STEADY = 1.5  # the kurtosis up to which an envelope's ripple shows leak and image
LINE = 30.0  # times the mean of a spectrum


def measure(burst: Burst, kind: Signature) -> Measurement | None:
    if not (head := head_of(burst, burst.passband)):
        return None
    body, width = extent(head.samples, head, burst, 33), burst.box.width / head.rate
    samples = head.samples[body][: 4 * MOST_FITTED]
    if len(samples) < LEAST_SAMPLES or not samples.any():
        return None
    carrier = _carrier(samples, kind.modulation == "psk", min(width / 3, 0.1))
    values = {CARRIER: head.centre + carrier * head.rate, "ramp": ramp(head, body.start)}
    if kind.modulation != "tone" and kurtosis(samples) < STEADY:
        count = min(len(samples), MOST_FITTED)
        zero_hz = nco(-carrier - head.centre / head.rate, count)
        values |= leak_and_image(samples[:count] * nco(-carrier, count), width / 1.5, zero_hz, 0)
    return Measurement(values, noise_of(burst, len(samples) / head.rate))


def _carrier(samples: Samples, is_psk: bool, reach: float) -> float:
    """The frequency about which the spectrum of a power of the signal is most symmetric.

    Squaring draws a line out of BPSK, and the fourth power out of QPSK.
    """
    size = 2 * fast_size(len(samples))
    for order in (2, 4, 1) if is_psk else (1,):
        spectrum = power_of(fft(samples**order, size)).astype(float)
        if spectrum.max() > LINE * spectrum.mean():
            break
    symmetry = irfft(rfft(spectrum) ** 2, size)
    count = min(max(2, int(2 * order * reach * size)), size // 2)
    return (peak_of(symmetry[np.arange(-count, count)]) - count) / (2 * order * size)
