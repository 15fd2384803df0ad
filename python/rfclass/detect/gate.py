"""Whether a signal is on, frame by frame; lib/dsp/gate.cc."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..dsp.kernels import native
from .air import Air
from .band import Band, Neighbour


class Presence(NamedTuple):
    start: int
    excess: np.ndarray  # in each frame, over the noise
    on: np.ndarray
    firm: np.ndarray  # on, and too strong for a blip of interference
    hidden: np.ndarray  # by a stronger signal in its band


class Gate:
    """Compares a band with the floor, and with guard bands beside it, which splatter fills too."""

    def __init__(self, air: Air, band: Band, gain: float, spare: int = 0) -> None:
        """It listens to `spare` more bins on each side."""
        self._air, self.band, self.gain = air, band, gain
        self._kernel = native.Gate(air.planes, band, gain, spare)
        self.smoothing: int = self._kernel.smoothing

    def presence(self, start: int, stop: int, others: Sequence[Neighbour] = ()) -> Presence:
        """In those of the frames that are still held."""
        start, stop = self._air.spectrogram.held(start, stop)
        return Presence(*self._kernel.presence(self._air.planes, start, stop, others))
