"""Samples in, bursts out."""

from collections import deque
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from ..arrays import Samples
from ..dsp.baseband import Baseband
from ..dsp.fifo import Fifo
from ..dsp.threads import ThreadPool
from .air import Air
from .examiner import Examiner
from .first_floor import first_floor
from .floor import Floor
from .grid import BLOCK, HISTORY, ROW, Grid
from .recogniser import Recogniser
from .reporter import Patience, Report, Reporter
from .spectrogram import Spectrogram
from .tracker import Tracker

WARM_UP_FRAMES = 4 * BLOCK  # heard before the floor is first estimated
HISTORY_S, HISTORY_SAMPLES = 3.0, 7_500_000  # whichever is less, but never below the spectrogram's
DC_BLOCKS, MOST_FLOORS = 15, 1024
THREADED_RATE = 2e6  # a slower stream's block is done before a second thread has woken


class _Stages(NamedTuple):
    air: Air
    tracker: Tracker
    examiner: Examiner
    reporter: Reporter


class Detector:
    """Works on whole blocks only, so how the stream is cut makes no difference."""

    def __init__(
        self,
        sample_rate: float,
        protocols: Sequence[Recogniser] = (),
        threads: int = 1,
        deep: bool | None = None,
        whole_bursts: bool = True,
        patience: Patience = lambda burst: 0.0,
    ) -> None:
        """Without `whole_bursts`, a burst that outlasts the history has only its last samples."""
        self._grid = grid = Grid(sample_rate)
        self._protocols, self._deep, self._patience = protocols, deep, patience
        self._whole_bursts = whole_bursts
        self._history = max(int(min(HISTORY_S * sample_rate, HISTORY_SAMPLES)), HISTORY * grid.hop)
        spare = min(max(HISTORY_SAMPLES, self._history // 2), self._history)  # fewer moves
        self._samples = Fifo(room=self._history + spare + 2 * BLOCK * grid.hop)
        self._floors: dict[float | None, Floor] = {}  # by tuning, which spares a sweep its warm-ups
        self._dropped = 0
        self.pool = ThreadPool(threads if sample_rate >= THREADED_RATE else 1)
        self.tuning: float | None = None
        self.hurried = False  # while it is set, new bursts are only counted as dropped
        self._restart()

    def _restart(self) -> None:
        self._samples.clear()
        self._means: deque[complex] = deque(maxlen=DC_BLOCKS)
        self._spectrogram = Spectrogram(self._grid)
        self._stages: _Stages | None = None

    @property
    def dropped(self) -> int:
        return self._dropped + (self._stages.tracker.dropped if self._stages else 0)

    @property
    def on_air(self) -> bool:
        tracks = self._stages.tracker.tracks if self._stages else []
        return any(not (each.ended or each.done) for each in tracks)

    def hold(self, samples: Samples) -> bool:
        """Take them, and say so, if they complete no block. That is far quicker than a push."""
        if quiet := len(samples) < self._room:
            self._samples.append(samples)
        return quiet

    @property
    def _room(self) -> int:
        return (self._spectrogram.stop + BLOCK + 1) * self._grid.hop - self._samples.stop

    def push(self, samples: Samples) -> Iterator[list[Report]]:
        """The reports of each block. Their bursts hold views of the stream, until the next."""
        held, hop = self._samples, self._grid.hop
        while len(samples) >= (room := self._room):
            held.append(samples[:room])
            samples = samples[room:]
            if reports := self._work(held.view(self._spectrogram.stop * hop, held.stop), False):
                yield reports
            held.drop_before(held.stop - self._history)
        held.append(samples)

    def finish(self) -> Iterator[list[Report]]:
        """End the stream. The next push starts a new one."""
        held, hop = self._samples, self._grid.hop
        rest = held.view(self._spectrogram.stop * hop, held.stop)
        frames = max(len(rest) // hop - 1, 0) // ROW * ROW
        if not self._spectrogram.stop and not frames and len(rest) >= hop:
            frames, rest = ROW, np.resize(rest[: len(rest) // hop * hop], (ROW + 1) * hop)
        reports = self._work(rest[: (frames + 1) * hop], True)
        self._dropped = self.dropped
        self._restart()
        yield reports

    def _work(self, block: Samples, final: bool) -> list[Report]:
        spectrogram, held, rate = self._spectrogram, self._samples, self._grid.sample_rate
        if len(block) > self._grid.hop:
            spectrogram.extend(block, self.pool)
            self._means.append(complex(block.sum()) / len(block))
        if not (
            self._stages or final or spectrogram.stop - spectrogram.first > BLOCK or block.any()
        ):
            spectrogram.first = spectrogram.stop  # digital silence tells nothing of the floor
        means = self._means or [0j]
        dc = complex(median(each.real for each in means), median(each.imag for each in means))
        samples = Baseband(held.view(held.start, held.stop), rate, 0.0, held.start / rate, dc)
        if not (stages := self._stages or self._begin(samples, final)):
            return []
        stages.air.samples = samples
        stages.tracker.hear()
        stages.examiner.advance(final, self.hurried)
        reports = list(stages.reporter.reports(final))
        if not final:
            stages.tracker.learn()
            stages.tracker.forget()
        return reports

    def _begin(self, samples: Baseband, final: bool) -> _Stages | None:
        grid, spectrogram, protocols = self._grid, self._spectrogram, self._protocols
        floor = self._floors.get(self.tuning) if len(self._floors) > 1 else None
        if spectrogram.stop - spectrogram.first < (1 if final or floor else WARM_UP_FRAMES):
            return None
        in_frames = samples.between(0, self._samples.stop // grid.hop / grid.frame_rate)
        floor = floor or first_floor(spectrogram, in_frames, protocols)
        if len(self._floors) < MOST_FLOORS:
            self._floors[self.tuning] = floor
        air = Air(grid, spectrogram, floor, samples)
        history_s = (self._history - 2 * BLOCK * grid.hop) / grid.sample_rate
        tracker = Tracker(air)
        examiner = Examiner(air, tracker, protocols, self._deep, self.pool)
        kept_s = history_s if self._whole_bursts else None
        reporter = Reporter(air, tracker, protocols, self._patience, kept_s)
        self._stages = _Stages(air, tracker, examiner, reporter)
        return self._stages
