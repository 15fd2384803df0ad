"""LoRa packets."""

import numpy as np

from ..arrays import Samples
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
    samples_a_chip = sample_rate / bandwidth
    modulate = _from_table if samples_a_chip % 1 == 0 else _from_formula
    samples = modulate(np.array(opening), data, chips, samples_a_chip)
    return Waveform(
        samples.conj() if downlink else samples,
        bandwidth,
        f"lora_sf{spreading_factor}",
        f"{bandwidth / 1e3:g} kHz, CR 4/{4 + coding_rate}, {len(payload)} bytes",
    )


def _from_formula(opening: np.ndarray, data: np.ndarray, chips: int, step: float) -> Samples:
    """`step` is the samples a chip. The delimiter's last quarter makes whole turns."""
    data_start = len(opening) + DELIMITER_CHIRPS
    clock = symbol_clock(data_start + len(data), 1, chips * step)
    up, down, rest = np.split(clock, np.searchsorted(clock, [len(opening), data_start]))
    cycles = [
        _chirp_cycles(up, opening, chips),
        -_chirp_cycles(down - len(opening), np.zeros(3), chips),
        _chirp_cycles(rest - data_start, data, chips),
    ]
    return phasor(np.concatenate(cycles))


def _from_table(opening: np.ndarray, data: np.ndarray, chips: int, step: float) -> Samples:
    """The same but faster, where every chirp is a rotation of one."""
    length = int(chips * step)
    base = np.tile(phasor(_chirp_cycles(np.arange(length) / length, np.zeros(1), chips)), 3)
    starts = (np.concatenate([opening, data]) * step).astype(int)
    chirps = [base[start : start + length] * base[start].conjugate() for start in starts]
    chirps.insert(len(opening), base[: int(DELIMITER_CHIRPS * length)].conj())
    return np.concatenate(chirps)


def _chirp_cycles(clock: np.ndarray, shifts: np.ndarray, chips: int) -> np.ndarray:
    """The phase of a run of up-chirps. Each starts and ends at zero, so it is continuous."""
    index = np.minimum(clock.astype(np.intp), len(shifts) - 1)
    start = (shifts / chips)[index]
    position = clock - index + start
    position -= np.floor(position)
    return chips / 2 * (position * (position - 1) - start * (start - 1))
