"""Samples in, bursts out."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from ..arrays import Samples
from ..dsp.baseband import Baseband
from ..dsp.fifo import Fifo
from ..dsp.threads import ThreadPool, one_blas_thread
from .air import Air
from .burst import Burst, Recognition
from .first_floor import first_floor
from .floor import Floor
from .grid import BLOCK, HISTORY, ROW, Grid
from .recogniser import Recogniser
from .reporter import Reporter
from .spectrogram import Spectrogram

WARM_UP_FRAMES = 4 * BLOCK  # heard before the floor is first estimated
HISTORY_S, HISTORY_SAMPLES = 3.0, 7_500_000  # whichever is less, but never below the spectrogram's
DC_BLOCKS, MOST_FLOORS = 15, 1024
THREADED_RATE = 2e6  # a slower stream's block is done before a second thread has woken


@dataclass(frozen=True)
class Report:
    """Each transmission is reported as soon as it is known what it is, and again at its end."""

    burst: Burst
    final: bool
    decided_at: int  # the last sample that the report needed, however the stream was cut


class Detector:
    """Works on whole blocks only, so how the stream is cut makes no difference."""

    def __init__(
        self,
        sample_rate: float,
        protocols: Sequence[Recogniser] = (),
        threads: int = 1,
        deep: bool | None = None,
        whole_bursts: bool = True,
        patience: Callable[[Burst], float] = lambda burst: 0.0,
    ) -> None:
        """Without `whole_bursts`, a burst that outlasts the history has only its last samples."""
        self._grid = grid = Grid(sample_rate)
        self._protocols, self._deep, self._whole_bursts = protocols, deep, whole_bursts
        self.pool = ThreadPool(threads if sample_rate >= THREADED_RATE else 1)
        self._history = max(int(min(HISTORY_S * sample_rate, HISTORY_SAMPLES)), HISTORY * grid.hop)
        self._samples = Fifo(room=int(1.5 * self._history) + 2 * BLOCK * grid.hop)
        self.hurried = False  # while set, new bursts are counted as dropped
        self.tuning: float | None = (
            None  # a stream on a tuning that was heard before keeps its floor
        )
        self._floors: dict[float | None, Floor] = {}
        self._patience = patience
        self._dropped = 0
        self._restart()

    def _restart(self) -> None:
        self._samples.clear()
        self._means: deque[complex] = deque(maxlen=DC_BLOCKS)
        self._spectrogram = Spectrogram(self._grid)
        self._reporter: Reporter | None = None

    @property
    def dropped(self) -> int:
        return self._dropped + (self._reporter.tracker.dropped if self._reporter else 0)

    @property
    def on_air(self) -> bool:
        tracks = self._reporter.tracker.tracks if self._reporter else []
        return any(not (each.ended or each.done) for each in tracks)

    def push(self, samples: Samples) -> Iterator[list[Report]]:
        """The reports of each block. Their bursts hold views of the stream, until the next."""
        held, hop = self._samples, self._grid.hop
        while len(samples) >= (room := (self._spectrogram.stop + BLOCK + 1) * hop - held.stop):
            held.append(samples[:room])
            samples = samples[room:]
            if reports := self._work(held.view(self._spectrogram.stop * hop, held.stop), False):
                yield reports
            held.drop_before(held.stop - self._history)
        held.append(samples)

    def finish(self) -> Iterator[list[Report]]:
        held, hop = self._samples, self._grid.hop
        rest = held.view(self._spectrogram.stop * hop, held.stop)
        frames = max(len(rest) // hop - 1, 0) // ROW * ROW
        if not self._spectrogram.stop and not frames and len(rest) >= hop:
            frames, rest = ROW, np.resize(rest[: len(rest) // hop * hop], (ROW + 1) * hop)
        reports = self._work(rest[: (frames + 1) * hop], True)
        self._dropped = self.dropped
        self._restart()
        yield reports

    @one_blas_thread()
    def _work(self, block: Samples, final: bool) -> list[Report]:
        grid, spectrogram, held = self._grid, self._spectrogram, self._samples
        if len(block) > grid.hop:
            spectrogram.extend(block, self.pool.run)
            self._means.append(complex(block.mean()))
        rate, means = grid.sample_rate, self._means or [0j]
        dc = complex(median(each.real for each in means), median(each.imag for each in means))
        samples = Baseband(held.view(held.start, held.stop), rate, 0.0, held.start / rate, dc)
        if not self._reporter and not self._begin(samples, block, final):
            return []
        assert self._reporter
        self._air.samples, self._reporter.hurried = samples, self.hurried
        return [Report(*each, held.stop - 1) for each in self._reporter.advance(final)]

    def _begin(self, samples: Baseband, block: Samples, final: bool) -> bool:
        spectrogram = self._spectrogram
        if spectrogram.stop - spectrogram.first <= BLOCK and not block.any() and not final:
            spectrogram.first = spectrogram.stop  # digital silence tells nothing of the floor
        known = self._floors.get(self.tuning) if len(self._floors) > 1 else None
        heard = spectrogram.stop - spectrogram.first
        if heard < (1 if final or known else WARM_UP_FRAMES):
            return False
        hop = self._grid.hop
        in_frames = samples.between(0, self._samples.stop // hop * hop / samples.rate)
        floor = known or first_floor(spectrogram, in_frames, self._recognise)
        self._air = Air(self._grid, spectrogram, floor, samples)
        block_s = BLOCK / self._grid.frame_rate
        keep_s = self._history / samples.rate - 2 * block_s if self._whole_bursts else None
        self._reporter = Reporter(
            self._air, self._protocols, self._deep, self.pool.run, keep_s, self._patience
        )
        if len(self._floors) < MOST_FLOORS:
            self._floors[self.tuning] = floor
        return True

    def _recognise(self, burst: Burst) -> Recognition | None:
        return next(filter(None, (each.recognise(burst) for each in self._protocols)), None)
