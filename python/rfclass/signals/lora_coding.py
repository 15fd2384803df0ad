"""From a LoRa payload to chirp shifts: header, whitening, CRC, Hamming, interleaving, Gray."""

import binascii
from functools import cache

import numpy as np

HEADER_CHECKS = (0xF00, 0x8E1, 0x49A, 0x257, 0x12F)  # over the header's first 12 bits
WHITENING_TAPS = 0b10111000  # x^8 + x^6 + x^5 + x^4 + 1
HAMMING_CHECKS = (0b0111, 0b1110, 0b1011, 0b1101)
PARITY_CHECKS = {1: (0b1111,), 2: HAMMING_CHECKS[:2], 3: HAMMING_CHECKS[:3], 4: HAMMING_CHECKS}
MAX_PAYLOAD = 255


def encode(payload: bytes, spreading_factor: int, coding_rate: int, low_rate: bool) -> np.ndarray:
    """The shifts of the chirps after the delimiter. `coding_rate` is 1 to 4, for 4/5 to 4/8."""
    whitened = bytes(byte ^ mask for byte, mask in zip(payload, _whitening(), strict=False))
    nibbles = _header(len(payload), coding_rate)
    for byte in whitened + _crc(payload):
        nibbles += [byte & 0xF, byte >> 4]
    # The first block always has the strongest code and two bits fewer a chirp.
    first = spreading_factor - 2
    size = first if low_rate else spreading_factor
    blocks = [_block(nibbles[:first], first, 4, spreading_factor)]
    for start in range(first, len(nibbles), size):
        blocks.append(_block(nibbles[start : start + size], size, coding_rate, spreading_factor))
    return np.concatenate(blocks)


def _parity(value: int) -> int:
    return value.bit_count() & 1


@cache
def _whitening() -> bytes:
    states = [0xFF]
    while len(states) < MAX_PAYLOAD:
        states.append(states[-1] << 1 & 0xFF | _parity(states[-1] & WHITENING_TAPS))
    return bytes(states)


def _crc(payload: bytes) -> bytes:
    remainder = binascii.crc_hqx(payload[:-2], 0) ^ int.from_bytes(payload[-2:], "big")
    return remainder.to_bytes(2, "little")


def _header(length: int, coding_rate: int) -> list[int]:
    header = fields = length << 4 | coding_rate << 1 | 1  # the last bit announces a CRC
    header <<= 3
    for check in HEADER_CHECKS:
        header = header << 1 | _parity(fields & check)
    return [header >> shift & 0xF for shift in (16, 12, 8, 4, 0)]


@cache
def _codewords(coding_rate: int) -> np.ndarray:
    checks = (1, 2, 4, 8, *PARITY_CHECKS[coding_rate])
    return np.array([[_parity(nibble & check) for check in checks] for nibble in range(16)])


def _block(nibbles: list[int], size: int, coding_rate: int, spreading_factor: int) -> np.ndarray:
    words = _codewords(coding_rate)[nibbles + [0] * (size - len(nibbles))]
    chirp, bit = np.ogrid[: words.shape[1], :size]
    gray = words[(chirp + bit) % size, chirp]
    binary = np.bitwise_xor.accumulate(gray[:, ::-1], axis=1)[:, ::-1]
    values = (binary << bit).sum(axis=1) << (spreading_factor - size)
    return (values + 1) % (1 << spreading_factor)
