"""The highest rate that `rfclass live` holds for a minute, through the real UHD driver.

The software N210 shares the cores, and takes a good part of one at high rates.
"""

import tempfile
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from gnuradio import rfclass
from gnuradio.rfclass.signals import Fleet, random_scene
from gnuradio.rfclass.synthesis import write_fleet
from tests.support.fake_n210 import FakeN210
from tests.support.sensor import live

from ..harness import Row
from ..peers import carrier, random_model

RATES = [100e6 / decimation for decimation in (100, 50, 40, 32, 25, 20, 16, 12, 10, 8, 6, 5, 4)]
TRIAL_S, HOLD_S = 4, 60
MOST_LOST = 0.001  # by the driver, when it is kept waiting for a core

Air = Callable[[float], np.ndarray]


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_fleet(folder / "fleet", Fleet(), range(5), range(1), packets=20)
        rfclass.train(folder / "fleet", folder / "fleet.pt", architecture="fingerprint")
        cvnn = random_model(folder / "cvnn.pt", sample_rate=None).path
        ewine = random_model(folder / "ewine.pt", "ewine", 8, sample_rate=None).path
        for what, air, options in [
            ("CVNN, every window", lambda _: carrier(1 << 20), ["--model", cvnn, "--threads", 2]),
            (
                "eWINE, every snapshot",
                lambda _: carrier(1 << 20),
                ["--model", ewine, "--threads", 2],
            ),
            ("shipped model, crowded air", _crowded, []),
            ("fingerprints, resampled to 500 kS/s", _fleet, ["--model", folder / "fleet.pt"]),
        ]:
            holds = partial(_holds, folder / "air.cf32", air, options)
            count = bisect_left(RATES, True, key=lambda rate, holds=holds: not holds(rate, TRIAL_S))
            held = next((rate for rate in reversed(RATES[:count]) if holds(rate, HOLD_S)), 0)
            yield Row(what, held / 1e6, "MS/s")


def _crowded(rate: float) -> np.ndarray:
    return random_scene(
        0, rate, 1, 12, kinds=["lora_sf7", "lora_sf8", "lora_sf9", "ieee802154g"]
    ).samples


def _fleet(rate: float) -> np.ndarray:
    return Fleet(sample_rate=rate).record(0, 1, packets=4).samples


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
    return kept_up and not totals["skipped"] and totals["lost"] <= MOST_LOST * totals["classified"]
