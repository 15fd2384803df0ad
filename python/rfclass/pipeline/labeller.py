"""What every kind of model offers the pipeline."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..arrays import Samples
from ..dsp.baseband import Baseband
from ..models.file import Model

WindowSink = Callable[[Any], object]  # gets the best class of each window, as int16 arrays


@dataclass(frozen=True)
class Finding:
    """A labelled transmission, in the labeller's own sample numbers and relative to 0 Hz.

    Each transmission is found twice: once as soon as it has a label, then `final` at its end.
    """

    final: bool
    label: str
    confidence: float
    start: int
    stop: int
    decided_at: int  # the last sample that the decision needed, however the stream was cut
    lower_edge: float
    upper_edge: float
    snr_db: float  # signal power over the noise in 125 kHz
    technology: str | None = None
    device: str | None = None
    modulation: str | None = None
    symbol_rate: float | None = None
    signal: Baseband | None = field(default=None, compare=False)
    measured: Any = field(default=None, compare=False)


class Labeller(ABC):
    """Turns one unbroken stream into findings, the same for any cutting into chunks."""

    def __init__(self, model: Model) -> None:
        self._card = model.card
        self.threshold = model.card.unknown_threshold  # it may be changed between calls
        self.frequency: float | None = None  # the centre, if known; the pipeline sets it
        self.hurried = False  # while set, it spares what work it can, and counts that
        self.on_air = False  # a transmission is open

    @abstractmethod
    def push(self, samples: Samples) -> list[Finding]:
        """Take the next samples, which are finite. They may be overwritten after the call."""

    @abstractmethod
    def finish(self) -> list[Finding]:
        """End the stream and close what is open. The next push starts a new one, at sample 0."""

    def status(self) -> dict[str, Any]:
        """Fields for the status event."""
        return {}

    def label_apart(self, streams: Sequence[Samples]) -> list[list[Finding]]:
        """The findings of each of several whole streams, while no other is open."""
        return [self.push(samples) + self.finish() for samples in streams]
