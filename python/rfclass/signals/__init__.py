"""Simulated radio signals: waveforms, transmitters, channels, receivers, scenes and fleets."""

from .catalogue import KINDS, TECHNOLOGIES, random_message
from .fleet import STANDARDS, Fleet
from .foreign import FOREIGN
from .receiver import Receiver
from .scene import Air, Box, Scene, random_scene
from .waveform import Waveform

__all__ = [
    "FOREIGN",
    "KINDS",
    "STANDARDS",
    "TECHNOLOGIES",
    "Air",
    "Box",
    "Fleet",
    "Receiver",
    "Scene",
    "Waveform",
    "random_message",
    "random_scene",
]
