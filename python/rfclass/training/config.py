"""Everything that decides how a model is trained."""

import math
from dataclasses import dataclass

from ..errors import RfclassError
from ..models.variants import (
    EWINE,
    EWINE_WINDOW,
    MIN_WINDOW,
    PAPER_ARCHITECTURES,
    PAPER_WINDOW,
    WINDOW_ARCHITECTURES,
    Variant,
)

DEFAULT_ARCHITECTURE = "fingerprint"
# Each of these is a module of this package with a `fit` function.
TRANSMISSION_ARCHITECTURES = ("fingerprint", "technology")
ARCHITECTURES = (*WINDOW_ARCHITECTURES, *TRANSMISSION_ARCHITECTURES)
PAPER_PARTITIONS = 50
MAX_WINDOW = 4096  # memory in training grows with it
MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class TrainConfig:
    """None leaves a choice to the architecture."""

    architecture: str | None = None  # None: the default, or cvnn if a paper option is set
    split: str = "auto"
    seed: int = 0
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    device: str = "cpu"
    threads: int = 1

    # What raw files don't say about themselves.
    rate: float | None = None
    frequency: float | None = None
    format: str | None = None

    # Window models.
    window: int | None = None
    max_samples: int = 1 << 23  # kept in memory to train on
    random_phase: bool = True
    isolate: bool = False  # train on each transmission, cut out, centred and filtered

    # The CVNN paper's networks.
    input: str | None = None
    ablation: str | None = None
    partitions: int | None = None  # P
    transmissions: int | None = None  # M

    def __post_init__(self) -> None:
        paper_options = self._given("input", "ablation", "partitions", "transmissions")
        window_options = paper_options + self._given("window") + ["isolate"] * self.isolate
        if self.architecture is None:
            implied = "cvnn" if window_options else DEFAULT_ARCHITECTURE
            object.__setattr__(self, "architecture", implied)
        if self.architecture not in ARCHITECTURES:
            raise RfclassError(
                f"{self.architecture!r} is no architecture; choose from {', '.join(ARCHITECTURES)}"
            )
        if self.architecture in PAPER_ARCHITECTURES:
            _ = self.variant
        elif unused := paper_options if self.architecture == EWINE else window_options:
            raise RfclassError(
                f"--{unused[0]} means nothing to {self.architecture}; drop it or use --arch cvnn"
            )
        self._check_numbers()

    @property
    def variant(self) -> Variant:
        return Variant(str(self.architecture), self.input or "IQ", self.ablation)

    @property
    def window_length(self) -> int:
        return self.window or (EWINE_WINDOW if self.architecture == EWINE else PAPER_WINDOW)

    def _given(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]

    def _check_numbers(self) -> None:
        counts = ("epochs", "batch_size", "threads", "window", "partitions", "transmissions")
        for name in self._given(*counts, "max_samples", "learning_rate"):
            if not 0 < getattr(self, name) < math.inf:
                raise RfclassError(f"--{name.replace('_', '-')} must be above 0, and finite")
        if not 0 <= self.seed <= MAX_SEED:
            raise RfclassError(f"--seed must be 0 to {MAX_SEED}")
        if not MIN_WINDOW <= self.window_length <= MAX_WINDOW:
            raise RfclassError(f"--window must be {MIN_WINDOW} to {MAX_WINDOW} samples")
