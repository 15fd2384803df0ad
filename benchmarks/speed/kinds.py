"""`teach` and `discover`, and running what was taught, beside `classify` on the same files.

Parts: small, large.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from gnuradio.rfclass.signals import Air
from gnuradio.rfclass.signals.fsk import fsk
from gnuradio.rfclass.signals.ook import ook
from gnuradio.rfclass.signals.waveform import random_bits

from ..harness import Row, command_seconds, on_cores

SIZES = {"small": (2, 3, 1), "large": (16, 6, 8)}  # kinds, recordings of each, bursts in each
PARTS = tuple(SIZES)
RATE, SPACING_S = 250e3, 0.25


def measure(*parts: str) -> Iterator[Row]:
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory() as name, on_cores(1):
            yield from _rows(Path(name), *SIZES[part])


def _rows(folder: Path, kinds: int, recordings: int, bursts: int) -> Iterator[Row]:
    files = [
        _record(folder / "set" / f"kind{kind}", kind, take, bursts)
        for kind in range(kinds)
        for take in range(recordings)
    ]
    plain, model = command_seconds("rfclass", "classify", *files, repeats=1), folder / "kinds.pt"
    for what, arguments in {
        f"`teach`, {kinds} kinds, {len(files) * bursts} bursts": [
            "teach",
            folder / "set",
            "-o",
            model,
        ],
        "  `classify` with them": ["classify", *files, "--model", model],
        "  `discover`": ["discover", *files],
        "  `discover -o`, with its sheet": ["discover", *files, "-o", folder / "found"],
    }.items():
        seconds = command_seconds("rfclass", *arguments, repeats=1)
        yield Row(what, seconds, "s", "`classify`", plain, lower_is_better=True)


def _record(folder: Path, kind: int, take: int, bursts: int) -> Path:
    rng, symbol_rate = np.random.default_rng([kind, take]), 1.5e3 * 1.4 ** (kind // 2)
    air = Air(rng, RATE, SPACING_S * (bursts + 1))
    for number in range(bursts):
        bits = random_bits(rng, 64)
        sent = fsk(RATE, bits, symbol_rate, 25e3) if kind % 2 else ook(RATE, bits, symbol_rate)
        air.add(sent, round((number + 0.6) * SPACING_S * RATE), rng.uniform(-5e4, 5e4), 20)
    folder.mkdir(parents=True, exist_ok=True)
    air.received().samples.tofile(file := folder / f"{take}_433.92M_250k.cf32")
    return file
