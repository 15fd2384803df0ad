"""How far a signal reaches in frequency, and what its mean spectrum tells; lib/dsp/edges.cc."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..dsp.kernels import native
from .air import Air
from .grid import Patch


class Band(Protocol):
    low: int
    high: int
    spare: int  # bins on each side, into which a sweep may go on
    power: float  # the mean square of its samples
    noise: float  # in each bin
    level: float  # its mean density over the noise's
    densities: np.ndarray  # what each bin holds, from the one below `low`
    smooth: np.ndarray  # the same without narrow peaks, which on a skirt may be other signals
    carrier: float  # the share of the power that lies in its strongest line
    spill: float  # the power in the spare bins, over its own
    faded: float  # the share of its bins that an echo or a spur leaves too weak to count


class Neighbour(NamedTuple):
    """A signal that is known already. One that has not ended counts as going on."""

    patch: Patch
    power: float
    band: Band | None  # as it was last measured
    spurious: bool


def measure_band(air: Air, patch: Patch, on: np.ndarray | None, gain: float) -> Band:
    """Of a signal whose edges are the patch's, from those of its frames that are `on`."""
    return native.measure_band(air.planes, patch, on, gain)


def find_band(
    air: Air, patch: Patch, on: np.ndarray | None, gain: float, others: Sequence[Neighbour]
) -> Band | None:
    """Of the signal that is strongest in the patch, from those of its frames that are `on`."""
    return native.find_band(air.planes, patch, on, gain, others)
