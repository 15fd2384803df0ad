"""What a model offers the burst labeller."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from ..detect.burst import Burst
from ..models.file import Model
from ..options import Options


@dataclass(frozen=True)
class Verdict:
    label: str  # the best one, whatever the threshold; `unknown` if there is none
    confidence: float


class Judge(ABC):
    """Judging is in two steps, so that the number of threads changes no event."""

    def __init__(self, model: Model, sample_rate: float, options: Options) -> None:
        self.card = model.card
        self.frequency: float | None = None  # the stream's centre, if known; the labeller sets it

    @abstractmethod
    def measure(self, burst: Burst) -> Any:
        """The costly step. It changes no state, as it runs on several bursts at once."""

    def patience(self, burst: Burst) -> float:
        """Seconds of the burst that it needs before a first verdict."""
        return 0.0

    def decide(self, measured: Any, final: bool) -> Verdict:
        """Called in the order of the events. A `final` one may teach the judge."""
        return measured

    def status(self) -> dict[str, Any]:
        """Fields for the status event."""
        return {}
