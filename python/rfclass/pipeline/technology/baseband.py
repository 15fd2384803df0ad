"""One signal, cut out of the band."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.fft

from ...arrays import Samples


@dataclass(frozen=True)
class Baseband:
    samples: Samples
    rate: float
    centre: float  # the frequency in the stream that is 0 Hz here

    @cached_property
    def spectrum(self) -> Samples:
        return scipy.fft.fft(
            self.samples, scipy.fft.next_fast_len(len(self.samples)), norm="forward"
        )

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
        lines = np.arange(kept) - kept // 2
        spectrum = np.zeros(count, np.complex64)
        spectrum[lines] = self.spectrum.take(middle + lines, mode="wrap")
        samples = scipy.fft.ifft(spectrum, norm="forward", overwrite_x=True)
        length = -(-len(self.samples) * count // size)
        return Baseband(samples[:length], count * step, self.centre + middle * step)
