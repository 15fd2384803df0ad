"""Make the Burst of a track."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..dsp.baseband import Baseband
from .air import Air
from .burst import MARGIN_S, SKIRT, Box, Burst
from .track import Track

MOST_KEPT = 1 << 22  # samples of one burst
FILTER_REACH_S = 0.02


def burst_of(air: Air, track: Track, around: Sequence[Track] = ()) -> Burst:
    grid, box, end = air.grid, track.box(air.grid), air.samples.stop
    to_the_end = track.patch.stop >= air.spectrogram.stop and not (
        track.exact_stop or track.sighting
    )
    stop, nyquist = end if to_the_end else min(box.stop, end), grid.sample_rate / 2
    start = max(min(box.start, stop - 1 / grid.sample_rate), 0)
    return Burst(
        Box(start, stop, max(box.lower, -nyquist), min(box.upper, nyquist)),
        track.power,
        track.noise / grid.bin_hz,
        air.samples,
        track.ended,
        track.recognition,
        tuple(each.box(grid) for each in around if not each.cause),
        follows=bool(track.frame_before),
    )


class Keeper:
    """Isolates a long burst piece by piece, before the history lets go of its samples."""

    def __init__(self, burst: Burst) -> None:
        self._centre, self._width = burst.box.centre, burst.passband
        self._next = burst.box.start - MARGIN_S
        self._pieces: list[Baseband] = []

    def is_due(self, air: Baseband, history_s: float) -> bool:
        return self._next < air.stop - history_s

    def take(self, air: Baseband) -> None:
        self._add(air, air.stop - FILTER_REACH_S)

    def whole(self, burst: Burst) -> Burst:
        if not self._pieces:
            return burst
        self._add(burst.air, burst.box.stop + MARGIN_S)
        samples = np.concatenate([each.samples for each in self._pieces])
        return replace(burst, air=replace(self._pieces[0], samples=samples))

    def _add(self, air: Baseband, stop: float) -> None:
        if sum(len(each.samples) for each in self._pieces) < MOST_KEPT:
            piece = air.channel(self._centre, self._width, start=self._next, stop=stop, skirt=SKIRT)
            self._pieces.append(piece)
            self._next = piece.stop
