"""Label bursts by the votes of a window model."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Classes, Samples
from ..detect.burst import Box, Burst
from ..detect.whole_band.carrier import Mark, Run, Span
from ..detect.whole_band.frontend import FrontEnd, Stretch
from ..detect.whole_band.noise import FRAME
from ..dsp.baseband import Baseband
from ..dsp.fifo import Fifo
from ..dsp.kernels import native
from ..models.card import UNKNOWN
from ..models.engines import open_engine
from ..models.file import Model
from ..models.variants import EWINE
from ..options import Options
from .labeller import Finding, Labeller, WindowSink

MOST_KEPT = 1 << 22  # samples of a transmission's signal; of a longer one, its end


class WindowLabeller(Labeller):
    """A window votes if its middle sample has carrier. Idle air is not run through the model."""

    def __init__(self, model: Model, sample_rate: float, options: Options) -> None:
        super().__init__(model)
        # If set, it gets the best class of every window in turn, idle or not.
        self.on_windows: WindowSink | None = None
        self.total_votes = np.zeros(len(model.card.labels), np.int64)
        self._engine = open_engine(model, options)
        self._front_end = FrontEnd(sample_rate, model.card.conditioning)
        self._rate, self._keeps_signals = sample_rate, options.keep_signals
        self._restart()

    def _restart(self) -> None:
        self._levelled, self._air = Fifo(), Fifo()
        self._classified = 0  # windows; always whole tiles until the stream ends
        self._marks: deque[Mark] = deque()
        self._voting_for = self._announced = -1  # bursts, by their start
        self._votes = np.zeros_like(self.total_votes)

    def push(self, samples: Samples) -> list[Finding]:
        stretch = self._front_end.push(samples)
        return self._advance(stretch, last=False) if len(stretch.samples) else []

    def finish(self) -> list[Finding]:
        findings = self._advance(self._front_end.finish(), last=True)
        self._restart()
        return findings

    def label_apart(self, streams: Sequence[Samples]) -> list[list[Finding]]:
        """Short streams go through the engine together, as each would leave most of it idle."""
        stretches = [self._front_end.finish(samples) for samples in streams]
        wanted = [
            stretch.levelled if stretch.marks or self.on_windows else stretch.samples[:0]
            for stretch in stretches
        ]
        findings = []
        for stretch, classes in zip(stretches, self._engine.classify_apart(wanted), strict=True):
            self._marks += stretch.marks
            findings.append(self._tally(classes, 0, stretch, last=True))
            self._restart()
        return findings

    def _advance(self, stretch: Stretch, last: bool) -> list[Finding]:
        stretch.level_into(self._levelled.extend(len(stretch.samples)))
        self._marks += stretch.marks
        first = self._classified
        whole = self._engine.window_count(self._levelled.stop)
        self._classified = whole if last else whole - whole % self._engine.tile
        classes = self._classify(first, self._classified)
        self._levelled.drop_before(self._classified * self._card.stride)
        return self._tally(classes, first, stretch, last)

    def _tally(self, classes: Classes, first: int, stretch: Stretch, last: bool) -> list[Finding]:
        """Count the windows from number `first` on, and decide each burst that has all of its."""
        if self._keeps_signals:
            self._air.append(stretch.samples)
        if self.on_windows and len(classes):
            self.on_windows(classes)
        findings = []
        while self._marks:
            mark = self._marks[0]
            if isinstance(mark, Span):
                findings += self._decide(mark, stretch)
            else:
                start, stop = self._windows_of(mark)
                self._vote(mark, classes[max(start - first, 0) : max(stop - first, 0)])
                if stop > self._classified and not last:
                    break
            self._marks.popleft()
        pause = round(self._card.conditioning.max_pause_s * self._rate)
        self._air.drop_before(self._classified * self._card.stride - pause - FRAME - MOST_KEPT)
        return findings

    def _windows_of(self, span: Mark) -> tuple[int, int]:
        half, stride = self._card.window // 2, self._card.stride
        return max(-((half - span.start) // stride), 0), max(-((half - span.stop) // stride), 0)

    def _classify(self, first: int, stop: int) -> Classes:
        if (wanted := self._wanted(first, stop)) == [[first, stop]]:
            return self._run_engine(first, stop)
        classes = np.zeros(stop - first, np.int16)
        for low, high in wanted:
            classes[low - first : high - first] = self._run_engine(low, high)
        return classes

    def _run_engine(self, first: int, stop: int) -> Classes:
        window, stride = self._card.window, self._card.stride
        samples = self._levelled.view(first * stride, (stop - 1) * stride + window)
        return self._engine.classify(samples)

    def _wanted(self, first: int, stop: int) -> list[list[int]]:
        """The ranges of whole tiles, between `first` and `stop`, that someone needs."""
        if self.on_windows:
            return [[first, stop]] if first < stop else []
        tile, ranges = self._engine.tile, list[list[int]]()
        for run in (mark for mark in self._marks if isinstance(mark, Run)):
            low, high = self._windows_of(run)
            low, high = max(low - low % tile, first), min(high + -high % tile, stop)
            if ranges and low <= ranges[-1][1]:
                ranges[-1][1] = max(high, ranges[-1][1])
            elif low < high:
                ranges.append([low, high])
        return ranges

    def _vote(self, run: Run, classes: Classes) -> None:
        if run.burst_start != self._voting_for:
            self._voting_for = run.burst_start
            self._votes[:] = 0
        votes = native.whole_band.count_votes(classes, len(self._votes))
        self._votes += votes
        self.total_votes += votes

    def _decide(self, burst: Span, stretch: Stretch) -> list[Finding]:
        if not (voters := int(self._votes.sum())):
            return []
        best = int(self._votes.argmax())
        share = int(self._votes[best]) / voters
        windows = self._windows_of(burst)[1]
        last_window = windows + -windows % self._engine.tile - 1
        last_sample = last_window * self._card.stride + self._card.window - 1
        label = self._card.labels[best] if share >= self.threshold else UNKNOWN
        names_technologies = self._card.architecture == EWINE
        finding = Finding(
            final=burst.ended,
            label=label,
            confidence=share,
            start=burst.start,
            stop=burst.stop,
            decided_at=stretch.needed(max(last_sample, burst.known_at)),
            lower_edge=burst.lower_edge,
            upper_edge=burst.upper_edge,
            snr_db=burst.snr_db,
            technology=label if names_technologies else None,
            device=None if names_technologies else label,
        )
        unannounced = burst.ended and self._announced != burst.start
        self._announced = burst.start
        start = [replace(finding, final=False)] if unannounced else []
        wanted = burst.ended and self._keeps_signals
        return [*start, replace(finding, signal=self._signal_of(burst)) if wanted else finding]

    def _signal_of(self, burst: Span) -> Baseband:
        rate, first = self._rate, max(burst.stop - MOST_KEPT, 0)
        air = Baseband(self._air.view(first, burst.known_at + 1), rate, 0, first / rate)
        box = Box(burst.start / rate, burst.stop / rate, burst.lower_edge, burst.upper_edge)
        return Burst(box, power=0, noise=0, air=air).signal
