"""Technology models: `teach` adds kinds to one, and `fit` makes one that has no other labels."""

from .fitting import fit
from .teaching import teach

__all__ = ["fit", "teach"]
