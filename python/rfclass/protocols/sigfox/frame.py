"""A Sigfox uplink's signature: a preamble and a frame type, in DBPSK at its baud rate."""

from dataclasses import dataclass

import numpy as np

from ...detect.burst import Box, Recognition
from ...dsp.arrays import power_of
from ...dsp.baseband import Baseband
from ...signals.sigfox import CONTROL_TYPES, FRAME_TYPES, PREAMBLE

SIGNATURE_BITS, TYPE_BITS = 32, 12
OVERHEAD_BITS = 112  # of a frame, beside its payload
SPS = 8  # samples a symbol
UNTRIED_BITS = 2  # the first, which a transmitter may send as it ramps up
# With these two, noise passes about once in a million tries, and any clear bit must be right.
MAX_WRONG, LEAST_MATCH = 0.5, 0.7  # the sum of the wrong soft bits; the correlation
FIRST_PEAK = 0.8  # symbols from a frame's start to the middle of its first one
MAX_TURN = 1.0  # radians a symbol, that the tuning may be off
MATCHED_NOISE, MATCHED_GAIN = 1.1, 0.88  # the symbol filter's bandwidth in bauds; a frame's share

_WORDS = [
    (PREAMBLE << TYPE_BITS | kind, OVERHEAD_BITS + 8 * size)
    for size, kinds in (*FRAME_TYPES.items(), *CONTROL_TYPES.items())
    for kind in kinds
]
_TRIED = np.arange(SIGNATURE_BITS - UNTRIED_BITS)
_SIGNS = ((np.array(_WORDS)[:, 0] >> _TRIED[::-1, None] & 1) * 2 - 1).astype(np.float32)


@dataclass(frozen=True)
class Frame:
    baud: float
    centre: float
    start: float
    bits: int
    power: float
    match: float

    @property
    def box(self) -> Box:
        """A symbol comes before the first bit, as its reference, and the ramps add half of one."""
        stop = self.start + (self.bits + 1.5) / self.baud
        return Box(self.start, stop, self.centre - self.baud, self.centre + self.baud)

    @property
    def recognition(self) -> Recognition:
        box, confidence = self.box, 0.9 + self.match / 10
        edges = box.lower, box.upper
        return Recognition("sigfox", confidence, "psk", self.baud, edges, box.start, box.stop)


def line_of(band: Baseband, centre: float, baud: float, start: float, stop: float) -> Baseband:
    """The channel that `find_frame` takes."""
    return band.channel(centre, 2 * baud, SPS * baud, start=start, stop=stop, skirt=2.5)


def find_frame(line: Baseband, noise: float) -> Frame | None:
    """The frame whose whole signature lies in `line`. `noise` is the power in each hertz."""
    baud = line.rate / SPS
    timings = len(line.samples) - len(_TRIED) * SPS
    scale = float(np.abs(line.samples.view(np.float32)).max(initial=0))
    if timings < 1 or not scale:
        return None
    symbols = line.channel(line.centre, 0.4 * baud, line.rate, skirt=2.2).samples / scale
    steps = symbols[SPS:] * symbols[:-SPS].conj()
    runs = steps[np.arange(timings)[:, None] + SPS * _TRIED]
    sums = runs @ _SIGNS
    energies = np.sqrt(power_of(runs).sum(1) * len(_TRIED)) + np.float32(1e-30)
    at, word = np.unravel_index(np.argmax(sums.real / energies[:, None]), sums.shape)
    total = complex(sums[at, word])
    match, turn = abs(total) / float(energies[at]), float(np.angle(total))
    if match < LEAST_MATCH or abs(turn) > MAX_TURN:
        return None
    soft = (runs[at] * _SIGNS[:, word] / total).real * len(_TRIED)
    if -np.minimum(soft, 0).sum() > MAX_WRONG:
        return None
    start = line.start + (at / SPS - UNTRIED_BITS - FIRST_PEAK) / baud
    heard = float(power_of(symbols[at : at + len(_TRIED) * SPS]).mean()) * scale**2
    power = max(heard - MATCHED_NOISE * baud * noise, baud * noise) / MATCHED_GAIN
    centre = line.centre + turn / (2 * np.pi) * baud
    return Frame(baud, centre, float(start), _WORDS[word][1], power, match)
