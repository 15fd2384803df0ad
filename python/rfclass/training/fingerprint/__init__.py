"""Fit a fingerprint model, and change its devices afterwards."""

from .enrolment import enroll, enrolled
from .fitting import fit

__all__ = ["enroll", "enrolled", "fit"]
