"""Measure the flaws of a transmitter's hardware, and follow the senders that a stream holds."""

from .measure import Fingerprint, fingerprint_of

__all__ = ["Fingerprint", "fingerprint_of"]
