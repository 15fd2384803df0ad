"""An 802.11a/g transmitter's flaws, measured against the symbols that it meant to send."""

import numpy as np
import scipy.fft

from ...arrays import Samples
from ...dsp.arrays import mixed, power_of
from ...models.fingerprint import Measurement
from ...signals.ofdm import LONG_TRAINING, WIFI_CARRIERS, WIFI_PILOTS, signs
from .estimates import isolated

FEATURES = (
    *("offset", "image_i", "image_q", "leak_i", "leak_q", "image", "leak"),
    *("compression", "am_to_pm"),
)
NOMINAL_RATE = 20e6  # a slower stream is taken for a frame that was slowed to fit it
SIZE, PREFIX, SHORT_PERIOD, SHORT_FIELD = 64, 16, 16, 160
EARLY = 4  # samples by which each FFT starts inside the prefix
MIN_SYMBOLS, MAX_SYMBOLS, MAX_SAMPLES = 3, 64, 1 << 15
MIN_PERIODICITY, MIN_SMOOTHNESS = 0.6, 0.6
QAM_SIDES = (2, 4, 8)
DC = len(WIFI_CARRIERS) // 2
PILOTS = np.isin(WIFI_CARRIERS, list(WIFI_PILOTS))
LONG = signs(LONG_TRAINING)


def measure(samples: Samples, sample_rate: float) -> Measurement | None:
    samples, rate = samples[:MAX_SAMPLES], min(sample_rate, NOMINAL_RATE)
    if len(samples) * rate / sample_rate < 2 * SHORT_FIELD + MIN_SYMBOLS * (SIZE + PREFIX):
        return None
    if sample_rate > rate:
        samples = isolated(samples, 0.0, rate / sample_rate)[0]
    samples = samples / (np.abs(samples).max() + np.float32(1e-30))
    if (found := _synchronised(samples)) is None:
        return None
    starts, offset = found
    if len(starts) < 2 + MIN_SYMBOLS:
        return None
    channel = _spectra(samples, starts[:2], offset).mean(axis=0) * LONG
    smoothness = abs(np.vdot(channel[:-1], channel[1:])) / (power_of(channel).sum() + 1e-30)
    if smoothness < MIN_SMOOTHNESS:
        return None
    offset += np.polyfit(starts, _common_turns(_spectra(samples, starts, offset), channel), 1)[0]
    heard, sent = _decided(_spectra(samples, starts, offset), channel)
    image, leak, cubic, noise = _flaws(heard, sent)
    values = [offset * rate, image.real, image.imag, leak.real, leak.imag, abs(image), abs(leak)]
    return Measurement(np.array([*values, -cubic.real, cubic.imag]), noise)


def _synchronised(samples: Samples) -> tuple[np.ndarray, float] | None:
    """Where each symbol's FFT starts, the two long ones first; the offset in cycles a sample."""
    window = SHORT_FIELD - 3 * SHORT_PERIOD
    products = np.cumsum(samples[SHORT_PERIOD:] * samples[:-SHORT_PERIOD].conj(), dtype=complex)
    energies = np.cumsum(power_of(samples), dtype=float)
    likeness, energy = (total[window:] - total[:-window] for total in (products, energies))
    larger = np.maximum(energy[SHORT_PERIOD:], energy[:-SHORT_PERIOD])
    periodicity = np.abs(likeness) / (larger + 1e-9)
    if periodicity.max() < MIN_PERIODICITY:
        return None
    short = int(np.argmax(periodicity > 0.95 * periodicity.max()))
    offset = np.angle(likeness[short]) / (2 * np.pi * SHORT_PERIOD)
    opening = mixed(samples[short : short + 2 * SHORT_FIELD + SIZE], -offset)
    if len(opening) < 2 * SHORT_FIELD:
        return None
    matches = np.abs(np.correlate(opening, _in_time(LONG, SIZE)))
    long = int(np.argmax(np.minimum(matches[:-SIZE], matches[SIZE:])))
    first, second = opening[long : long + 2 * SIZE].reshape(2, SIZE)
    offset += np.angle(np.vdot(first, second)) / (2 * np.pi * SIZE)
    starts = short + long - EARLY + np.append(0, SIZE + (SIZE + PREFIX) * np.arange(MAX_SYMBOLS))
    starts = starts[(starts >= 0) & (starts + SIZE < len(samples))]
    sent = energies[starts + SIZE] - energies[starts] > 0.5 * power_of(first).sum()
    return starts[: np.argmin(np.append(sent, False))], float(offset)


def _in_time(points: np.ndarray, size: int) -> np.ndarray:
    spectra = np.zeros((*points.shape[:-1], size), complex)
    spectra[..., WIFI_CARRIERS] = points
    return scipy.fft.ifft(spectra, norm="forward") / np.sqrt(len(WIFI_CARRIERS) - 1)


def _spectra(samples: Samples, starts: np.ndarray, offset: float) -> np.ndarray:
    times = starts[:, None] + np.arange(SIZE)
    centred = samples[times] * np.exp(-2j * np.pi * offset * (times - starts[0]))
    return scipy.fft.fft(centred)[:, WIFI_CARRIERS]


def _common_turns(spectra: np.ndarray, channel: np.ndarray) -> np.ndarray:
    """Each symbol's phase, from its pilots, whose signs squaring removes."""
    pilots = (spectra * channel.conj())[:, PILOTS]
    return np.unwrap(np.angle((pilots**2).sum(axis=1))) / (4 * np.pi)


def _decided(spectra: np.ndarray, channel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The symbols with the oscillator's wander taken out, and the points that they stand for."""
    heard = spectra * np.exp(-2j * np.pi * _common_turns(spectra, channel))[:, None]
    for _ in range(2):
        points = heard * channel.conj() / (power_of(channel) + 1e-30)
        sent = np.where(points.real > 0, 1, -1) + 0j  # pilots, SIGNAL, and BPSK data
        data = np.ix_(np.arange(3, len(sent)), ~PILOTS & (LONG != 0))
        sent[data] = _nearest_points(points[data])
        sent[:2], sent[:, DC] = LONG, 0
        heard *= np.exp(-1j * np.angle((heard * (sent * channel).conj()).sum(axis=1)))[:, None]
        channel = (heard * sent.conj()).sum(axis=0) / (power_of(sent).sum(axis=0) + 1e-30)
    return heard, sent


def _nearest_points(points: np.ndarray) -> np.ndarray:
    """In the constellation whose errors are least beside its spacing."""
    options = [(np.where(points.real > 0, 1, -1) + 0j, 1.0)]
    for side in QAM_SIDES:
        step = np.sqrt(1.5 / (side**2 - 1))
        i, q = (
            np.clip(2 * np.floor(part / (2 * step)) + 1, 1 - side, side - 1)
            for part in (points.real, points.imag)
        )
        options.append((step * (i + 1j * q), step))
    return min(options, key=lambda option: np.median(np.abs(option[0] - points)) / option[1])[0]


def _flaws(heard: np.ndarray, sent: np.ndarray) -> tuple[complex, complex, complex, float]:
    """Image, leak, the amplifier's third-order term, and the variance that noise gives them."""
    energy = power_of(sent).sum(axis=0) + 1e-30
    channel = (heard * sent.conj()).sum(axis=0) / energy
    waveform = _in_time(sent, 2 * SIZE)
    cubed = scipy.fft.fft(waveform * power_of(waveform), norm="forward")[:, WIFI_CARRIERS]
    terms = np.stack([channel * sent[:, ::-1].conj(), channel * cubed * np.sqrt(2 * DC), heard])
    terms -= sent * (terms * sent.conj()).sum(axis=1, keepdims=True) / energy
    *shapes, residue = np.delete(terms, DC, axis=2).reshape(3, -1)
    matrix = np.transpose(shapes)
    image, cubic = flaws = np.linalg.lstsq(matrix, residue, rcond=None)[0]
    noise = np.mean(power_of(residue - matrix @ flaws)) / (power_of(channel) @ energy + 1e-30)

    # No carrier is sent at the centre, so its gain comes from its neighbours'.
    slope = np.exp(1j * np.angle(np.vdot(channel[:-1], channel[1:])))
    centre = (channel[DC - 1] * slope + channel[DC + 1] / slope) / 2
    leak = heard[:, DC].mean() / (centre + 1e-30) / np.sqrt(2 * DC)
    return complex(image), complex(leak), complex(cubic), float(noise)
