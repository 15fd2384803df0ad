"""Find each transmission in time and frequency, isolate it, measure it and name it."""

from .labeller import TechnologyLabeller

__all__ = ["TechnologyLabeller"]
