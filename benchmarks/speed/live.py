"""The highest rate that `rfclass live` holds for a minute, through the real UHD driver.

It holds a rate if it skips no sample and leaves no burst unjudged. The software N210 shares the
cores, and takes a good part of one at high rates. BENCH_HOLD_S sets another time than the minute.

Parts: sparse, busy, fingerprints-sparse, fingerprints-busy, isolate-sparse, isolate-busy, cvnn,
ewine.
"""

import os
import tempfile
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
from gnuradio.rfclass.signals import Fleet
from tests.support.fake_n210 import FakeN210
from tests.support.sensor import live

from ..air import fleet_model, lora_radios, meters
from ..harness import Row
from ..peers import carrier, random_model

RATES = [100e6 / decimation for decimation in (100, 50, 40, 32, 25, 20, 16, 12, 10, 8, 6, 5, 4)]
TRIAL_S, HOLD_S = 3, float(os.environ.get("BENCH_HOLD_S", 60))
MOST_LOST = 0.001  # by the driver, when it is kept waiting for a core
LOOP_S = 0.5
SPARSE = 10  # packets a second
BUSY_METERS, BUSY_LORA = 100e-6, 20e-6  # packets a second, for each sample a second

Air = Callable[[float], np.ndarray]


def _sparse(packets: Callable) -> tuple[str, Air]:
    return f"{SPARSE} packets/s", lambda rate: packets(rate, LOOP_S, int(SPARSE * LOOP_S)).samples


def _busy(packets: Callable, density: float) -> tuple[str, Air]:
    what = f"{density * 1e6:g} packets/s for each MS/s"
    return what, lambda rate: packets(rate, LOOP_S, int(density * rate * LOOP_S)).samples


CASES = {
    "sparse": ("shipped", *_sparse(meters)),
    "busy": ("shipped", *_busy(meters, BUSY_METERS)),
    "fingerprints-sparse": ("fingerprints", *_sparse(lora_radios)),
    "fingerprints-busy": ("fingerprints", *_busy(lora_radios, BUSY_LORA)),
    "isolate-sparse": ("isolate", *_sparse(meters)),
    "isolate-busy": ("isolate", *_busy(meters, BUSY_METERS)),
    "cvnn": ("cvnn", "every window", lambda _: carrier(1 << 20)),
    "ewine": ("ewine", "every snapshot", lambda _: carrier(1 << 20)),
}
PARTS = tuple(CASES)


def measure(*parts: str) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        for model, traffic, air in (CASES[part] for part in parts or PARTS):
            holds = partial(_holds, Path(name, "air.cf32"), air, _options(model, Path(name)))
            count = bisect_left(RATES, True, key=lambda rate, holds=holds: not holds(rate, TRIAL_S))
            held = next((rate for rate in reversed(RATES[:count]) if holds(rate, HOLD_S)), 0)
            yield Row(f"{model}, {traffic}, for {HOLD_S:g} s", held / 1e6, "MS/s")


@cache
def _options(model: str, folder: Path) -> list[object]:
    path = folder / f"{model}.pt"
    match model:
        case "fingerprints":
            return ["--model", fleet_model(folder)]
        case "isolate":
            return ["--model", random_model(path, sample_rate=400e3).path, "--isolate"]
        case "cvnn" | "ewine":
            classes = 20 if model == "cvnn" else 8
            return ["--model", random_model(path, model, classes, sample_rate=None).path]
    return []


def _holds(file: Path, air: Air, options: list[object], rate: float, seconds: float) -> bool:
    samples = air(rate)
    (samples / (2 * np.abs(samples).max())).astype(np.complex64).tofile(file)
    with (
        FakeN210(file, loop=True) as radio,
        live(radio, rate, *options, "--seconds", seconds, frequency=Fleet().frequency) as sensor,
    ):
        sensor.end()
    totals = sensor.events[-1]
    kept_up = totals["queue_peak"] < rate / 2 and totals["classified"] > 0.97 * rate * seconds
    left_out = totals["skipped"] or totals["dropped"]
    return kept_up and not left_out and totals["lost"] <= MOST_LOST * totals["classified"]
