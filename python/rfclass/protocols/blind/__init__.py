"""What can be said of a burst with no knowledge of its protocol."""

from ...detect.burst import Burst
from .modulation import demodulated
from .signature import VERSION, Signature, signature_of
from .similarity import SAME_KIND, Signatures, likeness

__all__ = [
    "SAME_KIND",
    "VERSION",
    "Signature",
    "Signatures",
    "describe",
    "likeness",
    "signature_of",
]


def describe(burst: Burst) -> tuple[str, float | None]:
    """The modulation, and the symbol rate if it can be told."""
    found = burst.recognition or demodulated(burst)
    return found.modulation, found.symbol_rate
