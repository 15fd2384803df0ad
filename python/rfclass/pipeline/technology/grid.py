"""The time-frequency grid, which is about the same in seconds and hertz at any sample rate."""

from dataclasses import dataclass

import scipy.fft

from ...errors import RfclassError

MIN_RATE, MAX_RATE = 125e3, 250e6
BIN_HZ = 125e3 / 32
CELL_BINS = 4
ROW = 8  # frames, 1 ms; a frame begins every 128 us
SLAB = 256  # frames, 33 ms: the stream is worked through one slab at a time
WARM_UP_FRAMES = 4 * SLAB  # heard before the floor is first estimated
HISTORY = 12 * SLAB
LOOKS_A_POINT = 0.48  # independent noise powers in one bin of one frame, as Hann windows overlap
HANN_BINS = 1.5  # a bin holds the noise of this many, and a band's bins add up to as much power


@dataclass(frozen=True)
class Box:
    """Frames `start` to `stop` of bins `low` to `high`."""

    start: int
    stop: int
    low: int
    high: int

    @property
    def frames(self) -> int:
        return self.stop - self.start

    @property
    def bins(self) -> int:
        return self.high - self.low


class Grid:
    def __init__(self, sample_rate: float) -> None:
        if not MIN_RATE <= sample_rate <= MAX_RATE:
            raise RfclassError(
                f"a technology model takes {MIN_RATE / 1e3:g} kS/s to {MAX_RATE / 1e6:g} MS/s, "
                f"not {sample_rate:.10g} S/s; check the rate, or record within that range"
            )
        self.sample_rate = sample_rate
        self.bins: int = CELL_BINS * scipy.fft.next_fast_len(
            round(sample_rate / BIN_HZ / CELL_BINS)
        )
        self.hop = self.bins // 2
        self.bin_hz = sample_rate / self.bins
        self.frame_rate = sample_rate / self.hop

    def frequency(self, bin_number: float) -> float:
        return (bin_number - self.bins / 2) * self.bin_hz

    def edges(self, box: Box) -> tuple[float, float]:
        return self.frequency(box.low - 0.5), self.frequency(box.high - 0.5)

    def bins_of(self, lower_edge: float, upper_edge: float) -> tuple[int, int]:
        low, high = (round(edge / self.bin_hz + self.hop) for edge in (lower_edge, upper_edge))
        return self.clipped(low, high + 1)

    def clipped(self, low: int, high: int) -> tuple[int, int]:
        return min(max(low, 0), self.bins - 1), max(min(high, self.bins), 1)

    def around(self, offset: float) -> float:
        """The size of an offset in Hz, the short way round: the band's two edges meet."""
        return abs((offset + self.sample_rate / 2) % self.sample_rate - self.sample_rate / 2)
