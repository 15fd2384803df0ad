"""LoRa, known by the slope of its chirps and by the bandwidth that they sweep."""

from .chirps import Mode, Sync
from .recogniser import Lora

__all__ = ["Lora", "Mode", "Sync"]
