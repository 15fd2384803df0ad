"""Batches of short crops. The windows within a crop share their convolutions."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from ..arrays import planes
from .windows import Indices, Windows

NO_WINDOW = -1


class Crops:
    """Every window of some classes, each in exactly one crop.

    A crop has room for `size` windows, `step` samples apart. A place where no window starts, such
    as the pause after a pulse, has the target NO_WINDOW.
    """

    def __init__(self, classes: Sequence[Windows], size: int, step: int) -> None:
        span = size * step
        self.counts = np.array([len(windows) for windows in classes])
        self._samples = np.concatenate([windows.samples for windows in classes])
        self._targets = np.full(-(-len(self._samples) // span) * span, NO_WINDOW, np.int16)
        offset = 0
        for target, windows in enumerate(classes):
            self._targets[offset:][windows.starts] = target
            offset += len(windows.samples)
        owners = self._targets.reshape(-1, size, step).max(1)
        block, phase = np.nonzero(owners != NO_WINDOW)
        self._crops_a_class = np.unique(owners[block, phase], return_counts=True)[1]
        self._starts = block * span + phase
        self._window_offsets = np.arange(0, span, step)
        self._sample_offsets = np.arange(span - step + classes[0].length)

    def __len__(self) -> int:
        return len(self._starts)

    def batches_for(self, batch_size: int) -> int:
        """How many batches hold about `batch_size` windows each. Batch norm needs two crops."""
        return int(np.clip(-(-self.counts.sum() // batch_size), 1, max(len(self) // 2, 1)))

    def in_order(self, batches: int) -> Iterator[tuple[Tensor, Tensor]]:
        """float32 [crops, 2, samples] and their targets [crops, windows]."""
        for starts in np.array_split(self._starts, batches):
            yield self._batch(starts, np.zeros(len(starts)))

    def shuffled(
        self, batches: int, random: np.random.Generator, random_phase: bool
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Each batch has its share of every class, which steadies the scores' batch norm."""
        places = [(random.permutation(n) + random.random(n)) / n for n in self._crops_a_class]
        for starts in np.array_split(self._starts[np.concatenate(places).argsort()], batches):
            yield self._batch(starts, random.random(len(starts)) * random_phase)

    def _batch(self, starts: Indices, turns: np.ndarray) -> tuple[Tensor, Tensor]:
        crops = self._samples.take(starts[:, None] + self._sample_offsets, mode="wrap")
        crops *= np.exp(2j * np.pi * turns).astype(np.complex64)[:, None]
        targets = self._targets[starts[:, None] + self._window_offsets]
        return torch.from_numpy(planes(crops)), torch.from_numpy(targets).long()
