"""Lora."""

from ...detect.burst import Burst, Recognition
from ...detect.recogniser import Recogniser


class Lora(Recogniser):
    labels = ()

    def recognise(self, burst: Burst) -> Recognition | None:
        return None
