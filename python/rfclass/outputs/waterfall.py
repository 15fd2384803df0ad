"""The last few seconds of a stream's spectrum, in rows addressed by sample number."""

import numpy as np

from ..arrays import Floats, Samples
from ..dsp.arrays import hann, power_of
from ..dsp.fifo import Fifo

ROWS, BINS = 400, 512
MOST_SPECTRA_A_ROW = 24
TAPER = hann(BINS)


class Waterfall:
    def __init__(self, sample_rate: float, seconds: float) -> None:
        self.samples_a_row = max(round(sample_rate * seconds / ROWS / BINS), 1) * BINS
        self._powers = np.zeros((ROWS, BINS), np.float32)  # a ring
        self._pending = Fifo()
        self._rows = 0

    @property
    def span(self) -> tuple[int, int]:
        """The sample numbers that the picture covers."""
        return (self._rows - ROWS) * self.samples_a_row, self._rows * self.samples_a_row

    def push(self, samples: Samples) -> None:
        pending = self._pending
        pending.append(samples)
        while len(pending) >= self.samples_a_row:
            segments = pending.view(pending.start, pending.start + self.samples_a_row)
            segments = segments.reshape(-1, BINS)
            spectra = np.fft.fft(segments[:: -(-len(segments) // MOST_SPECTRA_A_ROW)] * TAPER)
            self._add_row(np.fft.fftshift(np.mean(power_of(spectra), axis=0)))
            pending.drop_before(pending.start + self.samples_a_row)

    def skip(self, count: int) -> None:
        """Missing samples stay dark."""
        rows, rest = divmod(count, self.samples_a_row)
        self._rows += max(rows - ROWS, 0)
        for _ in range(min(rows, ROWS)):
            self._add_row(np.zeros(BINS))
        self.push(np.zeros(rest, np.complex64))

    def decibels(self) -> Floats:
        """[row, bin], oldest first, over the typical level."""
        powers = np.nan_to_num(np.roll(self._powers, -self._rows, axis=0), posinf=0)
        heard = powers[::4, ::4][powers[::4, ::4] > 0]
        typical = np.median(heard) if len(heard) else 1.0
        return 10 * np.log10(np.maximum(powers / typical, 1e-3), dtype=np.float32)

    def _add_row(self, powers: np.ndarray) -> None:
        self._powers[self._rows % ROWS] = powers
        self._rows += 1
