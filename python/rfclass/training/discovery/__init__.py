"""Find the kinds of signal, or the senders, in recordings that have no labels."""

from .finding import discover
from .group import Discovery, Group

__all__ = ["Discovery", "Group", "discover"]
