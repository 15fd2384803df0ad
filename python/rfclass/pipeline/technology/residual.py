"""The air that is still unexplained: the spectrogram, less the floor and the claims."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...dsp.arrays import power_of
from ...snr import SNR_BANDWIDTH
from .baseband import Baseband
from .claims import Claim
from .floor import Floor
from .grid import ROW, Box, Grid
from .spectrogram import Spectrogram

BLIND_WEIGHT, NARROW_BINS = 0.5, 10
MIN_LINE_ROWS, LINE_RATIO = 16, 5.0
DEEPEST_FALL = 1e-3  # below it lies digital silence
LEAST_SNR = 1e-6
HARMLESS_SPUR = 0.1  # of the signal's power


@dataclass(frozen=True)
class Strength:
    power: float  # summed over bins
    level: float  # the mean excess
    snr_db: float


@dataclass(frozen=True)
class Residual:
    spectrogram: Spectrogram
    floor: Floor
    claims: list[Claim]

    @property
    def grid(self) -> Grid:
        return self.spectrogram.grid

    def within(self, box: Box) -> Box:
        """The part of the box that the spectrogram holds."""
        held = self.spectrogram
        start = min(max(box.start, held.start), held.stop - 2)
        return Box(start, min(box.stop, held.stop), *held.grid.clipped(box.low, box.high))

    def firm(self) -> "Residual":
        """Without the claims that may yet prove to be pieces of one transmission."""
        return Residual(self.spectrogram, self.floor, [each for each in self.claims if each.firm])

    def series(self, box: Box) -> Floats:
        """The mean excess of the box's band in each frame."""
        excess = self._excess(power_of(self.spectrogram.points(box)), box, 1)
        return excess @ np.full(box.bins, 1 / box.bins, np.float32)

    def levelled_series(self, box: Box) -> Floats:
        """The series as it would be had the receiver's gain not just fallen."""
        series, gains = self.series(box), self.floor.gains(box, 1)
        if gains is None:
            return series
        return (series + 1) / fall_of(gains) - 1

    def spectrum(self, box: Box) -> Floats:
        """The mean excess of each bin over the box's time."""
        excess = self._excess(self.spectrogram.rows(box), box, ROW)
        return np.full(len(excess), 1 / len(excess), np.float32) @ excess

    def strength(self, box: Box) -> Strength:
        rows = -(-box.stop // ROW) - box.start // ROW
        spectrum = self.spectrum(box) * (rows * ROW / box.frames)  # its end rows are partly empty
        noise, weight = self.floor.noise[box.low : box.high], self.floor.weight[box.low : box.high]
        power = max(float(np.maximum(spectrum / weight, -noise).sum()), 0.0)
        snr = power / float(noise.mean()) * self.grid.bin_hz / SNR_BANDWIDTH
        return Strength(power, float(spectrum.mean()), float(10 * np.log10(max(snr, LEAST_SNR))))

    def _excess(self, power: Floats, box: Box, step: int) -> Floats:
        excess = self.floor.excess(power, box, step)
        for lines, bins in self._claimed(box, step):
            excess[lines, bins] = 0
        return excess

    def blind(self, box: Box) -> np.ndarray:
        """The bins in which a spur or a narrow transmission hides all else."""
        blind = (self.floor.weight * self.floor.noise)[box.low : box.high] < BLIND_WEIGHT
        for _, bins in self._claimed(box, 1):
            if bins.stop - bins.start <= NARROW_BINS:
                blind[bins] = True
        return blind

    def line_in(self, box: Box) -> Claim | None:
        """A claim for a narrow signal that stays in the box, as no chirp does."""
        rows = np.sort(self.spectrogram.rows(box), axis=0)
        steady = rows[len(rows) // 3] * self.floor.weight[box.low : box.high]
        peak = int(np.argmax(steady))
        if len(rows) < MIN_LINE_ROWS or steady[peak] < LINE_RATIO * np.sort(steady)[-NARROW_BINS]:
            return None
        return Claim(box.start, box.stop, box.low + peak - 1, box.low + peak + 2, 0.0)

    def baseband(self, box: Box, power: float) -> Baseband:
        """The box's samples, without what else in it would disturb a signal of `power`."""
        points = self.spectrogram.points(box).copy()
        for frames, bins in self._claimed(box, 1, HARMLESS_SPUR * power):
            points[frames, bins] = 0
        noise = self.floor.noise[box.low : box.high]
        spurs = self.floor.level[box.low : box.high] - noise
        if spurs.sum() > HARMLESS_SPUR * power:
            at_dc = np.abs(np.arange(box.low, box.high) - self.grid.hop) <= 1
            points[:, at_dc] -= points[:, at_dc].mean(0)
            bearable = noise + power / box.bins
            points *= np.sqrt(bearable / (bearable + spurs * ~at_dc))
        return self.spectrogram.isolate(box, points).normalised()

    def _claimed(self, box: Box, step: int, least: float = -1) -> Iterator[tuple[slice, slice]]:
        """Where the claims lie in an array of the box that has `step` frames to a line."""
        for claim in self.claims:
            if claim.reaches(box) and claim.power > least:
                area = claim.guarded
                first = box.start // step
                yield (
                    slice(max(area.start // step - first, 0), -(-area.stop // step) - first),
                    slice(max(area.low - box.low, 0), area.high - box.low),
                )


def fall_of(gains: Floats) -> Floats:
    """The part of each gain that is a fall of the receiver's."""
    return np.where(gains < DEEPEST_FALL, np.float32(1), np.minimum(gains, 1))
