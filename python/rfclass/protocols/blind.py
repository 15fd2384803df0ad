"""What can be said of a burst with no knowledge of its protocol."""

from ..detect.burst import Burst


def describe(burst: Burst) -> tuple[str, float | None]:
    """The modulation, and the symbol rate if it can be told."""
    if known := burst.recognition:
        return known.modulation, known.symbol_rate
    return "other", None
