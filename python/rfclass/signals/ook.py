"""On-off keying, as remote controls and weather sensors send it."""

from dataclasses import replace

import numpy as np

from .waveform import Waveform, manchester, symbol_clock

# The chips that stand for a 0 and for a 1.
PULSE_CODES = {"width": ([1, 0, 0], [1, 1, 0]), "position": ([1, 0, 0], [1, 0, 0, 0, 0])}
CODINGS = ("manchester", *PULSE_CODES)
PREAMBLE = (1, 0) * 8
EDGE_CHIPS = 0.05


def ook(
    sample_rate: float, bits: np.ndarray, chip_rate: float, coding: str = "manchester"
) -> Waveform:
    """A preamble, then `bits` in one of CODINGS. It starts and ends with a pulse."""
    if coding == "manchester":
        data = manchester(bits)
    else:
        data = np.concatenate([PULSE_CODES[coding][bit] for bit in bits])
    waveform = pulses(sample_rate, np.concatenate([PREAMBLE, data]), chip_rate)
    return replace(waveform, description=f"OOK, {coding}, {chip_rate:.0f} chips/s")


def pulses(sample_rate: float, chips: np.ndarray, chip_rate: float) -> Waveform:
    """The chips as they are, and one more pulse that shows where they end."""
    chips = np.concatenate([[0], chips, [1, 0]]).astype(np.float32)
    clock = symbol_clock(len(chips) - 2 + EDGE_CHIPS, chip_rate, sample_rate)
    index = clock.astype(np.intp)
    envelope = chips[index] + np.diff(chips)[index] * np.minimum((clock - index) / EDGE_CHIPS, 1)
    description = f"OOK, {chip_rate:.0f} chips/s"
    return Waveform(envelope.astype(np.complex64), 4 * chip_rate, description=description)
