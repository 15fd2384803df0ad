"""Train the technology architecture: on users' recordings, or on simulated scenes (subghz.py)."""

from .fitting import fit

__all__ = ["fit"]
