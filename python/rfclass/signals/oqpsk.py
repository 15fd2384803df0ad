"""IEEE 802.15.4 at 2.4 GHz, as Zigbee and Thread send it: O-QPSK, 32 chips for four bits."""

import numpy as np

from ..arrays import Samples
from .waveform import Waveform, bits_of, symbol_clock

CHIP_RATE, CHIPS_A_SYMBOL = 2e6, 32
BANDWIDTH = 2e6
FIRST_SEQUENCE = 0xD9C3522E
HEADER = bytes(4) + b"\xa7"  # the preamble and the start-of-frame delimiter


def oqpsk(sample_rate: float, payload: bytes) -> Waveform:
    """A frame. `payload` has 127 bytes at most, its checksum included."""
    samples = modulated(sample_rate, HEADER + bytes([len(payload)]) + payload)
    return Waveform(samples, BANDWIDTH, "ieee802154", f"O-QPSK, {len(payload)} bytes")


def modulated(sample_rate: float, data: bytes) -> Samples:
    """Half-sine pulses two chips long: the even chips on I, and the odd ones on Q."""
    symbols = [nibble for byte in data for nibble in (byte & 0xF, byte >> 4)]
    levels = 2.0 * np.concatenate([chips_of(symbol) for symbol in symbols]) - 1
    pulses = np.pad(levels * np.resize([1, 1j], len(levels)), 1)
    clock = symbol_clock(len(levels) + 1, CHIP_RATE, sample_rate)
    chip, angle = clock.astype(np.intp), np.pi / 2 * (clock % 1)
    return (pulses[chip] * np.cos(angle) + pulses[chip + 1] * np.sin(angle)).astype(np.complex64)


def chips_of(symbol: int) -> np.ndarray:
    """Each of the first eight is the last, four chips later. The rest invert their odd chips."""
    chips = np.roll(bits_of(FIRST_SEQUENCE, CHIPS_A_SYMBOL), 4 * (symbol % 8))
    chips[1::2] ^= symbol // 8
    return chips
