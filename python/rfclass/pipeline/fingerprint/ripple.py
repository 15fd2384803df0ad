"""Leak and IQ image, from the ripple that they put on a steady envelope.

A leak beats with the signal, and an image with its square, so each leaves a spectral line in
the ripple. Echoes ripple the envelope far more, so a blind equaliser goes first.
"""

import numpy as np

from ...arrays import Samples
from ...dsp.arrays import smoothed

REACH = 7  # equaliser taps on either side
TAP_SPACING = 0.3  # of the time that the signal's width resolves
ROUNDS = 3
RIDGE = 1e-4
AT_CENTRE = 0.5  # the mean of a tone that turns less than about once in the whole signal
LEVEL_SPAN = 32  # in those times too; fading and droop are slower
LEAST_FITTED, MOST_FITTED = 256, 1 << 12  # samples


def leak_and_image(
    signal: Samples, width: float, zero_hz: Samples, opening: int
) -> dict[str, float]:
    """Of a signal whose carrier is at 0 Hz, and whose `width` is in cycles a sample.

    `zero_hz` is the tone that the receiver's centre has become. The image's phase is given
    against the leak's, and both against the mean phase of the first `opening` samples, which
    holds from packet to packet if the modulator starts each from the same phase.
    """
    spacing = max(1, int(TAP_SPACING / width))
    edge, count = REACH * spacing, len(signal) - 2 * REACH * spacing
    if count < max(LEAST_FITTED, opening):
        return {}
    inner = slice(edge, edge + count)
    taps = [signal[start : start + count] for start in range(0, 2 * edge + 1, spacing)]
    # Two more taps cancel the receiver's own DC offset and image.
    centre, size = zero_hz[inner], np.abs(signal).mean()
    delayed = np.vstack([*taps, size * centre, signal[inner].conj() * centre**2])
    unit, ripple, moves = _equalised(delayed, int(LEVEL_SPAN / width))

    # The equaliser can mimic part of either flaw, so all are fitted together.
    beat = unit.conj()
    flaws = _least_squares(np.vstack([_parts(np.stack([beat, beat**2])), moves]), ripple)
    leak, image = flaws[:2] + 1j * flaws[2:4]
    if abs(centre.mean()) > AT_CENTRE:  # it went with the receiver's DC offset
        leak = np.complex64(complex(np.nan, np.nan))
    parts = {"image": image * np.exp(-2j * np.angle(leak))}
    if opening:
        turn = np.exp(-1j * np.angle(np.hanning(opening) @ unit[:opening]))
        parts |= {"opening_leak": leak * turn, "opening_image": image * turn**2}
    values = {"leak": float(abs(leak)), "image": float(abs(image))}
    for name, value in parts.items():
        values |= {f"{name}_i": float(value.real), f"{name}_q": float(value.imag)}
    return values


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
