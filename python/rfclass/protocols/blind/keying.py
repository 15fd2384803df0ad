"""A signal as runs of two levels, and the symbol clock behind them."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Samples
from ...dsp.kernels import native

CLOCK_RUNS, LEAST_CLOCK_RUNS = 160, 6
CLOCK_TRIALS = np.geomspace(0.7, 1.35, 67, dtype=np.float32)  # symbols, against the shortest runs
LONGEST_SYMBOLS = 12  # a longer period says little of the clock
GLITCH = 0.3  # symbols
CLOCKED = 0.5  # the mean cosine of the periods' phases


@dataclass(frozen=True)
class Keying:
    low: float  # amplitudes, or radians a sample
    high: float
    separation: float  # their distance over the sum of their spreads: 1.32 for Gaussian noise
    smoothing: int  # samples
    starts_high: bool
    edges: np.ndarray  # in samples

    @classmethod
    def of_amplitude(cls, samples: Samples) -> "Keying":
        return cls(*native.keying(samples, 0))

    @classmethod
    def of_frequency(cls, samples: Samples, lag: int = 1) -> "Keying":
        """Noise that is still correlated after `lag` samples would draw the two tones together."""
        low, high, *rest = native.keying(samples, lag)
        return cls(low / lag, high / lag, *rest)

    @property
    def runs(self) -> np.ndarray:
        """The lengths of the whole runs, beginning with a high one."""
        edges = self.edges[int(self.starts_high) :]
        return edges[1:] - edges[:-1]


def symbol_length(runs: np.ndarray) -> tuple[float | None, bool]:
    """The shortest element of the keying, and whether all runs are multiples of it.

    A slicer lengthens one level at the cost of the other, so the clock is fitted to the periods.
    """
    runs = runs[:CLOCK_RUNS].astype(np.float32)
    if len(runs) < LEAST_CLOCK_RUNS:
        return None, False
    shorter, longer = sorted((_shortest(runs[::2]), _shortest(runs[1::2])))
    rough = (shorter + longer) / 2 if longer < 1.5 * shorter else shorter
    periods = runs[1:] + runs[:-1]
    periods = periods[periods < LONGEST_SYMBOLS * rough]
    if len(periods) < LEAST_CLOCK_RUNS - 1:
        return rough, False
    trials = rough * CLOCK_TRIALS
    fits = np.cos(np.float32(2 * np.pi) / trials[:, None] * periods).sum(1) / len(periods)
    best = np.argmax(fits - np.abs(CLOCK_TRIALS - 1))
    if fits[best] < CLOCKED:
        return rough, False
    symbols = np.rint(periods / trials[best])
    symbols[np.abs(periods / trials[best] - symbols) > 0.3] = 0
    return float(periods @ symbols / (symbols @ symbols or np.inf)) or rough, True


def without_glitches(runs: np.ndarray, symbol: float | None) -> np.ndarray:
    """A click of noise joins the runs on each side of it."""
    glitches = runs[1:-1] < GLITCH * (symbol or 0)
    if not glitches.any():
        return runs
    dropped = np.zeros(len(runs), bool)  # the edge that ends each run
    dropped[:-2] = glitches
    dropped[1:-1] ^= glitches
    return np.diff(runs.cumsum()[~dropped], prepend=0)


def _shortest(runs: np.ndarray) -> float:
    """The middle of the first cluster of lengths that is more than a few glitches."""
    runs = np.sort(runs)
    ends = runs.searchsorted(1.5 * runs, "right")
    sizes = ends - np.arange(len(runs))
    first = int(np.argmax(sizes >= 0.3 * sizes.max()))
    middle = runs[(first + ends[first] - 1) // 2]
    return float(runs[(first + runs.searchsorted(1.4 * middle, "right") - 1) // 2])
