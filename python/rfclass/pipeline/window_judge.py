"""The judge that gives a window model each transmission by itself."""

import threading
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..detect.burst import Burst
from ..models.engines import open_engine
from ..models.file import Model
from ..options import Options
from .isolation import isolate
from .judge import Judge, Verdict

MOST_VOTES = 128
VOTES_A_WINDOW = 2  # windows that overlap by more add little to each other


class WindowJudge(Judge):
    """Windows spread evenly over the transmission vote for its label."""

    def __init__(self, model: Model, sample_rate: float, options: Options) -> None:
        super().__init__(model, sample_rate, options)
        self._engine = open_engine(model, replace(options, threads=1))  # bursts share the cores
        self._turn = threading.Lock()

    def measure(self, burst: Burst) -> Verdict:
        card = self.card
        samples, starts = isolate(burst, card.sample_rate, card.window)
        hop = max(card.stride, card.window // VOTES_A_WINDOW, -(-len(starts) // MOST_VOTES))
        windows = sliding_window_view(samples, card.window)[starts[::hop]]
        with self._turn:
            votes = np.bincount(self._engine.classify_windows(windows))
        return Verdict(card.labels[votes.argmax()], float(votes.max() / votes.sum()))
