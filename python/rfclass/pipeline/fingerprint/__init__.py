"""Name the sender of each transmission by the flaws of its hardware."""

from .labeller import FingerprintLabeller

__all__ = ["FingerprintLabeller"]
