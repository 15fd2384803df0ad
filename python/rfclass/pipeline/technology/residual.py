"""The air that is still unexplained: the spectrogram, less the floor and the claims."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from .baseband import Baseband
from .claims import Claim
from .dsp import power_of
from .floor import Floor
from .grid import ROW, Box
from .spectrogram import Spectrogram

BLIND_WEIGHT, NARROW_BINS = 0.5, 10
HARMLESS_SPUR = 0.1  # of the signal's power


@dataclass(frozen=True)
class Residual:
    spectrogram: Spectrogram
    floor: Floor
    claims: list[Claim]

    def within(self, box: Box) -> Box:
        """The part of the box that the spectrogram holds."""
        held = self.spectrogram
        start = min(max(box.start, held.start), held.stop - 2)
        return Box(start, min(box.stop, held.stop), *held.grid.clipped(box.low, box.high))

    def series(self, box: Box) -> Floats:
        """The mean excess of the box's band in each frame."""
        power = power_of(self.spectrogram.points(box))
        level, weight = (part[box.low : box.high] for part in (self.floor.level, self.floor.weight))
        for frames, bins in self._claimed(box, 1):
            power[frames, bins] = level[bins]
        return (power @ weight - level @ weight) / np.float32(box.bins)

    def spectrum(self, box: Box) -> Floats:
        """The mean excess of each bin over the box's time."""
        excess = self.spectrogram.rows(box) - self.floor.level[box.low : box.high]
        for rows, bins in self._claimed(box, ROW):
            excess[rows, bins] = 0
        return excess.mean(0) * self.floor.weight[box.low : box.high]

    def blind(self, box: Box) -> np.ndarray:
        """The bins in which a spur or a narrow transmission hides all else."""
        blind = (self.floor.weight * self.floor.noise)[box.low : box.high] < BLIND_WEIGHT
        for _, bins in self._claimed(box, 1):
            if bins.stop - bins.start <= NARROW_BINS:
                blind[bins] = True
        return blind

    def baseband(self, box: Box, power: float) -> Baseband:
        """The box's samples, without what else in it would disturb a signal of `power`."""
        points = self.spectrogram.points(box).copy()
        for frames, bins in self._claimed(box, 1, HARMLESS_SPUR * power):
            points[frames, bins] = 0
        noise = self.floor.noise[box.low : box.high]
        spurs = self.floor.level[box.low : box.high] - noise
        if spurs.sum() > HARMLESS_SPUR * power:
            at_dc = np.abs(np.arange(box.low, box.high) - self.spectrogram.grid.hop) <= 1
            points[:, at_dc] -= points[:, at_dc].mean(0)
            bearable = noise + power / box.bins
            points *= np.sqrt(bearable / (bearable + spurs * ~at_dc))
        return self.spectrogram.isolate(box, points).normalised()

    def _claimed(self, box: Box, step: int, least: float = -1) -> Iterator[tuple[slice, slice]]:
        """Where the claims lie in an array of the box that has `step` frames to a line."""
        for claim in self.claims:
            if claim.power > least and box.overlaps(area := claim.guarded):
                first = box.start // step
                yield (
                    slice(max(area.start // step - first, 0), -(-area.stop // step) - first),
                    slice(max(area.low - box.low, 0), area.high - box.low),
                )
