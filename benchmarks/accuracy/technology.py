"""The figures of docs/technology.md: the shipped model, through `rfclass.classify`.

    python -m benchmarks.accuracy.technology [clear] [crowded] [joined] [strong] [foreign] [idle]
    python -m benchmarks.accuracy.technology curve [--ewine MODEL] [--plot OUT.png]
    python -m benchmarks.accuracy.technology real --folder FOLDER

FOLDER holds real recordings in LABEL/. All else is simulated.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from gnuradio import rfclass
from gnuradio.rfclass.models.card import UNKNOWN
from gnuradio.rfclass.models.file import load_model
from gnuradio.rfclass.recordings import find_labelled
from gnuradio.rfclass.signals import FOREIGN, TECHNOLOGIES, Receiver, Scene, random_scene
from matplotlib.figure import Figure

from .technology_scenes import Score, busy_scene, joined_late

SEED = 2027  # training draws from another
RATE, SECONDS, MESSAGES = 1e6, 3.0, 10
CURVE_SNRS_DB = [-24, -20, -16, -12, -8, -4, 0, 5, 10, 20]
SIMULATED = ("clear", "crowded", "joined", "strong", "foreign", "idle")


def score(scenes: Iterable[Scene]) -> Score:
    total = Score()
    for scene in scenes:
        total.add(rfclass.classify(scene.samples, sample_rate=scene.sample_rate), scene.boxes)
    return total


def scenes(
    count: int, snr_db: tuple[float, float], kinds: Sequence[str] = TECHNOLOGIES
) -> Iterable[Scene]:
    for number in range(count):
        yield random_scene((SEED, number), RATE, SECONDS, MESSAGES, kinds=kinds, snr_db=snr_db)


def clear(_: argparse.Namespace) -> None:
    print("1 MS/s, 10 to 30 dB:", score(scenes(60, (10, 30))))
    print("1 MS/s, 0 dB:", score(scenes(60, (0, 0))))


def crowded(_: argparse.Namespace) -> None:
    busy = (busy_scene((SEED, number), 4e6, 2.5, 4) for number in range(20))
    print("4 MS/s, four at once:", score(busy))


def joined(_: argparse.Namespace) -> None:
    busy = (joined_late(busy_scene((SEED, number), RATE, 1.6, 2), 0.1) for number in range(60))
    print("1 MS/s, two on the air from the first sample:", score(busy))


def strong(_: argparse.Namespace) -> None:
    print("1 MS/s, 25 to 50 dB:", score(scenes(40, (25, 50))))


def foreign(_: argparse.Namespace) -> None:
    kinds = [kind for kind in FOREIGN if kind != "impulse"]
    print("foreign signals, 10 to 30 dB:", score(scenes(30, (10, 30), kinds)))
    print("foreign signals, 0 dB:", score(scenes(30, (0, 0), kinds)))


def idle(_: argparse.Namespace) -> None:
    for number in range(3):
        receiver = Receiver.random(np.random.default_rng((SEED, number)), spurs=6)
        scene = random_scene(
            (SEED, number), RATE, 60, 0, receiver=replace(receiver, full_scale=12, bits=8)
        )
        events = rfclass.classify(scene.samples, sample_rate=RATE)
        print(f"a minute of noise, a DC spike and six spurs: {len(events)} events")


def real(arguments: argparse.Namespace) -> None:
    for item in find_labelled(arguments.folder):
        airtime = Counter[str]()
        for event in rfclass.classify(item.recording):
            airtime[event.label] += event.sample_count
        labels = [label for label, _ in airtime.most_common()]
        right = labels[:1] == [item.label] and (item.label != UNKNOWN or len(labels) == 1)
        print("right" if right else "WRONG", item.label, Path(item.recording.name).name, *labels)


def curve(arguments: argparse.Namespace) -> None:
    scores = [score(scenes(24, (snr_db, snr_db))) for snr_db in CURVE_SNRS_DB]
    by_class = {
        label: [each.right[label] / each.sent[label] for each in scores] for label in TECHNOLOGIES
    }
    by_model = {"shipped model, by transmission": np.mean(list(by_class.values()), axis=0)}
    if arguments.ewine:
        from .technology_ewine import accuracy

        snapshot, vote = accuracy(load_model(arguments.ewine), CURVE_SNRS_DB, 24, SEED).T
        by_model |= {"eWINE CNN, by vote": vote, "eWINE CNN, by snapshot": snapshot}
    print("dB", *CURVE_SNRS_DB, sep=" | ")
    for name, shares in (by_class | by_model).items():
        print(name, *(f"{100 * share:.0f}" for share in shares), sep=" | ")
    print("extra", *(len(each.extra) for each in scores), sep=" | ")
    print("sent", *(each.sent.total() for each in scores), sep=" | ")
    if arguments.plot:
        plot(by_class, by_model, arguments.plot)


def plot(by_class: dict, by_model: dict, path: Path) -> None:
    figure = Figure(figsize=(11, 4), dpi=100, layout="constrained")
    panels = {"Shipped model, each class": by_class, "Mean of the eight classes": by_model}
    for axes, (title, curves) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for (name, shares), marker in zip(curves.items(), "osD^v<>X", strict=False):
            axes.plot(
                CURVE_SNRS_DB, 100 * np.array(shares), marker=marker, markersize=4, label=name
            )
        axes.set(
            title=f"{title} (simulated)",
            xlabel="SNR in 125 kHz (dB)",
            ylabel="right (%)",
            ylim=(-3, 103),
        )
        axes.grid(alpha=0.3)
        axes.legend(fontsize=8)
    figure.savefig(path)


def main() -> None:
    parts = {
        part.__name__: part for part in (clear, crowded, joined, strong, foreign, idle, curve, real)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=SIMULATED)
    for option in ("--folder", "--ewine", "--plot"):
        parser.add_argument(option, type=Path)
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments)


if __name__ == "__main__":
    main()
