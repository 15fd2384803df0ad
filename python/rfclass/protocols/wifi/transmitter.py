"""An 802.11a/g transmitter's flaws, measured against the symbols that it meant to send."""

import numpy as np

from ...arrays import Samples
from ...detect.burst import Burst
from ...dsp.arrays import power_of
from ...dsp.fft import fft, ifft
from ...models.fingerprint import CARRIER, Measurement
from ...signals.ofdm import LONG_TRAINING, WIFI_CARRIERS, WIFI_PILOTS, signs
from ...signals.waveform import phasor

WIDTH = 0.85  # of its rate
SIZE, PREFIX = 64, 16
EARLY = 4  # samples by which each FFT starts inside the prefix
MIN_SYMBOLS, MAX_SYMBOLS = 3, 64
QAM_SIDES = (2, 4, 8)
DC = len(WIFI_CARRIERS) // 2
PILOTS = np.isin(WIFI_CARRIERS, list(WIFI_PILOTS))
LONG = signs(LONG_TRAINING)


def measure(burst: Burst) -> Measurement | None:
    assert burst.recognition
    sync, air = burst.recognition.sync, burst.air
    rate = sync.rate
    starts = np.append(0, SIZE + (SIZE + PREFIX) * np.arange(MAX_SYMBOLS))
    start = sync.long_start - EARLY / rate
    stop = min(start + (starts[-1] + SIZE + 1) / rate, burst.box.stop + PREFIX / rate)
    width = rate if air.rate == rate else WIDTH * rate
    samples = air.channel(sync.carrier, width, rate, start=start, stop=stop, skirt=0.15).samples
    starts = starts[starts + SIZE <= len(samples)]
    if len(starts) < 2 + MIN_SYMBOLS:
        return None
    samples = samples / (np.abs(samples).max() + np.float32(1e-30))
    energies = power_of(samples[starts[:, None] + np.arange(SIZE)]).sum(axis=1)
    starts = starts[: np.argmin(np.append(energies > 0.5 * energies[0], False))]
    if len(starts) < 2 + MIN_SYMBOLS:
        return None
    spectra = _spectra(samples, starts, 0.0)
    channel = spectra[:2].mean(axis=0) * LONG
    offset = np.polyfit(starts, _common_turns(spectra, channel), 1)[0]
    image, leak, cubic, noise = _flaws(*_decided(_spectra(samples, starts, offset), channel))
    values = {
        CARRIER: sync.carrier + offset * rate,
        "compression": -cubic.real,
        "am_to_pm": cubic.imag,
    }
    for name, flaw in (("image", image), ("leak", leak)):
        values |= {name: abs(flaw), f"{name}_i": flaw.real, f"{name}_q": flaw.imag}
    return Measurement(values, noise)


def _in_time(points: np.ndarray, size: int) -> np.ndarray:
    spectra = np.zeros((*points.shape[:-1], size), complex)
    spectra[..., WIFI_CARRIERS] = points
    return ifft(spectra) * size / np.sqrt(len(WIFI_CARRIERS) - 1)


def _spectra(samples: Samples, starts: np.ndarray, offset: float) -> np.ndarray:
    times = starts[:, None] + np.arange(SIZE)
    return fft(samples[times] * phasor(-offset * times))[:, WIFI_CARRIERS]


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
    cubed = fft(waveform * power_of(waveform))[:, WIFI_CARRIERS] / (2 * SIZE)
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
