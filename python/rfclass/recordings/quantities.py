"""Moved to the package itself."""

from ..quantities import quantity

__all__ = ["quantity"]
