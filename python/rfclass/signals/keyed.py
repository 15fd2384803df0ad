"""The waveform of a protocol that is a row of data."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..protocol_row import Row
from .fsk import fsk
from .ook import pulses
from .waveform import Rng, Waveform, bits_of, manchester, random_bits

PAYLOAD_BYTES = (8, 48)
THREE_OF_SIX = (22, 13, 14, 11, 28, 25, 26, 19, 44, 37, 38, 35, 52, 49, 50, 41)  # for each nibble


def _three_of_six(bits: np.ndarray) -> np.ndarray:
    nibbles = bits.reshape(-1, 4) @ [8, 4, 2, 1]
    return np.concatenate([bits_of(THREE_OF_SIX[nibble], 6) for nibble in nibbles])


CODINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "nrz": np.asarray,
    "manchester": manchester,
    "three of six": _three_of_six,
}


def keyed(rng: Rng, sample_rate: float, row: Row) -> Waveform:
    """The preamble, a sync word and random bytes, at a rate within the row's tolerance."""
    header = np.array(list(row.preamble + str(rng.choice(row.syncs))), np.uint8)
    payload = CODINGS[row.coding](random_bits(rng, 8 * int(rng.integers(*PAYLOAD_BYTES))))
    chips = np.concatenate([header, payload])
    rate = row.rate * (1 + row.tolerance * rng.triangular(-1, 0, 1))
    if row.deviations:
        waveform = fsk(sample_rate, chips, rate, float(rng.choice(row.deviations)), bt=row.bt)
    else:
        waveform = pulses(sample_rate, chips, rate)
    return replace(waveform, label=row.label, description=f"{row.name}, {waveform.description}")
