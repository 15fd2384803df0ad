"""LoRa packets."""

import numpy as np

from .lora_coding import encode
from .waveform import Waveform, phasor, symbol_clock

PUBLIC_SYNC, PRIVATE_SYNC = 0x34, 0x12
DELIMITER_CHIRPS = 2.25
LOW_RATE_CHIRP_SECONDS = 16e-3  # longer chirps carry two bits fewer


def lora(
    sample_rate: float,
    payload: bytes,
    spreading_factor: int = 7,
    bandwidth: float = 125e3,
    *,
    coding_rate: int = 1,
    preamble: int = 8,
    sync_word: int = PUBLIC_SYNC,
    downlink: bool = False,
) -> Waveform:
    """A packet with an explicit header and a CRC. A downlink has I and Q inverted."""
    chips = 1 << spreading_factor
    low_rate = chips / bandwidth > LOW_RATE_CHIRP_SECONDS
    opening = [0] * preamble + [8 * (sync_word >> 4), 8 * (sync_word & 0xF)]
    data = encode(payload, spreading_factor, coding_rate, low_rate)
    data_start = len(opening) + DELIMITER_CHIRPS
    clock = symbol_clock(data_start + len(data), bandwidth / chips, sample_rate)
    up, down, rest = np.split(clock, np.searchsorted(clock, [len(opening), data_start]))
    quarter_chirp = _chirp_cycles(np.array([0.25]), np.zeros(1), chips)
    cycles = np.concatenate(
        [
            _chirp_cycles(up, np.array(opening), chips),
            -_chirp_cycles(down - len(opening), np.zeros(3), chips),
            _chirp_cycles(rest - data_start, data, chips) - quarter_chirp,
        ]
    )
    return Waveform(
        phasor(-cycles if downlink else cycles),
        bandwidth,
        f"lora_sf{spreading_factor}",
        f"{bandwidth / 1e3:g} kHz, CR 4/{4 + coding_rate}, {len(payload)} bytes",
    )


def _chirp_cycles(clock: np.ndarray, shifts: np.ndarray, chips: int) -> np.ndarray:
    """The phase of a run of up-chirps. Each starts and ends at zero, so it is continuous."""
    index = np.minimum(clock.astype(np.intp), len(shifts) - 1)
    start = (shifts / chips)[index]
    position = clock - index + start
    position -= np.floor(position)
    return chips / 2 * (position * (position - 1) - start * (start - 1))
