"""The plain reference for lib/dsp/gate.cc."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from gnuradio.rfclass.detect.air import Air
from gnuradio.rfclass.detect.band import Neighbour
from gnuradio.rfclass.detect.grid import BLOCK, Patch, looks_in
from gnuradio.rfclass.dsp.arrays import gamma_quantile, local_mean

from support.plain_band import SPUR_DOUBT, Band

DEPTH = 0.05  # of its level, down to which it counts as on
FIRM_DEPTH = 0.14
SIGMAS, GUARD_SIGMAS = 4.6, 2.0
LEAST_EXCESS = 0.2
WIDE_SHARE = 0.5  # of the band; a wider signal raises the measured gain
MOST_LEVEL = 1e14
MOST_SLOPE = 10.0  # of a skirt, from one guard band to the other; more is a neighbour in one
HIDING, HEADROOM = 2.0, 1.4  # a neighbour's power in the band, over the signal's and its own


@dataclass(frozen=True, slots=True)
class Presence:
    start: int
    excess: np.ndarray  # in each frame, over the noise
    on: np.ndarray
    firm: np.ndarray  # on, and too strong for a blip of interference
    hidden: np.ndarray | None  # by a stronger signal in its band


class Gate:
    """Compares a band with the floor, and with guard bands beside it, which splatter fills too."""

    def __init__(self, air: Air, band: Band, gain: float) -> None:
        self._air, self.band, self.gain = air, band, gain
        bins, level = band.high - band.low, band.level
        self.smoothing = 1
        while self._noise_peak(SIGMAS, bins) - 1 > level / 2 and self.smoothing < BLOCK:
            self.smoothing *= 2
        self._threshold = max(self._noise_peak(SIGMAS, bins), 1 + LEAST_EXCESS)
        gap, width = bins // 4 + 1, max(bins // 4, 3)
        self._guard_peak = self._noise_peak(GUARD_SIGMAS, width)
        self._low, self._high = air.grid.clipped(band.low - gap - width, band.high + gap + width)
        self._guards = (self._low, band.low - gap), (band.high + gap, self._high)
        self._wide = bins > WIDE_SHARE * air.grid.bins
        noise = np.maximum(air.floor.noise[self._low : self._high] * gain, 1e-3 * band.noise)
        self._spurs = (air.floor.spurs[self._low : self._high] / noise).astype(np.float32)
        trust = 1 / (1 + SPUR_DOUBT * self._spurs / (level * bins))
        self._shares = np.zeros((3, len(noise)), np.float32)
        for row, (low, high) in enumerate([(band.low, band.high), *self._guards]):
            if low < high:
                part = slice(low - self._low, high - self._low)
                self._shares[row, part] = trust[part] / trust[part].sum()
        self._scale = (1 / noise).astype(np.float32)

    def _noise_peak(self, sigmas: float, bins: int) -> float:
        return gamma_quantile(sigmas, looks_in(self.smoothing, bins))

    def presence(self, start: int, stop: int, others: Sequence[Neighbour] = ()) -> Presence:
        air, band = self._air, self.band
        patch = air.held(Patch(start, stop, self._low, self._high))
        others = [
            each
            for each in others
            if each.patch.shared_bins(patch) > 0 and each.patch.shared_frames(patch) > 0
        ]
        gains = air.floor.gains(patch.start, patch.stop)
        power, spur_gains = air.spectrogram.power(patch), air.floor.spur_gains(gains)
        levels = self._levels(self._shares, power, spur_gains)
        if narrow := [each for each in others if self._keeps_it_alive(each)]:
            self._leave_out(narrow, patch.start, levels[0], power, spur_gains)
        gains = gains / np.float32(self.gain)
        for row, (low, high) in enumerate(self._guards, 1):
            if low >= high:
                levels[row] = np.minimum(gains, 1) if self._wide else gains
        hidden = self._allow_for(others, patch, levels, gains) if others else None
        raw = levels[0]
        if self.smoothing > 1:
            levels, gains = local_mean(levels, self.smoothing), local_mean(gains, self.smoothing)
        lesser = np.maximum(np.minimum(levels[1], levels[2]), 0)
        guard = np.sqrt(
            lesser * np.minimum(lesser + np.abs(levels[1] - levels[2]), MOST_SLOPE * lesser)
        )
        fall = np.minimum(gains, 1)
        floor = np.minimum(gains, np.maximum(self._guard_peak * guard, 1))
        floor = fall if self._wide else np.maximum(floor, guard / self._guard_peak)
        least = np.maximum(floor * self._threshold, floor + DEPTH * band.level * fall)
        on = levels[0] > least if hidden is None else (levels[0] > least) & ~hidden
        firm = on & (levels[0] > floor + FIRM_DEPTH * band.level * fall)
        return Presence(patch.start, raw - floor, on, firm, hidden)

    def _is_narrow(self, other: Neighbour) -> bool:
        band = self.band
        shared = min(other.patch.high, band.high) - max(other.patch.low, band.low)
        return 2 * shared < band.high - band.low

    def _levels(self, shares: np.ndarray, power: np.ndarray, spur_gains: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):  # where there is no noise at all
            levels = np.minimum((shares * self._scale) @ power.T, MOST_LEVEL)
        return levels - (shares @ self._spurs)[..., None] * spur_gains

    def _keeps_it_alive(self, other: Neighbour) -> bool:
        band, where = self.band, other.patch
        touches = where.low <= band.high and band.low <= where.high
        return (
            touches
            and not other.spurious
            and self._is_narrow(other)
            and other.power > DEPTH / 2 * band.power
        )

    def _leave_out(
        self,
        others: Sequence[Neighbour],
        start: int,
        levels: np.ndarray,
        power: np.ndarray,
        spur_gains: np.ndarray,
    ) -> None:
        """Take the level from the other bins while signals are on in small parts of the band."""
        spans = [(each.patch.start - 1 - start, each.patch.stop + 1 - start) for each in others]
        changes = sorted({min(max(edge, 0), len(levels)) for span in spans for edge in span})
        for first, stop in pairwise(changes):
            shares = self._shares[0].copy()
            for (begin, end), (where, *_) in zip(spans, others, strict=True):
                if begin <= first < end:
                    shares[max(where.low - 1 - self._low, 0) : where.high + 1 - self._low] = 0
            if (left := float(shares.sum())) > 0.3:
                time = slice(first, stop)
                levels[time] = self._levels(shares / left, power[time], spur_gains[time])

    def _allow_for(
        self, others: Sequence[Neighbour], patch: Patch, levels: np.ndarray, gains: np.ndarray
    ) -> np.ndarray | None:
        band, hidden = self.band, None
        for other in others:
            where = other.patch
            time = slice(max(where.start - 1 - patch.start, 0), where.stop + 1 - patch.start)
            if self._is_narrow(other):
                for row, (low, high) in enumerate(self._guards, 1):
                    if where.low < high and low < where.high:
                        levels[row, time] = gains[time]
                continue
            shared = min(where.high, band.high) - max(where.low, band.low)
            ratio = other.power * shared / where.bins / band.power
            if ratio > HIDING:
                hidden = np.zeros(patch.frames, bool) if hidden is None else hidden
                hidden[time] = True
            elif not other.spurious:
                levels[0, time] -= HEADROOM * ratio * band.level
                if ratio > 1 / HIDING:  # what is left may be too little, though this one is on
                    hidden = np.zeros(patch.frames, bool) if hidden is None else hidden
                    hidden[time] |= levels[0, time] < 1 + FIRM_DEPTH * band.level
                levels[1:, time] = gains[time]
        return hidden
