"""One signal, cut out of the band."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.fft

from ...arrays import Samples

GRANULE_S = 1.28e-3  # 80 chips at 62.5 kHz, and 64 bits at 50 kb/s


@dataclass(frozen=True)
class Baseband:
    samples: Samples
    rate: float
    centre: float  # the frequency in the stream that is 0 Hz here

    @cached_property
    def spectrum(self) -> Samples:
        """Where the rate allows, over a time that holds a quick FFT's worth of chips and bits."""
        granule, length = self.rate * GRANULE_S, len(self.samples)
        granule = round(granule) if abs(granule - round(granule)) < 1e-6 else 1
        size = granule * scipy.fft.next_fast_len(-(-length // granule))
        return scipy.fft.fft(self.samples, size, norm="forward")

    def quick_rate(self, least: float) -> float:
        """A rate from `least` up, at which a channel is quick to make."""
        step = self.rate / len(self.spectrum)
        return scipy.fft.next_fast_len(round(least / step) + 1) * step

    def head(self, seconds: float) -> "Baseband":
        return Baseband(self.samples[: round(seconds * self.rate)], self.rate, self.centre)

    def normalised(self) -> "Baseband":
        """With a mean amplitude of one, so that no later power of it leaves float32's range."""
        scale = np.abs(self.samples).mean() or np.float32(1)
        return Baseband(self.samples * (1 / scale), self.rate, self.centre)

    def channel(self, centre: float, width: float, rate: float) -> "Baseband":
        """Only `width` around `centre`, at very nearly `rate`. The result has the exact figures."""
        size = len(self.spectrum)
        step = self.rate / size
        middle, count = round((centre - self.centre) / step), max(1, round(rate / step))
        kept = min(count, size, max(1, round(width / step)))
        lines = np.roll(self.spectrum, kept // 2 - middle)
        spectrum = np.zeros(count, np.complex64)
        spectrum[: kept - kept // 2] = lines[kept // 2 : kept]
        spectrum[count - kept // 2 :] = lines[: kept // 2]
        samples = scipy.fft.ifft(spectrum, norm="forward", overwrite_x=True)
        length = -(-len(self.samples) * count // size)
        return Baseband(samples[:length], count * step, self.centre + middle * step)
