"""`./run python -m benchmarks.accuracy.sweep [SECONDS [SEED]]`: survey 902 to 928 MHz at 4 MS/s.

`rfclass live` sweeps a simulated band on the software N210, through the real UHD driver, and
`rfclass report` says which channels are in use and how busy they are.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from gnuradio.rfclass.text import aligned
from tests.support.bursts import of_type
from tests.support.fake_n210 import FakeN210
from tests.support.sensor import RFCLASS, live
from tests.support.wide_band import Channel, airtime_in, centre_of, listened_to, write_wide_band

RATE, LOWEST, HIGHEST, CHANNEL_COUNT = 4e6, 902e6, 928e6, 20
RASTER_HZ, NEAR_HZ = 400e3, 100e3
LABELS = ("lora_sf7", "ieee802154g", "lora_sf8", "ieee802154g")
HEADINGS = (
    "MHz",
    "sent",
    "found",
    "off kHz",
    "heard s",
    "duty %",
    "while heard",
    "reported",
    "error",
)


def random_channels(rng: np.random.Generator) -> list[Channel]:
    places = rng.choice(np.arange(LOWEST + 200e3, HIGHEST, RASTER_HZ), CHANNEL_COUNT, replace=False)
    return [
        Channel(place, label, rng.uniform(0.03, 0.2), rng.uniform(12, 30))
        for place, label in zip(np.sort(places), np.resize(LABELS, CHANNEL_COUNT), strict=True)
    ]


def main(seconds: float, seed: int) -> None:
    channels = random_channels(np.random.default_rng(seed))
    with tempfile.TemporaryDirectory() as name:
        band, store, page = (Path(name, file) for file in ("band.npz", "site.db", "site.html"))
        truth = write_wide_band(band, channels, RATE, seconds + 10, seed)
        options = "--seconds", seconds, "--store", store
        with (
            FakeN210(band, seconds=seconds + 60) as radio,
            live(radio, RATE, *options, frequency=f"{LOWEST}:{HIGHEST}") as sensor,
        ):
            sensor.end()
        command = [RFCLASS, "report", store, "-o", page, "--json"]
        reported = json.loads(subprocess.check_output(command))["channels"]
    rows, errors = [HEADINGS], []
    for channel, (starts, length) in truth.items():
        spans = listened_to(channel.frequency, sensor.events)
        heard = sum(stop - start for start, stop in spans)
        near = [each for each in reported if abs(each["frequency"] - channel.frequency) < NEAR_HZ]
        duty = sum(each["duty_cycle"] for each in near)
        sampling_error = (channel.duty_cycle * length / heard) ** 0.5  # of a Poisson count
        errors.append((duty - channel.duty_cycle) / sampling_error)
        duties = channel.duty_cycle, airtime_in(spans, starts, length) / heard, duty
        rows.append(
            (
                f"{channel.frequency / 1e6:.1f}",
                channel.label,
                str(len(near)),
                " ".join(f"{(each['frequency'] - channel.frequency) / 1e3:+.1f}" for each in near),
                f"{heard / RATE:.1f}",
                *(f"{100 * each:.1f}" for each in duties),
                f"{errors[-1]:+.1f}",
            )
        )
    print(aligned(rows, left=(1,)))
    places = np.array([channel.frequency for channel in channels])
    heard_at = [centre_of(event) for event in of_type(sensor.events)]
    strays = sum(np.abs(places - centre).min() > NEAR_HZ for centre in heard_at)
    totals = {key: sensor.events[-1][key] / RATE for key in ("skipped", "lost", "settling")}
    print(f"{len(reported)} channels reported; {strays} of {len(heard_at)} events on no channel")
    print(f"errors in sampling errors: mean {np.mean(errors):+.2f}, deviation {np.std(errors):.2f}")
    missed = [f"{value:.2f} s {key}" for key, value in totals.items()]
    print(*missed, f"{sensor.events[-1]['dropped']} bursts dropped", sep=", ")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 120, int(sys.argv[2]) if sys.argv[2:] else 0)
