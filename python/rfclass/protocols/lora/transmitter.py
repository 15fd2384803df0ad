"""A LoRa transmitter's flaws, measured against the chirps that it meant to send.

The model is  heard = channel * (chirp + image * conj(chirp) + leak) * oscillator.  A chirp
visits one frequency at a time, so after dechirping the channel is a slow gain, which is taken out.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from ...arrays import Samples
from ...detect.burst import Burst
from ...dsp.arrays import in_rows, padded, power_of
from ...dsp.fft import fft, ifft
from ...dsp.peaks import peak_of
from ...models.fingerprint import CARRIER, Measurement
from ...signals.lora import DELIMITER_CHIRPS
from ...signals.waveform import phasor
from .aligned import REPEATS, Aligned, aligned, up_chirp
from .sync import SYNC_SYMBOLS

BLOCK = 32  # samples over which channel and oscillator count as one straight line
GUARD = 8  # samples left out beside a jump in frequency, where echoes overlap
CHANNEL_ORDER = 14
MIN_LIKENESS = 0.45
RAMP_CHIPS, RAMP_TRIALS = 128, 48
RECEIVER_RIDGE = 0.02
SLIPS = np.linspace(-0.26, 0.26, 417)  # turns a chirp


@dataclass(frozen=True)
class Chirps:
    """A packet's up-chirps, each rotated to start at the lowest frequency and dechirped."""

    values: Samples  # [chirp, frequency]
    receiver_dc: Samples  # what a DC offset in the receiver would add to `values`
    receiver_image: Samples  # and what its IQ imbalance would
    shifts: np.ndarray  # in samples
    clock: np.ndarray  # when each starts, in chirps
    sweeps: np.ndarray  # up-chirps less down-chirps since the delimiter began


def measure(burst: Burst) -> Measurement | None:
    if (packet := aligned(burst)) is None:
        return None
    mode = packet.mode
    rows = in_rows(packet.samples, 2 * mode.chips)
    last = max((packet.delimiter or 0) - SYNC_SYMBOLS, REPEATS)  # just past the preamble's end
    typical = rows[last - REPEATS + 1 : last].mean(axis=0)
    chirps = _demodulated(packet, typical)
    if len(chirps.values) < REPEATS:
        return None
    channel, gains = _channel(chirps, typical)
    starts = _starting_phases(chirps, gains, mode.chips)
    image, leak, noise = _image_and_leak(chirps, channel, starts)
    bins, jitter = _oscillator(gains * starts.conj(), chirps.clock, noise * len(gains))
    if mode.inverted:
        image, leak, bins = image.conjugate(), leak.conjugate(), -bins
    carrier = packet.carrier + bins / mode.period
    if abs(carrier) * len(gains) * mode.period < 1:
        leak = complex(np.nan, np.nan)  # it went with the receiver's DC offset
    values = {CARRIER: carrier, "jitter": np.log(jitter / mode.period)}
    for name, flaw in (("image", image), ("leak", leak)):
        values |= {name: abs(flaw), f"{name}_i": flaw.real, f"{name}_q": flaw.imag}
    if packet.opens:
        values["ramp"] = _ramp(rows[0], typical, channel, mode.bandwidth)
    return Measurement(values, noise)


def _demodulated(packet: Aligned, typical: Samples) -> Chirps:
    length, delimiter, mode = len(typical), packet.delimiter, packet.mode
    available = len(packet.samples) / length
    clock = sweeps = np.arange(1, delimiter or int(available)) - float(delimiter or 0)
    if delimiter:
        data = np.arange(int(available - delimiter - DELIMITER_CHIRPS))
        clock = np.append(clock, data + DELIMITER_CHIRPS)
        sweeps = np.append(sweeps, data - DELIMITER_CHIRPS)
    starts = ((clock + (delimiter or 0)) * length).astype(int)[:, None]
    rows = packet.samples[starts + np.arange(length)]
    # The preamble has been through the channel, so it is the matched filter for every chirp.
    matches = np.abs(ifft(fft(rows).conj() * fft(typical))[:, ::2])
    present = matches.max(axis=1) > MIN_LIKENESS * power_of(typical).sum()
    present[: REPEATS - 1] = True
    count = int(np.argmin(np.append(present, False)))
    shifts = 2 * matches[:count].argmax(axis=1)
    positions = starts[:count] + (np.arange(length) - shifts[:, None]) % length
    heard, inverse = packet.samples[positions], up_chirp(mode.chips).conj()
    zero_hz = phasor(
        (1 if mode.inverted else -1) * packet.carrier / (2 * mode.bandwidth) * positions
    )
    dc, image = zero_hz * inverse, heard.conj() * zero_hz**2 * inverse
    return Chirps(heard * inverse, dc, image, shifts, clock[:count], sweeps[:count])


@cache
def _smooth_curves(length: int) -> tuple[np.ndarray, np.ndarray]:
    """Polynomials across the band, and the matrix that fits them away from its edges."""
    curves = np.polynomial.legendre.legvander(np.linspace(-1, 1, length), CHANNEL_ORDER)
    curves[:GUARD], curves[-GUARD:] = curves[GUARD], curves[-GUARD - 1]
    return curves, np.linalg.pinv(curves[GUARD:-GUARD])


def _channel(chirps: Chirps, typical: Samples) -> tuple[Samples, Samples]:
    """The channel's gain by frequency, and each chirp's own gain."""
    values = chirps.values
    curves, fit = _smooth_curves(values.shape[1])
    channel = typical * up_chirp(len(typical) // 2).conj()
    for _ in range(2):
        gains = values @ channel.conj() / power_of(channel).sum()
        mean = gains.conj() @ values / power_of(gains).sum()
        channel = (curves @ (fit @ mean[GUARD:-GUARD])).astype(np.complex64)
    return channel, gains


def _starting_phases(chirps: Chirps, gains: Samples, chips: int) -> Samples:
    """Each chirp's phase in the transmitter's baseband.

    Chips keep the phase continuous, but a software transmitter may rotate one stored chirp.
    """
    candidates = (up_chirp(chips)[chirps.shifts].conj(), np.ones(len(gains), np.complex64))
    return max(
        candidates, key=lambda phases: abs(np.vdot((gains / phases)[:-1], (gains / phases)[1:]))
    )


def _image_and_leak(
    chirps: Chirps, channel: Samples, starts: Samples
) -> tuple[complex, complex, float]:
    """Both by least squares, beside the receiver's own, and the variance that noise gives them."""
    terms, unbroken = _detrended_terms(chirps, channel, starts)
    products = (terms.conj() @ terms.swapaxes(1, 2)).astype(complex)  # [chirp, term, term]
    weights = np.diagonal(products.sum(axis=0)).real[:-1]
    noise = float(
        np.median(power_of(terms[:, -1]).reshape(*unbroken.shape, -1).mean(axis=2)[unbroken])
    )

    def solved(slip: float) -> np.ndarray:
        turns = phasor(np.outer(chirps.sweeps, [2 * slip, slip, 0, 0, 0]))
        normal = (products * turns[:, :, None] * turns.conj()[:, None]).sum(axis=0)
        # At 0 Hz the receiver's flaws look like the sender's; the ridge gives them to the sender.
        ridge = np.diag(weights * [1e-9, 1e-9, RECEIVER_RIDGE, RECEIVER_RIDGE] + 1e-30)
        return np.linalg.solve(normal[:-1, :-1] + ridge, normal[:-1, -1])

    flaws = solved(0.0)
    matches = products[:, :2, -1] - products[:, :2, 2:-1] @ flaws[2:]
    slip = _slip(matches, chirps.sweeps, noise * weights[:2])
    image, leak = (solved(slip) if slip else flaws)[:2]
    return complex(image), complex(leak), noise / float(weights[:2].mean() + 1e-30)


def _detrended_terms(
    chirps: Chirps, channel: Samples, starts: Samples
) -> tuple[Samples, np.ndarray]:
    """What each flaw would add, then what was heard, [chirp, term, frequency], less slow gains.

    Also which blocks count: the one in which a chirp began holds a jump, and is zeroed.
    """
    count, length = chirps.values.shape
    local = (chirps.values * channel.conj()).reshape(count, -1, BLOCK).sum(axis=2)
    oscillator = np.repeat(phasor(np.angle(local) / (2 * np.pi)), BLOCK, axis=1)
    mirrored = (starts[:, None] * up_chirp(length // 2)).conj()
    image = oscillator * np.roll(channel[::-1], 1) * mirrored**2
    leak = oscillator * channel[length // 2] * mirrored
    terms = np.stack([image, leak, chirps.receiver_image, chirps.receiver_dc, chirps.values], 1)

    shifts, middles = chirps.shifts[:, None], np.arange(BLOCK / 2, length, BLOCK)
    unbroken = (np.abs(middles - shifts) > BLOCK / 2 + GUARD) | (shifts == 0)
    inside = padded(np.ones(length - 2 * GUARD, bool), GUARD, GUARD)
    terms *= (np.repeat(unbroken, BLOCK, axis=1) & inside)[:, None]
    lines = (channel * inside).reshape(-1, BLOCK, 1) * np.vander(np.linspace(-1, 1, BLOCK), 2)
    basis = np.linalg.qr(lines)[0].astype(np.complex64)
    blocks = terms.reshape(-1, length // BLOCK, BLOCK).swapaxes(0, 1)
    blocks -= blocks @ basis.conj() @ basis.swapaxes(1, 2)
    return terms, unbroken


def _slip(matches: np.ndarray, sweeps: np.ndarray, variances: np.ndarray) -> float:
    """The turns that the baseband gains with each sweep: none, unless clearly otherwise.

    A transmitter that sums frequency sample by sample to get its phase has some.
    """
    sums = _slip_turns(tuple(sweeps.tolist())) @ matches.T[:, :, None].astype(np.complex64)
    fit = 1 / (variances + 1e-30) @ power_of(sums[:, :, 0])
    return float(SLIPS[fit.argmax()]) if fit.max() > 1.5 * fit[len(SLIPS) // 2] + 12 else 0.0


@lru_cache(maxsize=32)
def _slip_turns(sweeps: tuple[float, ...]) -> Samples:
    """[(image, leak), slip, chirp]"""
    return phasor(np.multiply.outer(np.outer([2, 1], SLIPS), sweeps))


def _oscillator(phases: Samples, clock: np.ndarray, noise: float) -> tuple[float, float]:
    """What is left of the offset, in bins, and the phase's variance from chirp to chirp."""
    steps = np.angle(phases[1:] * phases[:-1].conj())[np.diff(clock) == 1]
    jitter = np.pi / 2 * np.mean(np.abs(steps - np.median(steps))) ** 2
    # Near the noise it would measure the day's level, not the radio.
    return float(np.median(steps)) / (2 * np.pi), jitter - noise if jitter > 4 * noise else np.nan


def _ramp(opening: Samples, typical: Samples, channel: Samples, bandwidth: float) -> float:
    """The logarithm of the time constant that best takes the first chirp up to the others."""
    lateness = -np.angle(np.vdot(channel[:-1], channel[1:])) * len(channel) / np.pi
    count = min(2 * RAMP_CHIPS, len(opening))
    time = np.maximum(np.arange(count) - lateness, 0).astype(np.float32)
    constants = np.geomspace(0.1, count, RAMP_TRIALS, dtype=np.float32)
    curves = (1 - np.exp(np.maximum(-time / constants[:, None], -30))) * np.abs(typical[:count])
    # The part that is in phase with the other chirps: noise would swell a magnitude.
    phases = np.angle(typical[:count]) + np.angle(np.vdot(typical, opening))
    heard = (opening[:count] * phasor(-phases / (2 * np.pi))).real
    fits = np.square((curves @ heard).astype(float)) / (
        np.square(curves, dtype=float).sum(axis=1) + 1e-30
    )
    samples = np.interp(peak_of(fits), np.arange(RAMP_TRIALS), constants)
    # Echoes blur it by about the same time whatever its size; the added time evens that out.
    return float(np.log(samples / (2 * bandwidth) + 16e-6))
