"""Join stretches of carrier into bursts, and measure each burst's band and SNR."""

import math
from dataclasses import dataclass, field

import numpy as np

from ...arrays import Floats, Samples
from ...dsp.arrays import hann, padded, quantile
from ...dsp.fft import fft
from ...snr import SNR_BANDWIDTH
from .noise import BLOCK, FRAME

MAX_BURST_S = 20.0
MIN_CARRIER = 4 * BLOCK  # less is an impulse
MIN_PAUSE = 8 * BLOCK
FIRST_LOOK_S, MIN_FIRST_LOOK = 0.002, 2048  # this much carrier is enough for a first label

SEGMENT = 256  # samples in one spectrum
THINNING = 16  # after its first look, a burst is measured on one segment in this many
TAPER = hann(SEGMENT)
RISING = np.fft.fftshift(np.arange(SEGMENT))  # the bins, from the lowest frequency up
BAND_DEPTH = 0.05  # the band is where the spectrum is within 13 dB of its peak


@dataclass(frozen=True)
class Run:
    """Unbroken carrier. A long one comes in pieces, wherever the stream was cut."""

    start: int
    stop: int
    burst_start: int


@dataclass(frozen=True)
class Span:
    """Reported once when it has enough carrier for a first label, if ever, and once at its end."""

    start: int
    stop: int
    ended: bool
    lower_edge: float
    upper_edge: float
    snr_db: float
    known_at: int  # the position that settled this report


Mark = Run | Span


@dataclass
class _OpenSpan:
    start: int
    stop: int
    carrier: int = 0
    noise: float = 0.0
    energy: float = 0.0
    unmeasured: int = 0  # the first segment not yet in the spectrum
    spectrum: np.ndarray = field(default_factory=lambda: np.zeros(SEGMENT))


class SpanTracker:
    def __init__(self, sample_rate: float, max_pause_s: float) -> None:
        self._rate = sample_rate
        self._max_pause = max(round(max_pause_s * sample_rate), MIN_PAUSE)
        self._max_length = math.ceil(MAX_BURST_S * sample_rate / BLOCK) * BLOCK
        self._first_look = max(int(FIRST_LOOK_S * sample_rate) // BLOCK * BLOCK, MIN_FIRST_LOOK)
        self._open: _OpenSpan | None = None

    def follow(
        self, origin: int, samples: Samples, carrier: np.ndarray, powers: Floats, floors: Floats
    ) -> list[Mark]:
        """Take whole frames from `origin` on: a verdict and a power a block, a floor a frame."""
        marks: list[Mark] = []
        edges = np.flatnonzero(np.diff(padded(carrier, 1, 1))) * BLOCK + origin
        for start, stop in edges.reshape(-1, 2).tolist():
            while start < stop:
                marks += self._close_if_over(start)
                burst = self._open = self._open or _OpenSpan(start, start)
                end = min(stop, burst.start + self._max_length)
                if to_first_look := max(self._first_look - burst.carrier, 0):
                    end = min(end, start + to_first_look)
                burst.noise = burst.noise or float(floors[(start - origin) // FRAME])
                blocks = slice((start - origin) // BLOCK, (end - origin) // BLOCK)
                burst.energy += BLOCK * float(powers[blocks].sum(dtype=np.float64))
                self._add_spectra(burst, origin, samples, start, end)
                burst.carrier += end - start
                burst.stop = end
                marks.append(Run(start, end, burst.start))
                if end - start == to_first_look:
                    marks.append(self._report(burst, ended=False, known_at=end - 1))
                start = end
        return marks + self._close_if_over(origin + len(samples))

    def finish(self, position: int) -> list[Mark]:
        return self._close(position)

    def _close_if_over(self, position: int) -> list[Mark]:
        if burst := self._open:
            deadline = min(burst.stop + self._max_pause, burst.start + self._max_length - 1)
            if position > deadline:
                return self._close(deadline)
        return []

    def _close(self, known_at: int) -> list[Mark]:
        burst, self._open = self._open, None
        if burst is None or burst.carrier < MIN_CARRIER:
            return []
        return [self._report(burst, ended=True, known_at=known_at)]

    def _add_spectra(
        self, burst: _OpenSpan, origin: int, samples: Samples, start: int, stop: int
    ) -> None:
        step = 1 if burst.carrier < self._first_look else THINNING
        first = -(-max(start // SEGMENT, burst.unmeasured) // step) * step
        burst.unmeasured = -(-stop // SEGMENT)
        if first < burst.unmeasured:
            skipped = origin // SEGMENT
            rows = samples.reshape(-1, SEGMENT)[first - skipped : burst.unmeasured - skipped : step]
            burst.spectrum += step * np.square(np.abs(fft(rows * TAPER)), dtype=float).sum(0)

    def _report(self, burst: _OpenSpan, ended: bool, known_at: int) -> Span:
        spectrum, power = burst.spectrum[RISING], burst.energy / burst.carrier
        mean, top, noise = float(spectrum.sum()) / SEGMENT, float(spectrum.max()), burst.noise
        if not 0 < noise < power:  # no idle air yet: take the noise from beside the signal
            noise = power * float(quantile(spectrum, 0.25)) / max(mean, 1e-300)
        band = np.flatnonzero(spectrum >= min(3 * mean * noise / power + BAND_DEPTH * top, top))
        lower = max((int(band[0]) - 0.5) / SEGMENT - 0.5, -0.5) * self._rate
        upper = ((int(band[-1]) + 0.5) / SEGMENT - 0.5) * self._rate
        snr = max(power - noise, 1e-3 * power) / max(noise, 1e-10 * power)
        snr_db = 10 * math.log10(snr * self._rate / SNR_BANDWIDTH)
        return Span(burst.start, burst.stop, ended, lower, upper, snr_db, known_at)
