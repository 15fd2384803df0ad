"""Where a sync word was found."""

from dataclasses import dataclass

from ...protocol_row import Row

EARLY_S = 3e-4  # by which a frame may begin before its box, or end after it


@dataclass(frozen=True)
class Sync:
    row: Row
    time: float  # of the word's first chip, in seconds of the stream
    rate: float
    carrier: float
    deviation: float
    confidence: float
