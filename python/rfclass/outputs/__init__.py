"""Where events go. Each output is an `Output`."""

from .output import Output, Outputs, Queued

__all__ = ["Output", "Outputs", "Queued"]
