"""Samples in, bursts out."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from ..arrays import Samples
from ..dsp.baseband import Baseband
from ..dsp.fifo import Fifo
from ..snr import SNR_BANDWIDTH
from .burst import Box, Burst, Recognition
from .recogniser import Recogniser


@dataclass(frozen=True)
class Report:
    """Each transmission is reported as soon as it is known what it is, and again at its end."""

    burst: Burst
    final: bool
    decided_at: int  # the last sample that the report needed, however the stream was cut


class Detector:
    def __init__(
        self,
        sample_rate: float,
        protocols: Sequence[Recogniser] = (),
        threads: int = 1,
        deep: bool | None = None,
    ) -> None:
        old = import_module("..pipeline.technology.detector", __package__)
        self._rate, self._old, self._air = sample_rate, old.Detector(sample_rate, threads), Fifo()
        self.dropped = 0
        self.hurried = False

    def push(self, samples: Samples) -> list[Report]:
        """The reports' bursts hold views of the stream, until the next call."""
        self._air.drop_before(self._air.stop - (1 << 23))
        self._air.append(samples)
        return [self._report(each) for each in self._old.push(samples)]

    def finish(self) -> list[Report]:
        reports = [self._report(each) for each in self._old.finish()]
        self._air = Fifo()
        return reports

    def _report(self, found: Any) -> Report:
        rate, first, sure = self._rate, self._air.start, found.track.structure.sure
        air = Baseband(self._air.view(first, found.decided_at + 1), rate, 0, first / rate)
        known = None
        if hasattr(sure, "factor"):
            known = Recognition(f"lora_sf{sure.factor}", 1, "css", sure.bandwidth / 2**sure.factor)
        elif hasattr(sure, "bit_rate"):
            known = Recognition("ieee802154g", 1, "fsk", sure.bit_rate)
        elif sure:
            known = Recognition("sigfox", 1, "psk", 100)
        noise = found.power / 10 ** (found.snr_db / 10) / SNR_BANDWIDTH
        box = Box(found.start / rate, found.stop / rate, *found.edges)
        burst = Burst(box, found.power, noise, air, found.final, known, (), id(found.track))
        return Report(burst, found.final, found.decided_at)
