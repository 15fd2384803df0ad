"""FSK and GFSK, and the IEEE 802.15.4g SUN FSK frame."""

import binascii
from dataclasses import replace
from functools import cache

import numpy as np

from .waveform import Waveform, bits_of, convolved_bits, phasor, symbol_clock

UNCODED_DELIMITERS = (0x904E, 0x7A0E)
CODED_DELIMITERS = (0x6F4E, 0x632D)
CODE_POLYNOMIALS = ((1, 0, 1, 1), (1, 1, 1, 1))
WHITENED_FLAG = 1 << 11
SHAPING_STEPS = 32  # points a symbol at which the Gaussian filter is worked out


def fsk(
    sample_rate: float,
    symbols: np.ndarray,
    symbol_rate: float,
    deviation: float,
    *,
    bt: float | None = None,
    levels: int = 2,
) -> Waveform:
    """Continuous-phase FSK with outer tones at +-`deviation`; GFSK if `bt` is given."""
    tones = np.repeat(2.0 * symbols / (levels - 1) - 1, SHAPING_STEPS)
    if bt is not None:
        time = np.arange(-2 * SHAPING_STEPS, 2 * SHAPING_STEPS + 1) / SHAPING_STEPS
        pulse = np.exp(-2 * (np.pi * bt * time) ** 2 / np.log(2))
        tones = np.convolve(np.pad(tones, len(time) // 2, "edge"), pulse / pulse.sum(), "valid")
    cycles = np.concatenate([[0], np.cumsum(tones)]) * deviation / symbol_rate / SHAPING_STEPS
    clock = symbol_clock(len(tones), symbol_rate * SHAPING_STEPS, sample_rate)
    return Waveform(
        phasor(np.interp(clock, np.arange(len(cycles)), cycles)),
        2 * deviation + symbol_rate,
        description=f"{levels}-FSK, {symbol_rate / 1e3:.4g} kBd, +-{deviation / 1e3:.4g} kHz",
    )


def sun_fsk(
    sample_rate: float,
    payload: bytes,
    symbol_rate: float = 50e3,
    index: float = 1.0,
    *,
    bt: float | None = 0.5,
    preamble_bytes: int = 8,
    delimiter: int = UNCODED_DELIMITERS[0],
) -> Waveform:
    """A whitened SUN FSK frame; convolutionally coded if its delimiter says so."""
    body = payload + binascii.crc32(payload).to_bytes(4, "little")
    header = bits_of(WHITENED_FLAG | len(body), 16)
    bits = np.concatenate([header, np.unpackbits(np.frombuffer(body, np.uint8), bitorder="little")])
    clear = len(header)
    if delimiter in CODED_DELIMITERS:
        tailed = np.pad(bits, (0, 8))
        bits = 1 - np.stack([convolved_bits(tailed, code) for code in CODE_POLYNOMIALS], 1).ravel()
        clear *= 2
    bits[clear:] ^= np.resize(pn9(), len(bits) - clear)
    frame = np.concatenate([np.tile([0, 1], 4 * preamble_bytes), bits_of(delimiter, 16), bits])
    waveform = fsk(sample_rate, frame, symbol_rate, index * symbol_rate / 2, bt=bt)
    return replace(waveform, label="ieee802154g")


@cache
def pn9() -> np.ndarray:
    """One period of the whitening sequence, x^9 + x^5 + 1."""
    bits = [1] * 9
    while len(bits) < 9 + 511:
        bits.append(bits[-9] ^ bits[-4])
    return np.array(bits[9:], np.uint8)
