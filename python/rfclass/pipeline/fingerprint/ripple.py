"""Leak and IQ image, from the ripple that they put on a steady envelope.

A leak beats with the signal, and an image with its square, so each leaves a spectral line in
the ripple. Echoes ripple the envelope far more, so a blind equaliser goes first.
"""

import numpy as np
import scipy.fft

from ...arrays import Samples
from ...dsp.arrays import power_of, smoothed
from ...signals.waveform import phasor
from .estimates import fast_length, peak_near_zero

REACH = 7  # equaliser taps on either side
TAP_SPACING = 0.3  # of the time that the signal's width resolves
ROUNDS = 4
RIDGE = 1e-4
LEVEL_SPAN = 32  # in those times too; fading and droop are slower
MIN_SAMPLES = 256


def leak_and_image(signal: Samples, width: float, zero_hz: float) -> tuple[float, float, complex]:
    """The carrier's frequency, the leak's size, and the image with its phase taken from the leak.

    `signal` is zero where there is no carrier. Frequencies are in cycles a sample, and `zero_hz`
    is where the receiver's centre now lies.
    """
    spacing = max(1, int(TAP_SPACING / width))
    lags = spacing * np.arange(-REACH, REACH + 1)
    times = np.flatnonzero(smoothed(signal != 0, 2 * lags[-1] + 1) > 1 - 1e-9)
    if len(times) < MIN_SAMPLES:
        return np.nan, np.nan, complex(np.nan, np.nan)
    # Two more taps cancel the receiver's own DC offset and image.
    centre, size = phasor(zero_hz * times), np.abs(signal[times]).mean()
    receiver = [size * centre, signal[times].conj() * centre**2]
    delayed = np.vstack([signal[times + lags[:, None]], *receiver])
    unit, ripple, moves = _equalised(delayed, int(LEVEL_SPAN / width))

    count = fast_length(4 * len(signal))
    beats = np.zeros((2, count), np.complex64)
    beats[:, times] = ripple * unit, ripple * unit**2
    leaks, images = power_of(scipy.fft.fft(beats))
    carrier = peak_near_zero(leaks + images[2 * np.arange(count) % count], width / 8)

    # The equaliser can mimic part of either flaw, so all are fitted together.
    beat = phasor(carrier * times) * unit.conj()
    flaws = _least_squares(np.vstack([_parts(np.stack([beat, beat**2])), moves]), ripple)
    leak, image = flaws[:2] + 1j * flaws[2:4]
    return carrier, float(abs(leak)), complex(image * np.exp(-2j * np.angle(leak)))


def _equalised(delayed: Samples, level_span: int) -> tuple[Samples, np.ndarray, np.ndarray]:
    """Flatten the envelope by Gauss-Newton.

    Returns the signal's phase, the ripple that is left, and how each tap would move the ripple.
    """
    output = delayed[REACH]
    counts = smoothed(np.ones(len(output)), level_span)
    for remaining in reversed(range(ROUNDS)):
        size = np.abs(output) + np.float32(1e-20)
        level = (smoothed(size, level_span) / counts).astype(np.float32)
        unit, ripple = output / size, size / level - 1
        # Moves that change the level as a whole are of no use, and would shrink the signal away.
        moves = _parts(delayed * (unit.conj() / level))
        moves -= moves.mean(axis=1, keepdims=True) * (ripple + 1)
        step = _least_squares(moves, ripple)
        if remaining:
            output = output - (step[: len(delayed)] + 1j * step[len(delayed) :]) @ delayed
    return unit, ripple - step @ moves, moves


def _parts(terms: Samples) -> np.ndarray:
    """How the real, then the imaginary, parts of the terms' coefficients move the envelope."""
    return np.vstack([terms.real, -terms.imag])


def _least_squares(rows: np.ndarray, target: np.ndarray) -> np.ndarray:
    normal = rows @ rows.T + RIDGE * len(target) * np.eye(len(rows))
    return np.linalg.solve(normal, rows @ target).astype(np.float32)
