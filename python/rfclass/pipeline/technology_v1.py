"""Run the technology models of release 0.2.0: a small network on the features of version 1.

Users' stored weights depend on every number here, so none of them may change.
"""

import math

import numpy as np
import numpy.typing as npt
from ducc0.fft import good_size
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Floats, Samples
from ..detect.burst import Burst
from ..dsp.arrays import hann, in_rows, kurtosis, moving_sum, padded, power_of
from ..dsp.baseband import Baseband
from ..dsp.fft import fast_size, fft, ifft, rfft
from ..errors import RfclassError
from ..models.card import UNKNOWN
from ..models.file import Model
from ..models.technology import probabilities
from ..protocols.blind.modulation import demodulated, head_of
from .judge import Verdict

STRUCTURES = (*(f"lora_sf{factor}" for factor in range(5, 13)), "ieee802154g", "sigfox")
BIN_HZ, SPARE_BINS = 125e3 / 32, 2
HEAD_S, HEAD_SAMPLES = 0.0655, 8192
ONSET_S, ONSET_LEVEL = 5e-4, 0.05
SIGFOX_HEAD_S, SIGFOX_WIDTH, SIGFOX_BAND, SIGFOX_RATE = 0.3, 200.0, 600.0, 1000.0
SUN_RATES, PREAMBLE_BITS = (50e3, 100e3, 150e3, 200e3), 14
SPECTRUM_BANDS = 12
RHYTHM_EDGES_HZ = 125.0 * 2 ** np.arange(11)
ENVELOPE_STEPS = np.array([0.1, 0.3, 0.7, 1.4, 2.5, 5])  # of the mean power


class Network:
    def __init__(self, model: Model) -> None:
        if model.card.settings["features"] != 1:
            raise RfclassError(f"{model.card.name} is of a later release; upgrade gr-rfclass")
        self._weights = model.weights
        self._labels = model.card.settings.get("network_labels", model.card.labels)
        self._known = np.array([label != UNKNOWN for label in self._labels])

    def judge(self, burst: Burst) -> Verdict:
        """The confidence is that of the best known label, even if the verdict is `unknown`."""
        chances = probabilities(self._weights, features_of(burst))
        best = int(np.argmax(chances * self._known))
        accepted = chances[best] >= chances[~self._known].sum()
        return Verdict(self._labels[best] if accepted else UNKNOWN, float(chances[best]))


def features_of(burst: Burst) -> Floats:
    label = burst.recognition.label if burst.recognition else None
    head, width = _head(burst, label)
    seconds = max(len(head.samples), 1) / head.rate
    samples = head.samples[:HEAD_SAMPLES]
    samples = padded(samples, 0, max(0, 4 * SPECTRUM_BANDS - len(samples)))
    samples = samples / (np.abs(samples.real).max() or np.float32(1))
    samples = samples / (np.sqrt(power_of(samples).mean()) or np.float32(1))
    power, steps = power_of(samples), samples[1:] * samples[:-1].conj()
    swings = (steps * np.exp(-1j * np.angle(steps.mean()))).imag
    envelope = np.bincount(ENVELOPE_STEPS.searchsorted(power), minlength=len(ENVELOPE_STEPS) + 1)
    parts: list[npt.ArrayLike] = [
        [label == each for each in STRUCTURES],
        [_preamble_fit(burst), np.log10(width / 1e4), np.log10(seconds / 1e-2)],
        [np.log(kurtosis(samples)), abs(steps.mean())],
        _outline(samples),
        _rhythms(power, head.rate),
        _rhythms(swings, head.rate),
        np.sqrt(envelope / len(power)),
    ]
    return np.hstack(parts).astype(np.float32)


def _head(burst: Burst, label: str | None) -> tuple[Baseband, float]:
    """The first stretch of the burst as that release cut it out, in whole bins, and its width."""
    box, start = burst.box, max(burst.box.start, burst.air.start)
    if label == "sigfox":
        stop = min(box.stop, start + SIGFOX_HEAD_S)
        channel = burst.air.channel(box.centre, SIGFOX_BAND, SIGFOX_RATE, start=start, stop=stop)
        return channel, SIGFOX_WIDTH
    start = start if label else _onset(burst, start)
    reach = 0.5 if label in STRUCTURES else 1e-3  # a channel's edges took every bin that they met
    low = math.ceil(box.lower / BIN_HZ - reach)
    bins = max(math.floor(box.upper / BIN_HZ + reach) + 1 - low, 1)
    width = box.width if label in STRUCTURES else bins * BIN_HZ
    return _cut(burst.air, low, bins, start, min(box.stop, start + HEAD_S)), width


def _onset(burst: Burst, start: float) -> float:
    """That release began a burst where it was within 13 dB of its level; today's may be earlier."""
    signal = head_of(burst).between(start, start + HEAD_S)
    length = max(round(ONSET_S * signal.rate), 1)
    if len(signal.samples) < length:
        return start
    power = moving_sum(power_of(signal.samples), length) / length
    noise = burst.noise * burst.passband
    first = np.argmax(power - noise > max(ONSET_LEVEL * (power.max() - noise), noise))
    return start + int(first + length) / signal.rate if first else start


def _cut(air: Baseband, low: int, bins: int, start: float, stop: float) -> Baseband:
    """These bins of a spectrogram with Hann windows, as a stream of samples again."""
    half, below = good_size((bins + 1) // 2 + SPARE_BINS, False), bins // 2
    centre, hop = (low + below) * BIN_HZ, 0.5 / BIN_HZ
    rate, width = 4 * half * BIN_HZ, (bins + 4) * BIN_HZ  # twice the final rate, to let in no alias
    wide = air.channel(centre, width, rate, start=start - hop, stop=stop + hop).samples
    frames = sliding_window_view(padded(wide, 0, max(6 * half - len(wide), 0)), 4 * half)
    spectra = fft(frames[:: 2 * half] * hann(4 * half))
    kept = np.zeros((len(spectra), 2 * half), np.complex64)
    places = np.arange(bins) - below
    kept[:, places] = spectra[:, places]
    pieces = ifft(kept)
    return Baseband((pieces[:-1, half:] + pieces[1:, :half]).ravel(), rate / 2)


def _preamble_fit(burst: Burst) -> float:
    """The share of the power that a 0101 preamble at a rate of 802.15.4g explains."""
    found = burst.recognition or demodulated(burst)
    rate = found.symbol_rate or 0
    if found.modulation != "fsk" or not any(math.isclose(rate, r, rel_tol=0.03) for r in SUN_RATES):
        return 0.0
    if not burst.recognition and (demodulated(burst).runs[2:PREAMBLE_BITS] * rate > 1.5).any():
        return 0.0
    return 0.97 * burst.power / (burst.power + 1.25 * burst.noise * burst.box.width)


def _outline(samples: Samples) -> np.ndarray:
    """The spectrum across the signal's own band."""
    spectrum = power_of(fft(in_rows(samples, SPECTRUM_BANDS))).mean(0)
    return np.sqrt(spectrum / (spectrum.sum() or 1))


def _rhythms(values: np.ndarray, rate: float) -> np.ndarray:
    """The amplitude of the changes in each octave of speed."""
    size = fast_size(len(values))
    spectrum = power_of(rfft(values - values.mean(), size)) / (size * len(values))
    octaves = RHYTHM_EDGES_HZ[1:].searchsorted(np.arange(len(spectrum)) * rate / size)
    return np.minimum(2 * np.sqrt(np.bincount(octaves, spectrum, len(RHYTHM_EDGES_HZ))), 3)
