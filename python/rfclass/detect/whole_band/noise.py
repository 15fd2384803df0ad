"""Follow the receiver's DC offset and noise floor, frame by frame: lib/dsp/whole_band.cc."""

import math

import numpy as np

from ...arrays import Samples
from ...dsp.kernels import native

BLOCK: int = native.whole_band.BLOCK  # samples that share one power, one gain and one verdict
FRAME: int = native.whole_band.FRAME  # samples that share one DC offset and one noise floor
BLOCKS_A_FRAME = FRAME // BLOCK
FLOOR_MEMORY_S = 2.0  # and so the longest noise-like burst

FRAME_STATE = np.dtype(
    [("power", "f4", BLOCKS_A_FRAME), ("noise", "f4"), ("floor", "f4"), ("signal", "?")], align=True
)


class Conditioner:
    def __init__(self, sample_rate: float, remove_dc: bool) -> None:
        memory = math.ceil(FLOOR_MEMORY_S * sample_rate / FRAME)
        self._kernel = native.whole_band.Conditioner(remove_dc, memory)

    def run(self, frames: Samples, out: Samples) -> np.ndarray:
        """Fills `out` with the frames less their DC, and returns a FRAME_STATE for each."""
        return self._kernel.run(frames, out).view(FRAME_STATE)
