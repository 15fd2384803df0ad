"""Sigfox uplink messages: DBPSK at 100 or 600 baud, sent three times."""

import binascii

import numpy as np

from .waveform import Rng, Waveform, bits_of, convolved_bits, symbol_clock

BAUD = 100.0
PREAMBLE = 0xAAAAA
# For each payload size in bytes, the frame type of each repeat.
FRAME_TYPES = {
    0: (0x06B, 0x6E0, 0x034),
    1: (0x08D, 0x0D2, 0x302),
    4: (0x35F, 0x598, 0x5A3),
    8: (0x611, 0x6BF, 0x72C),
    12: (0x94C, 0x971, 0x997),
}
CONTROL_TYPES = {8: (0xF67, 0xFC9, 0x11BE)}  # the last one also sets the preamble's last bit
REPEAT_CODES = ((1,), (1, 1, 1), (1, 0, 1))
OVERHEAD_BYTES = 8  # flags, counter, device and authentication tag, all drawn at random


def sigfox_frames(rng: Rng, payload_bytes: int = 12) -> list[np.ndarray]:
    """The bits of a message's three repeats. `payload_bytes` is 0, 1, 4, 8 or 12."""
    body = rng.bytes(OVERHEAD_BYTES + payload_bytes)
    body += (binascii.crc_hqx(body, 0) ^ 0xFFFF).to_bytes(2, "big")
    bits = np.unpackbits(np.frombuffer(body, np.uint8))
    return [
        np.concatenate([bits_of(PREAMBLE << 12 | frame_type, 32), convolved_bits(bits, code)])
        for frame_type, code in zip(FRAME_TYPES[payload_bytes], REPEAT_CODES, strict=True)
    ]


def sigfox(
    sample_rate: float, bits: np.ndarray, *, baud: float = BAUD, smoothing: float = 0.7
) -> Waveform:
    """One frame. A 0 reverses the phase, through zero, over `smoothing` of a symbol."""
    levels = np.concatenate([[0, 1], np.cumprod(2.0 * bits - 1), [0]]).astype(np.float32)
    clock = symbol_clock(len(levels) - 2 + smoothing, baud, sample_rate)
    index = clock.astype(np.intp)
    progress = np.minimum((clock - index).astype(np.float32) / np.float32(smoothing), 1)
    envelope = levels[index] + np.diff(levels)[index] * np.sin(np.pi / 2 * progress) ** 2
    envelope /= np.sqrt(np.mean(envelope**2))
    return Waveform(
        envelope.astype(np.complex64), 2 * baud, "sigfox", f"{baud:g} baud, {len(bits)} bits"
    )
