"""LoRa's modes, and the dechirper, which turns each chirp of one slope into a tone."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...arrays import Samples
from ...dsp.fft import fft
from ...dsp.kernels import native

FACTORS = range(5, 13)
BANDWIDTHS = (31.25e3, 62.5e3, 125e3, 250e3, 500e3)


@dataclass(frozen=True)
class Mode:
    factor: int
    bandwidth: float
    inverted: bool = False  # its preamble sweeps down, as a downlink's does

    @property
    def chips(self) -> int:
        return 1 << self.factor

    @property
    def period(self) -> float:
        return self.chips / self.bandwidth

    @property
    def slope(self) -> float:
        """In hertz a second."""
        return (-1 if self.inverted else 1) * self.bandwidth / self.period

    @property
    def label(self) -> str:
        return f"lora_sf{self.factor}"

    @property
    def known(self) -> bool:
        return self.factor in FACTORS and self.bandwidth in BANDWIDTHS

    @property
    def opposite(self) -> "Mode":
        return Mode(self.factor, self.bandwidth, not self.inverted)

    def widened(self, octaves: int) -> "Mode":
        """The mode of the same slope that is this much wider."""
        return Mode(self.factor + 2 * octaves, self.bandwidth * 2**octaves, self.inverted)


@dataclass(frozen=True, eq=False)
class Sync:
    """What `Recognition.sync` holds for a LoRa packet. Each packet has its own."""

    mode: Mode
    centre: float  # in hertz from the stream's centre, good to a few per cent of the bandwidth


@lru_cache(maxsize=128)
def references(slopes: tuple[float, ...], length: int) -> Samples:
    """What undoes each slope, given in cycles a sample squared. They pass 0 Hz at their middle."""
    time = np.arange(length) - length / 2
    return np.exp(-1j * np.pi * np.outer(slopes, time**2)).astype(np.complex64)


def dechirp(
    samples: Samples,
    undoing: Samples,
    first: float = 0,
    step: float | None = None,
    count: int | None = None,
    size: int | None = None,
) -> Samples:
    """Spectra [window, reference, bin]. A chirp's bin is its frequency at the window's middle.

    The windows begin at sample `first` and lie `step` apart: by default end to end, and as many
    as fit. `size` pads them with zeros.
    """
    length = undoing.shape[1]
    step = step or length
    if count is None:
        count = max(int((len(samples) - length - first) // step) + 1, 0)
    products = native.windows(samples, first, step, count, undoing, size or length)
    return fft(products, out=products) if count else products
