"""Samples in, transmissions out: each with its box and its features, but as yet no label."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...arrays import Floats, Samples
from ...dsp.arrays import clipped_share
from ...dsp.threads import ThreadPool, one_blas_thread
from .fine_spectrum import FineSpectrum
from .grid import HANN_BINS, SLAB, WARM_UP_FRAMES, Grid
from .spectrogram import Spectrogram
from .track import Track
from .tracker import Report, Tracker

CLIPPED_SHARE = 0.05
THREADED_RATE = 4e6  # a slower stream's slab is transformed before a second thread has woken


@dataclass(frozen=True, eq=False)
class Detection:
    """Given once as soon as the features are known, and again, `final`, at the end."""

    track: Track
    final: bool
    start: int
    stop: int
    decided_at: int
    edges: tuple[float, float]

    @property
    def features(self) -> Floats:
        return self.track.features

    @property
    def snr_db(self) -> float:
        return self.track.snr_db

    @property
    def power(self) -> float:
        """The mean square of its samples."""
        return self.track.claim.power / HANN_BINS


class Detector:
    """Works on whole slabs only, so how the stream is cut makes no difference."""

    def __init__(self, sample_rate: float, threads: int = 1) -> None:
        self._grid = Grid(sample_rate)
        self._pool = ThreadPool(threads if sample_rate >= THREADED_RATE else 1)
        self._slab = np.empty((SLAB + 1) * self._grid.hop, np.complex64)
        self._restart()

    def _restart(self) -> None:
        self._filled = self._received = 0
        self._silence = 0  # samples of digital silence that the stream began with
        self._spectrogram, self._fine = Spectrogram(self._grid), FineSpectrum(self._grid)
        self._tracker: Tracker | None = None

    def push(self, samples: Samples) -> list[Detection]:
        found = []
        while len(samples) >= (room := len(self._slab) - self._filled):
            self._slab[self._filled :] = samples[:room]
            self._received += room
            found += self._work_through(self._slab, final=False)
            self._filled = self._grid.hop  # the next slab's first frame overlaps this one's last
            self._slab[: self._filled] = self._slab[-self._filled :]
            samples = samples[room:]
        self._slab[self._filled : self._filled + len(samples)] = samples
        self._filled += len(samples)
        self._received += len(samples)
        return found

    def finish(self) -> list[Detection]:
        found = self._work_through(self._slab[: self._filled], final=True)
        self._restart()
        return found

    @one_blas_thread()
    def _work_through(self, samples: Samples, final: bool) -> list[Detection]:
        if not self._spectrogram.stop and not samples.any():
            self._silence += SLAB * self._grid.hop
            return []
        if len(samples) >= self._grid.bins:
            self._pool.run([partial(self._fine.take, samples), *self._spectrogram.extend(samples)])
        if self._spectrogram.stop < (1 if final else WARM_UP_FRAMES):
            return []
        self._tracker = self._tracker or Tracker(self._spectrogram, self._fine)
        reports = self._tracker.advance(final, clipped_share(samples) > CLIPPED_SHARE)
        return [self._detection(report) for report in reports]

    def _detection(self, report: Report) -> Detection:
        start = self._sample(report.start) if report.start else self._silence
        stop = self._sample(report.stop) if report.stop < self._spectrogram.stop else self._received
        stop, nyquist = min(stop, self._received), self._grid.sample_rate / 2
        edges = max(report.track.edges[0], -nyquist), min(report.track.edges[1], nyquist)
        return Detection(
            report.track, report.final, min(start, stop - 1), stop, self._received - 1, edges
        )

    def _sample(self, frame: int) -> int:
        """Where the frames before `frame` give way to those from it on."""
        return self._silence + frame * self._grid.hop + self._grid.hop // 2
