"""A packet that is known. It explains its own candidates, and may hide other packets."""

from dataclasses import dataclass, field

import numpy as np

from ...detect.burst import Box
from ...dsp.baseband import Baseband
from .chirps import Mode
from .interference import without_packet
from .preamble import GATEWAY_FACTORS, Candidate, PreambleScan
from .symbols import Symbols

ROUGH_REACH = 0.6  # bandwidths beyond its edge, at which its candidates may lie
SAME_CHANNEL = 0.25  # bandwidths from its centre
HIDDEN_SYMBOLS = 8  # it is searched for the preambles that it is long enough to hide
RESIDUE = 3e-4  # of its power: chirps as faint as this are left when it is taken out
PRODUCT, PRODUCT_SYMBOLS = 0.02, 3  # of its power; from its start
MAX_HIDDEN = 2  # candidates of each scan, at a time
LEAST_SHARE, NOISE_DOUBT = 0.2, 1.3  # of what is then left above the noise; of that noise


@dataclass
class Packet:
    mode: Mode
    box: Box
    ended: bool
    power: float = 0.0
    noise: float = 0.0  # in each hertz
    imaged: bool = False  # the receiver has been seen to mirror it
    _scans: dict[int, PreambleScan] = field(default_factory=dict)

    def explains(self, mode: Mode, centre: float, start: float, stop: float) -> bool:
        apart = abs(centre - self.box.centre)
        if self.imaged:
            apart = min(apart, abs(centre + self.box.centre))
        return (
            abs(mode.slope) == abs(self.mode.slope)
            and apart < self.mode.bandwidth / 2 + ROUGH_REACH * mode.bandwidth
            and stop > self.box.start
            and (start < self.box.stop or not self.ended)
        )

    def covers(self, mode: Mode, centre: float, start: float, stop: float) -> bool:
        """Whether it must be taken out to hear that."""
        view = Box(start, stop, centre - mode.bandwidth / 2, centre + mode.bandwidth / 2)
        return self.box.meets(view) and abs(self.mode.slope) != abs(mode.slope)

    def could_leave(self, symbols: Symbols) -> bool:
        """Whether these may be no more than what is left of it."""
        peak = float(np.median(symbols.peaks))
        left = float(np.median(symbols.totals)) - NOISE_DOUBT * self.noise * symbols.mode.bandwidth
        return peak < max(RESIDUE * self.power, LEAST_SHARE * left)

    def made(self, symbols: Symbols, box: Box, power: float) -> bool:
        """Its distortion is faint. It begins with it, or is its payload at twice the slope."""
        together = abs(box.start - self.box.start) < PRODUCT_SYMBOLS * self.mode.period
        doubled = abs(symbols.mode.slope) == 2 * abs(self.mode.slope) and not symbols.repeat
        return (together or doubled) and power < PRODUCT * self.power

    def hidden_preambles(self, air: Baseband) -> list[Candidate]:
        """Those of other spreading factors on its channel, since the last call."""
        box, bandwidth, scans = self.box, self.mode.bandwidth, []
        for factor in GATEWAY_FACTORS:
            mode = Mode(factor, bandwidth)
            if factor != self.mode.factor and HIDDEN_SYMBOLS * mode.period < box.duration:
                if factor not in self._scans:
                    self._scans[factor] = PreambleScan(mode, 2 * bandwidth, box.start)
                if self._scans[factor].next + 1.01 * mode.period < box.stop:
                    scans.append(self._scans[factor])
        if not scans:
            return []
        start = min(scan.next for scan in scans)
        band = air.channel(
            box.centre, bandwidth, 2 * bandwidth, start=start, stop=box.stop, skirt=1
        )
        band = without_packet(band, self.mode)
        found = (each for scan in scans for each in scan.advance(band))
        near = [each for each in found if abs(each.centre - box.centre) < SAME_CHANNEL * bandwidth]
        return sorted(near, key=lambda each: -each.strength)[: MAX_HIDDEN * len(scans)]
