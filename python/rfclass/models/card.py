"""The card: all that a model file says about itself."""

import json
import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from ..errors import RfclassError

WITH_TORCHSCRIPT, FORMAT_VERSION = 1, 2  # a file of version 2 has none
UNKNOWN = "unknown"
MAX_CLASSES = 4096
MAX_WINDOW = 1 << 20


@dataclass(frozen=True)
class Conditioning:
    """What is done to the stream before a model sees it."""

    remove_dc: bool = True
    level: bool = True  # give the carrier unit power, whatever the receiver's gain
    # False for signals that can't be told from noise: then all but digital silence is carrier.
    find_bursts: bool = True
    # False when the signals have a steady envelope: then a rise in the noise is not one of them.
    noise_like: bool = True
    max_pause_s: float = 0.012  # a longer pause ends a transmission


@dataclass(frozen=True)
class Card:
    kind: Literal["window", "transmission"]
    architecture: str
    labels: tuple[str, ...]
    name: str = "model"
    sample_rate: float | None = None  # None: the model takes the stream at any rate
    centre_frequency: float | None = None
    window: int = 100
    stride: int = 1
    conditioning: Conditioning = field(default_factory=Conditioning)
    unknown_threshold: float = 0.0  # a confidence below it gives `unknown`
    settings: dict[str, Any] = field(default_factory=dict)  # the architecture's own
    figures: dict[str, Any] = field(default_factory=dict)  # measured on held-out signal
    format_version: int = WITH_TORCHSCRIPT

    def __post_init__(self) -> None:
        rate = self.sample_rate
        requirements = {
            "kind must be window or transmission": self.kind in ("window", "transmission"),
            f"there must be 1 to {MAX_CLASSES} labels": 1 <= len(self.labels) <= MAX_CLASSES,
            "labels must be text": all(isinstance(label, str) for label in self.labels),
            "labels must differ": len(set(self.labels)) == len(self.labels),
            f"window must be 1 to {MAX_WINDOW} samples": 1 <= self.window <= MAX_WINDOW,
            f"stride must be 1 to {MAX_WINDOW} samples": 1 <= self.stride <= MAX_WINDOW,
            "the sample rate must be positive": rate is None or 0 < rate < math.inf,
            "the threshold must be 0 to 1": 0 <= self.unknown_threshold <= 1,
        }
        for requirement, met in requirements.items():
            if not met:
                raise RfclassError(f"not a usable model: {requirement}")

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Card":
        fields = json.loads(text)
        if fields["format_version"] > FORMAT_VERSION:
            raise RfclassError(
                f"model format {fields['format_version']} is newer than this release; "
                "upgrade gr-rfclass"
            )
        fields["labels"] = tuple(fields["labels"])
        fields["conditioning"] = Conditioning(**fields["conditioning"])
        return cls(**fields)
