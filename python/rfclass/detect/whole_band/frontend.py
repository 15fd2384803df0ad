"""Condition the whole band and find its bursts: what a window model sees.

Every step works on a fixed grid of blocks and frames, and looks one frame ahead, so the
result does not depend on how the stream is cut.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...arrays import Floats, Samples
from ...dsp.fifo import Fifo
from ...dsp.kernels import native
from ...models.card import Conditioning
from .carrier import Mark, Run, Span, SpanTracker
from .noise import BLOCK, BLOCKS_A_FRAME, FRAME, FRAME_STATE, Conditioner

ABOVE_FLOOR = 3.0  # for the power of 8 blocks: an SNR of 3 dB over the whole band
BLOCK_ABOVE_FLOOR = 1.5
BELOW_PEAK = 0.15  # weaker than this beside a pulse is a pause
PEAK_REACH = 32  # blocks on either side; a power of two


@dataclass(frozen=True)
class Stretch:
    """The next part of the conditioned stream."""

    start: int
    samples: Samples = field(default_factory=lambda: np.empty(0, np.complex64))  # less DC
    gains: Floats = field(default_factory=lambda: np.empty(0, np.float32))  # one a block
    marks: list[Mark] = field(default_factory=list)  # in time order
    received: int = 0  # samples pushed so far

    @cached_property
    def levelled(self) -> Samples:
        return self.level_into(np.empty_like(self.samples))

    def level_into(self, levelled: Samples) -> Samples:
        native.whole_band.apply_gains(self.samples, self.gains, levelled)
        return levelled

    @property
    def runs(self) -> list[Run]:
        return [mark for mark in self.marks if isinstance(mark, Run)]

    @property
    def bursts(self) -> list[Span]:
        return [mark for mark in self.marks if isinstance(mark, Span)]

    def needed(self, position: int) -> int:
        """The last input sample that had to arrive before `position` came out."""
        return min((position // FRAME + 2) * FRAME, self.received) - 1


class FrontEnd:
    def __init__(self, sample_rate: float, conditioning: Conditioning) -> None:
        self._rate, self._conditioning = sample_rate, conditioning
        self._restart()

    def _restart(self) -> None:
        self._partial = Fifo()  # less than a frame
        self._held = np.empty((0, FRAME), np.complex64)  # the frame that waits for its successor
        self._states = np.zeros(1, FRAME_STATE)  # of the frame before it, then its own
        self._conditioner = Conditioner(self._rate, self._conditioning.remove_dc)
        self._tracker = SpanTracker(self._rate, self._conditioning.max_pause_s)
        self._received = self._released = 0

    def push(self, samples: Samples) -> Stretch:
        parts = self._whole_frames(samples)
        return self._advance(parts, last=False) if parts else self._nothing()

    def finish(self, samples: Samples | None = None) -> Stretch:
        """Release the rest, after these last samples. The next push starts a new stream."""
        parts = [] if samples is None else self._whole_frames(samples)
        rest = self._partial.view(self._partial.start, self._partial.stop)
        stretch = self._advance([*parts, np.resize(rest, FRAME)] if len(rest) else parts, last=True)
        end = self._received
        marks = [
            replace(mark, stop=end) if mark.stop > end else mark
            for mark in stretch.marks + self._tracker.finish(end)
        ]
        self._restart()
        return replace(stretch, samples=stretch.samples[: end - stretch.start], marks=marks)

    def _whole_frames(self, samples: Samples) -> list[Samples]:
        """The frames that these samples complete."""
        self._received += len(samples)
        partial, parts = self._partial, list[Samples]()
        if len(partial) + len(samples) < FRAME:
            partial.append(samples)
            return parts
        if held := len(partial):
            parts.append(
                np.append(partial.view(partial.start, partial.stop), samples[: FRAME - held])
            )
            partial.drop_before(partial.stop)
            samples = samples[FRAME - held :]
        whole = len(samples) // FRAME * FRAME
        partial.append(samples[whole:])
        return [*parts, samples[:whole]]

    def _nothing(self) -> Stretch:
        return Stretch(self._released, received=self._received)

    def _advance(self, parts: list[Samples], last: bool) -> Stretch:
        frames = np.empty((len(self._held) + sum(map(len, parts)) // FRAME, FRAME), np.complex64)
        filled = len(self._held)
        frames[:filled] = self._held
        states = [self._states]
        for part in parts:
            rows = part.reshape(-1, FRAME)
            states.append(self._conditioner.run(rows, frames[filled : filled + len(rows)]))
            filled += len(rows)
        states.append(np.zeros(int(last), FRAME_STATE))
        around = np.concatenate(states, dtype=FRAME_STATE)
        ready = len(around) - 2
        self._held, self._states = frames[ready:].copy(), around[-2:].copy()
        if ready < 1:
            return self._nothing()

        start, samples = self._released, frames[:ready].reshape(-1)
        self._released += len(samples)
        carrier, peaks = self._find_carrier(around)
        carrier[-(-(self._received - start) // BLOCK) :] = False  # the last frame's padding
        own = around[1:-1]
        marks = self._tracker.follow(start, samples, carrier, own["power"].ravel(), own["floor"])
        gains = np.ones_like(peaks)
        if self._conditioning.level:
            np.divide(1, np.sqrt(peaks), out=gains, where=peaks > 0)
        return Stretch(start, samples, gains, marks, self._received)

    def _find_carrier(self, around: np.ndarray) -> tuple[np.ndarray, Floats]:
        """A verdict and the nearby peak power for each block, less the first and last frame."""
        powers = around["power"].ravel()
        own = powers[BLOCKS_A_FRAME:-BLOCKS_A_FRAME]
        smooth = _sliding(np.add, powers, 4) / np.float32(4)
        peaks = _centred(_sliding(np.maximum, smooth, 2 * PEAK_REACH), len(own))
        if not self._conditioning.find_bursts:
            return own > 0, peaks

        floors = around["floor"][1:-1]
        if not self._conditioning.noise_like:
            floors = np.maximum(floors, _sliding(np.maximum, around["noise"], 3))
        floors = np.repeat(floors * ~around["signal"][1:-1], BLOCKS_A_FRAME)
        sustained = _centred(_sliding(np.add, powers, 8), len(own)) > 8 * ABOVE_FLOOR * floors
        return sustained & (own > np.maximum(BLOCK_ABOVE_FLOOR * floors, BELOW_PEAK * peaks)), peaks


def _sliding(combine: np.ufunc, values: Floats, width: int) -> Floats:
    """Combine every `width` neighbours, in an order that does not depend on where values start.

    A sum needs a power of two.
    """
    covered = 1
    while covered < width:
        shift = min(covered, width - covered)
        values = combine(values[:-shift], values[shift:])
        covered += shift
    return values


def _centred(values: Floats, count: int) -> Floats:
    first = (len(values) - count) // 2
    return values[first : first + count]


def scan(
    chunks: Iterable[Samples], sample_rate: float, conditioning: Conditioning
) -> Iterator[Stretch]:
    front_end = FrontEnd(sample_rate, conditioning)
    yield from map(front_end.push, chunks)
    yield front_end.finish()
