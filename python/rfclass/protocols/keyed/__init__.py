"""FSK and OOK protocols, each a row of data."""

from .recogniser import Keyed

__all__ = ["Keyed"]
