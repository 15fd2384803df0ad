"""All that the detector holds of the recent stream."""

from dataclasses import dataclass

import numpy as np

from ..dsp.baseband import Baseband
from .floor import Floor
from .grid import Grid, Patch
from .spectrogram import Spectrogram

AROUND_FRAMES = 16


@dataclass
class Air:
    grid: Grid
    spectrogram: Spectrogram
    floor: Floor
    samples: Baseband
    horizon: int = 0  # no new track begins before this frame, as what lay there is forgotten

    @property
    def planes(self) -> tuple[np.ndarray | float, ...]:
        """As the kernels take it."""
        floor = self.floor
        return self.spectrogram.ring, floor.gain_ring, floor.noise, floor.spurs, floor.gain

    def held(self, patch: Patch) -> Patch:
        """The part of the patch that the spectrogram still holds; at least one frame."""
        return patch.during(*self.spectrogram.held(patch.start, patch.stop))

    def gain_at(self, patch: Patch) -> float:
        """The gain during the patch, but for a rise that begins and ends with it."""
        if patch.start - AROUND_FRAMES >= self.floor.steady_since:
            return float(np.float32(self.floor.gain))
        around = self.held(patch.during(patch.start - AROUND_FRAMES, patch.stop + AROUND_FRAMES))
        gains, usual = self.floor.gains(around.start, around.stop), self.floor.gain
        if gains.max() == gains.min() <= np.float32(usual):
            return float(gains[0])
        first = max(patch.start - around.start, 0)
        inside = float(gains[first : max(patch.stop - around.start, first + 1)].mean())
        if patch.bins > self.grid.bins // 2:
            return min(inside, usual)
        return min(
            inside, max(usual, float(gains[0]), float(gains[-1]) * (around.stop > patch.stop))
        )

    def isolated(self, patch: Patch) -> Baseband:
        box = self.grid.box(patch)
        return self.samples.channel(box.centre, box.width, start=box.start, stop=box.stop)
