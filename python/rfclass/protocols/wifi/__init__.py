"""IEEE 802.11a/g/n."""

from .recogniser import Wifi, WifiSync
from .training_fields import synchronise

__all__ = ["Wifi", "WifiSync", "synchronise"]
