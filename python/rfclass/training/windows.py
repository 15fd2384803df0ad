"""Sets of overlapping windows, stored without repeating a sample."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from ..arrays import Samples

Indices = npt.NDArray[np.integer]


@dataclass(frozen=True)
class Windows:
    """The windows `samples[start : start + length]`, in time order."""

    samples: Samples
    starts: Indices
    length: int

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: slice | np.ndarray) -> "Windows":
        """A copy of the chosen windows, with no sample that lies outside them."""
        starts = self.starts[chosen]
        if not len(starts):
            return Windows(self.samples[:0].copy(), starts.copy(), self.length)
        advances = np.minimum(np.diff(starts, append=starts[-1] + self.length), self.length)
        packed = np.cumsum(advances) - advances
        sources = np.repeat(starts - packed, advances) + np.arange(advances.sum())
        return Windows(self.samples[sources], packed.astype(np.int32), self.length)

    @classmethod
    def joined(cls, parts: Sequence["Windows"]) -> "Windows":
        offsets = np.cumsum([0] + [len(part.samples) for part in parts]).tolist()
        starts = [part.starts + offset for part, offset in zip(parts, offsets, strict=False)]
        samples = np.concatenate([part.samples for part in parts])
        return cls(samples, np.concatenate(starts), parts[0].length)
