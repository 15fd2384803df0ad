"""The figures of docs/technology.md: the shipped model, through `rfclass.classify`.

    python -m benchmarks.accuracy.technology [PART...] [--seed N]
    python -m benchmarks.accuracy.technology curve [--plot OUT.png]

All signals are simulated. The parts are the keys of PARTS and of technology_cases.CASES.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from gnuradio import rfclass
from gnuradio.rfclass.pipeline.workers import in_processes
from gnuradio.rfclass.signals import FOREIGN, TECHNOLOGIES, Receiver, Scene, random_scene
from matplotlib.figure import Figure

from .technology_cases import CASES
from .technology_scenes import Score, busy_scene, joined_late

RATE, SECONDS, MESSAGES = 1e6, 3.0, 10
CURVE_SNRS_DB = [-24, -20, -16, -12, -8, -4, 0, 5, 10, 20]
STRANGERS = tuple(kind for kind in FOREIGN if kind != "impulse")
CASE_SCENES = {
    "sigfox_at_once": 3,
    "sf7_inside_sf10": 40,
    "at_the_mirror": 40,
    "overloaded_dongle": 60,
}
WORKERS = 2

Maker = Callable[[Sequence[int]], Scene]


def mixed(snr_db: tuple[float, float], kinds: Sequence[str] = TECHNOLOGIES) -> Maker:
    return lambda seed: random_scene(seed, RATE, SECONDS, MESSAGES, kinds=kinds, snr_db=snr_db)


def idle(seed: Sequence[int]) -> Scene:
    """Half a minute of 8-bit noise, with a DC spike and six spurs."""
    receiver = Receiver.random(np.random.default_rng(seed), spurs=6)
    return random_scene(seed, RATE, 30, 0, receiver=replace(receiver, full_scale=12, bits=8))


PARTS: dict[str, tuple[Maker, int]] = {
    "clear": (mixed((10, 30)), 60),
    "strong": (mixed((25, 50)), 40),
    "weak": (mixed((0, 0)), 60),
    "joined": (lambda seed: joined_late(busy_scene(seed, RATE, 1.6, 2), 0.1), 60),
    "crowded": (lambda seed: busy_scene(seed, 4e6, 2.5, 4), 20),
    "foreign": (mixed((10, 30), STRANGERS), 30),
    "weak_foreign": (mixed((0, 0), STRANGERS), 30),
    "idle": (idle, 20),
} | {
    name: (lambda seed, case=case: case(np.random.default_rng(seed)), CASE_SCENES.get(name, 20))
    for name, case in CASES.items()
}


def _score_one(make: Maker, seed: Sequence[int]) -> tuple[Score, str]:
    scene = make(seed)
    score = Score().add(rfclass.classify(scene.samples, sample_rate=scene.sample_rate), scene.boxes)
    return score, score.faults(scene.sample_rate)


def score(make: Maker, count: int, arguments: argparse.Namespace) -> Score:
    total, seeds = Score(), [(arguments.seed, number) for number in range(count)]
    for seed, (one, faults) in zip(
        seeds, in_processes(partial(_score_one, make), seeds, WORKERS), strict=True
    ):
        total += one
        if faults and arguments.faults:
            print(f"  {seed}: {faults}")
    return total


def curve(arguments: argparse.Namespace) -> None:
    scores = [score(mixed((snr_db, snr_db)), 24, arguments) for snr_db in CURVE_SNRS_DB]
    figure = Figure(figsize=(7, 4), dpi=100, layout="constrained")
    axes = figure.subplots()
    print("dB", *CURVE_SNRS_DB, sep=" | ")
    for label, marker in zip(TECHNOLOGIES, "osD^v<>X", strict=True):
        shares = [100 * each.right[label] / each.sent[label] for each in scores]
        print(label, *(f"{share:.0f}" for share in shares), sep=" | ")
        axes.plot(CURVE_SNRS_DB, shares, marker=marker, markersize=4, label=label)
    print("extra", *(len(each.extra) for each in scores), sep=" | ")
    print("sent", *(each.sent.total() for each in scores), sep=" | ")
    axes.set(title="Shipped model (simulated)", xlabel="SNR in 125 kHz (dB)", ylabel="right (%)")
    axes.grid(alpha=0.3)
    axes.legend(fontsize=8)
    if arguments.plot:
        figure.savefig(arguments.plot)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--faults", action="store_true", help="List what was missed or extra.")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    for name in arguments.parts:
        if name == "curve":
            curve(arguments)
        else:
            print(f"{name}:", score(*PARTS[name], arguments), flush=True)


if __name__ == "__main__":
    main()
