"""Recognise IEEE 802.15.4 at 2.4 GHz by the 320 chips of its preamble and delimiter."""

from functools import cache, partial

import numpy as np

from ..arrays import Samples
from ..detect.burst import Burst, Recognition
from ..detect.recogniser import Recogniser
from ..dsp.fft import fast_size, fft, ifft
from ..signals.oqpsk import BANDWIDTH, CHIP_RATE, CHIPS_A_SYMBOL, HEADER, modulated
from .frames import EARLY_S, LONGEST_S, first_frame

STEPS = 2  # samples a chip
RATE = STEPS * CHIP_RATE
BOX_WIDTHS = (0.7e6, 7e6)
PASSBAND = 1.4e6
LEAST_LIKENESS = 0.36  # 6.4 sigma for random chips at the same rate: 1e-10 for each position
HEADER_S = 2 * len(HEADER) * CHIPS_A_SYMBOL / CHIP_RATE
PIECE_S = 3 * EARLY_S + 2 * HEADER_S


class Oqpsk(Recogniser):
    labels = ("ieee802154",)

    def recognise(self, burst: Burst) -> Recognition | None:
        return first_frame(burst, partial(_find, burst)) if _is_plausible(burst) else None

    def patience(self, burst: Burst) -> float:
        return LONGEST_S if _is_plausible(burst) else 0.0


def _is_plausible(burst: Burst) -> bool:
    return BOX_WIDTHS[0] < burst.box.width < BOX_WIDTHS[1] and burst.air.rate >= CHIP_RATE


def _find(burst: Burst, since: float) -> tuple[Recognition, float] | None:
    stop = min(since + PIECE_S, burst.box.stop + EARLY_S)
    signal = burst.air.channel(burst.box.centre, PASSBAND, RATE, start=since, stop=stop)
    turns, length = _turns(signal.samples), len(_header())
    if len(turns) < length:
        return None
    size = fast_size(len(turns))
    sums = ifft(fft(turns, size) * _header_spectrum(size))[: len(turns) - length + 1]
    likeness = np.abs(sums)
    first = int(np.argmax(likeness > LEAST_LIKENESS))  # the preamble's repeats match in part
    best = first + int(likeness[first : first + length].argmax())
    if not likeness[best] > LEAST_LIKENESS:
        return None
    # The header's sign is free, as a mirrored spectrum inverts it.
    carrier = signal.centre + float(np.angle(sums[best] ** 2)) / (4 * np.pi) * CHIP_RATE
    edges, start = (carrier - BANDWIDTH / 2, carrier + BANDWIDTH / 2), signal.start + best / RATE
    frame = Recognition("ieee802154", 1.0, "psk", CHIP_RATE / CHIPS_A_SYMBOL, edges, start)
    return frame, start + HEADER_S / 2


def _turns(samples: Samples) -> Samples:
    """The turn of the phase in a chip, which an offset of the carrier only rotates."""
    turns = samples[STEPS:] * samples[:-STEPS].conj()
    return turns / np.maximum(np.abs(turns), np.float32(1e-37))


@cache
def _header() -> Samples:
    swings = _turns(modulated(RATE, HEADER)).imag
    swings -= swings.mean()
    return (1j * swings / (swings @ swings)).astype(np.complex64)


@cache
def _header_spectrum(size: int) -> Samples:
    return fft(_header(), size).conj()
