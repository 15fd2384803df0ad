"""How to run a model. None of this is part of the model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Options:
    engine: str = "auto"
    threads: int = 1
    device: str = "cpu"
    isolate: bool = False  # give a window model each transmission by itself
    deep: bool | None = None  # search below the noise for LoRa; None leaves it to the sample rate
    ppm: float | None = None  # the receiver's frequency error, if it is known
    serial: str | None = None  # the receiver's, if it is known
    keep_signals: bool = False  # `transmission` events carry their isolated samples
    # Gets each whole burst and the stream's centre; its result is the event's `measured`.
    measure: Callable[[Any, float | None], Any] | None = None
