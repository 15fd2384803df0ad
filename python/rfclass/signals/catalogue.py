"""Random transmissions by name: the known protocols in their variants, and foreign signals."""

from collections.abc import Callable
from functools import partial

from ..errors import RfclassError
from .foreign import FOREIGN
from .fsk import CODED_DELIMITERS, UNCODED_DELIMITERS, sun_fsk
from .keyed import keyed
from .lora import PRIVATE_SYNC, PUBLIC_SYNC, lora
from .ofdm import wifi
from .oqpsk import oqpsk
from .sigfox import FRAME_TYPES, sigfox, sigfox_frames
from .table import ROWS
from .waveform import Rng, Waveform, log_uniform

TECHNOLOGIES = ("sigfox", *(f"lora_sf{factor}" for factor in range(7, 13)), "ieee802154g")
SIGFOX_BAUDS = {"sigfox": 100.0, "sigfox_600": 600.0}
LORA_BANDWIDTHS = (125e3, 125e3, 125e3, 250e3, 500e3)  # repeated as they are met on the air
SUN_MODES = ((50e3, 1.0), (50e3, 1.0), (50e3, 0.5), (100e3, 0.5), (100e3, 1.0), (150e3, 0.5),
             (200e3, 0.5), (200e3, 1.0))  # fmt: skip
SUN_DELIMITERS = (UNCODED_DELIMITERS[0],) * 4 + UNCODED_DELIMITERS + CODED_DELIMITERS
MAX_DRAWS = 40


def random_message(
    rng: Rng, kind: str, sample_rate: float, max_bandwidth: float | None = None
) -> list[Waveform]:
    """One message of a kind in KINDS: three repeats for Sigfox, else one transmission."""
    if kind not in KINDS:
        raise RfclassError(f"no signal is called {kind!r}; choose from {', '.join(KINDS)}")
    if kind in SIGFOX_BAUDS:
        smoothing, baud = rng.uniform(0.3, 1.0), SIGFOX_BAUDS[kind]
        frames = sigfox_frames(rng, int(rng.choice(list(FRAME_TYPES))))
        return [sigfox(sample_rate, bits, baud=baud, smoothing=smoothing) for bits in frames]
    for _ in range(MAX_DRAWS):
        waveform = _MAKERS[kind](rng, sample_rate)
        if waveform.bandwidth <= (max_bandwidth or sample_rate) or kind == "impulse":
            return [waveform]
    raise RfclassError(f"{kind} does not fit in the band at {sample_rate:g} S/s; raise the rate")


def _any_row(label: str, rng: Rng, sample_rate: float) -> Waveform:
    rows = [row for row in ROWS if row.label == label]
    return keyed(rng, sample_rate, rows[rng.integers(len(rows))])


def _sun(rng: Rng, sample_rate: float) -> Waveform:
    symbol_rate, index = SUN_MODES[rng.integers(len(SUN_MODES))]
    return sun_fsk(
        sample_rate,
        rng.bytes(int(log_uniform(rng, 5, 250))),
        symbol_rate,
        index,
        bt=(None, 0.5, 0.5, 1.0, 2.0)[rng.integers(5)],
        preamble_bytes=int(rng.choice([4, 8, 8, 12, 16, 24])),
        delimiter=int(rng.choice(SUN_DELIMITERS)),
    )


def _lora(factor: int, rng: Rng, sample_rate: float) -> Waveform:
    return lora(
        sample_rate,
        rng.bytes(int(log_uniform(rng, 4, 40))),
        factor,
        float(rng.choice(LORA_BANDWIDTHS)),
        coding_rate=int(rng.integers(1, 5)),
        preamble=int(rng.choice([6, 8, 8, 8, 10, 12])),
        sync_word=int(rng.choice([PUBLIC_SYNC, PRIVATE_SYNC])),
        downlink=rng.random() < 0.2,
    )


_MAKERS: dict[str, Callable[[Rng, float], Waveform]] = {
    **{f"lora_sf{factor}": partial(_lora, factor) for factor in range(5, 13)},
    **{row.label: partial(_any_row, row.label) for row in ROWS},
    **{row.name: partial(keyed, row=row) for row in ROWS},
    "ieee802154g": _sun,  # whole frames, with header, whitening and code
    "ieee802154": lambda rng, rate: oqpsk(rate, rng.bytes(int(log_uniform(rng, 5, 128)))),
    "wifi": lambda rng, rate: wifi(rng, rate, int(log_uniform(rng, 20, 400))),
    **FOREIGN,
}
KINDS = tuple(dict.fromkeys([*TECHNOLOGIES, *SIGFOX_BAUDS, *_MAKERS]))
