"""Change a stream's rate, with no delay: output k lies at input k * down / up."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache

import numpy as np

from ..arrays import Floats, Samples
from ..errors import RfclassError
from .fifo import Fifo
from .kernels import native

MAX_RATIO = 2000
MAX_TERM = 8000  # of the fraction that stands for the ratio
HALF_WIDTH = 12  # of the filter, in samples at the lower rate
KAISER_BETA = 7.0
MIN_STEP = 1024  # input samples that make a call to the filter worth while


@lru_cache(maxsize=8)
def _low_pass(up: int, down: int, margin: int) -> Floats:
    """[phase, tap], oldest sample first, for an output that lies `margin` samples in."""
    wider = max(up, down)
    offsets = np.arange(-HALF_WIDTH * wider, HALF_WIDTH * wider + 1)
    taps = np.sinc(offsets / wider) * np.kaiser(len(offsets), KAISER_BETA)
    wanted = (np.arange(2 * margin + 1) - margin) * up - np.arange(up)[:, None]
    return np.interp(wanted, offsets, up * (taps / taps.sum()), left=0, right=0).astype(np.float32)


class Resampler:
    def __init__(self, from_rate: float, to_rate: float) -> None:
        low, high = sorted((from_rate, to_rate))
        if high > MAX_RATIO * low:
            raise RfclassError(
                f"{from_rate:.10g} S/s is over {MAX_RATIO} times from the model's "
                f"{to_rate:.10g} S/s; check the sample rate"
            )
        ratio = Fraction(low / high).limit_denominator(MAX_TERM)
        self.up, self.down = (ratio if to_rate < from_rate else 1 / ratio).as_integer_ratio()
        self._step = -(-MIN_STEP // self.down) * self.down
        self._margin = HALF_WIDTH * max(self.up, self.down) // self.up + 1
        self._taps = _low_pass(self.up, self.down, self._margin)
        self._restart()

    def _restart(self) -> None:
        self._input = Fifo()  # its positions are `margin` ahead of the stream's
        self._input.append(np.zeros(self._margin, np.complex64))

    def input_position(self, output_position: int) -> int:
        return round(output_position * self.down / self.up)

    def needed(self, output_position: int) -> int:
        """The last input sample that has to arrive before `output_position` comes out."""
        if self.up == self.down:
            return output_position
        steps = output_position * self.down // (self._step * self.up) + 1
        return steps * self._step + self._margin - 1

    def push(self, samples: Samples) -> Samples:
        if self.up == self.down:
            return samples
        self._input.append(samples)
        return self._filter((len(self._input) - 2 * self._margin) // self._step * self._step)

    def finish(self) -> Samples:
        """Release the rest. The next push starts a new stream."""
        rest = len(self._input) - self._margin
        self._input.append(np.zeros(self._margin, np.complex64))
        output = self._filter(rest)
        self._restart()
        return output

    def run(self, chunks: Iterable[Samples]) -> Iterator[Samples]:
        """One whole stream."""
        yield from map(self.push, chunks)
        yield self.finish()

    def _filter(self, count: int) -> Samples:
        """The outputs that lie in the next `count` input samples."""
        if count <= 0:
            return np.empty(0, np.complex64)
        samples = self._input.view(self._input.start, self._input.stop)
        self._input.drop_before(self._input.start + count)
        return native.resample(self._taps, self.down, samples, -(-count * self.up // self.down))
