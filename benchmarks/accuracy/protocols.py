"""The FSK, O-QPSK and WiFi labels through `classify`: against SNR, on foreign frames, on real air.

python -m benchmarks.accuracy.protocols curve | foreign | real FOLDER
"""

import argparse
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from gnuradio import rfclass
from gnuradio.rfclass.signals import Air, Receiver, Waveform, random_message
from gnuradio.rfclass.signals.fsk import fsk
from gnuradio.rfclass.signals.scene import MAX_ECHO_DELAY, USABLE_BAND
from gnuradio.rfclass.signals.waveform import Rng, random_bits

from .technology_scenes import Score

SEED = 2027
SUB_GHZ_DB = (-4, 0, 5, 10, 20)
CURVES = {
    "ieee802154g": (1e6, SUB_GHZ_DB),
    "wmbus": (1e6, SUB_GHZ_DB),
    "zwave": (1e6, SUB_GHZ_DB),
    "ble": (4e6, (10, 15, 20, 25, 30)),
    "ieee802154": (8e6, (10, 15, 20, 25, 30)),
    "wifi": (20e6, (15, 20, 25, 30, 40)),
}
LOOK_ALIKES = ((40e3, 1.0), (50e3, 0.5), (50e3, 1.0), (100e3, 0.5), (100e3, 1.0), (200e3, 0.5))
PAUSE_SAMPLES, LEAD_SECONDS = 30_000, 0.1


def score(make: Callable[[Rng], Waveform], rate: float, snr_db: float, count: int) -> Score:
    """One after another, each with its own offset and echoes, through a random receiver."""
    rng = np.random.default_rng([SEED, round(100 + snr_db)])
    waveforms, start = [make(rng) for _ in range(count)], round(LEAD_SECONDS * rate)
    total = start + sum(len(each.samples) + PAUSE_SAMPLES for each in waveforms)
    air = Air(rng, rate, total / rate)
    for waveform in waveforms:
        frequency = rng.uniform(-0.5, 0.5) * (USABLE_BAND * rate - waveform.bandwidth)
        echo_delay = min(MAX_ECHO_DELAY, 1 / waveform.bandwidth)
        start = air.add(waveform, start, frequency, snr_db, echo_delay=echo_delay).stop
        start += PAUSE_SAMPLES
    scene = air.received(Receiver.random(rng))
    return Score().add(rfclass.classify(scene.samples, sample_rate=rate), scene.boxes)


def _message(kind: str, rate: float, rng: Rng) -> Waveform:
    return random_message(rng, kind, rate, USABLE_BAND * rate)[0]


def _look_alike(rng: Rng) -> Waveform:
    """A known rate, deviation and preamble, and then random bits."""
    rate, index = LOOK_ALIKES[rng.integers(len(LOOK_ALIKES))]
    bits = np.append(np.tile([0, 1], 4 * rng.choice([4, 8, 12])), random_bits(rng, 400))
    return fsk(1e6, bits, rate, index * rate / 2, bt=(None, 0.5)[rng.integers(2)])


def _named(result: Score) -> Counter[str]:
    return Counter(event.label for event in result.extra if event.label != "unknown")


def curve(arguments: argparse.Namespace) -> None:
    for kind in arguments.kinds or CURVES:
        rate, snrs_db = CURVES[kind]
        scores = {
            db: score(partial(_message, kind, rate), rate, db, arguments.count) for db in snrs_db
        }
        wrong = sum(map(_named, scores.values()), Counter[str]())
        cells = (f"{db} dB: {each.accuracy:.0%}" for db, each in scores.items())
        print(kind, *cells, f"extra labels: {dict(wrong)}", sep=" | ")


def foreign(arguments: argparse.Namespace) -> None:
    makers = {kind: partial(_message, kind, 1e6) for kind in ("fsk", "gfsk")}
    for name, make in (makers | {"look-alikes": _look_alike}).items():
        cells = (
            f"{db} dB: {dict(_named(score(make, 1e6, db, arguments.count)))}" for db in (0, 5, 20)
        )
        print(f"labels on {arguments.count} of {name}", *cells, sep=" | ")


def real(arguments: argparse.Namespace) -> None:
    """For each folder, in how many files each label was given."""
    for folder in sorted({path.parent for path in arguments.folder.rglob("*k.c*")}):
        paths = sorted(folder.glob("*k.c*"))
        labels = Counter(
            label for path in paths for label in {event.label for event in rfclass.classify(path)}
        )
        print(folder.relative_to(arguments.folder), len(paths), dict(labels), sep=" | ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["curve", "foreign", "real"])
    parser.add_argument("folder", nargs="?", type=Path, default=Path())
    parser.add_argument("--kinds", nargs="+", choices=list(CURVES))
    parser.add_argument("--count", type=int, default=100)
    arguments = parser.parse_args()
    {"curve": curve, "foreign": foreign, "real": real}[arguments.measure](arguments)


if __name__ == "__main__":
    main()
