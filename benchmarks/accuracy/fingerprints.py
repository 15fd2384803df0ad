"""The simulated figures of docs/fingerprints.md: the fingerprint model beside the CVNN.

python -m benchmarks.accuracy.fingerprints [--arch ...] [--fleet ...] [--streams]
                                           [--reliability PICTURE]
"""

import argparse
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from gnuradio.rfclass.models.file import Model, load_model
from gnuradio.rfclass.recordings import Labelled, Recording
from gnuradio.rfclass.signals import STANDARDS, Fleet
from gnuradio.rfclass.synthesis import write_fleet
from gnuradio.rfclass.training.config import TrainConfig
from gnuradio.rfclass.training.evaluation import evaluate
from gnuradio.rfclass.training.fingerprint import enrolled, fit
from gnuradio.rfclass.training.train import train
from matplotlib.figure import Figure

from .fingerprint_scenes import (
    grouped_in_turn,
    heard_in,
    hopping_answers,
    judged_in_turn,
    main_name,
    outcome,
    show,
    tally,
)

SEED = 2027  # no design choice was made on it
UNITS, STRANGERS = range(25), range(25, 30)
LATER_DAYS, PACKETS_A_LATER_DAY = range(1, 5), 3
BINS = (0.2, 0.4, 0.6, 0.8, 0.95, 0.99)


def trained(directory: Path, architecture: str) -> Model:
    with tempfile.TemporaryDirectory() as scratch:
        train(directory, Path(scratch, "model.pt"), TrainConfig(architecture))
        return load_model(Path(scratch, "model.pt"))


def heard(fleet: Fleet, units: Iterable[int], days: Iterable[int], packets: int) -> list[Labelled]:
    """Packets that training never saw, even on its own day."""
    return [
        Labelled(
            Recording.from_array(fleet.record(unit, day, packets, take=1).samples, fleet.rate),
            fleet.label(unit),
        )
        for day in days
        for unit in units
    ]


def right(model: Model, labelled: list[Labelled]) -> str:
    figures = evaluate(model, labelled)["by_transmission"]
    return f"{figures['accuracy']:.1%} of {figures['count']}"


def simulated(standard: str, architecture: str) -> None:
    fleet = Fleet(standard, SEED)
    with tempfile.TemporaryDirectory() as scratch:
        write_fleet(scratch, fleet, UNITS, days=[0], packets=50, format="cs16")
        model = trained(Path(scratch, "day1"), architecture)
    later, strangers = (
        heard(fleet, u, LATER_DAYS, PACKETS_A_LATER_DAY) for u in (UNITS, STRANGERS)
    )
    outdoors = replace(fleet, drift=1e-6 * fleet.frequency)
    report = evaluate(model, later + strangers)
    roc = report["strangers"]
    rows = {
        "same day": right(model, heard(fleet, UNITS, [0], 4)),
        "other days": f"{report['by_transmission']['accuracy']:.1%}",
        "other days, 1 ppm": right(model, heard(outdoors, UNITS, LATER_DAYS, 2)),
        "strangers unknown": f"{roc['flagged'] / roc['count']:.1%} of {roc['count']}",
        "AUC, equal error rate": f"{roc['auc']:.3f}, {roc['equal_error_rate']:.1%}",
    }
    if architecture == "fingerprint":
        grown = enrolled(model, heard(fleet, STRANGERS, [0], 10))
        rows["strangers once enrolled"] = right(grown, strangers)
    show(f"simulated {standard}, {architecture}", rows)


def streams() -> None:
    fleet = Fleet("lora", SEED)
    eight, all_25 = fitted(fleet, range(8)), fitted(fleet, UNITS)
    rows = {"hopping, two at a time": tally(hopping_answers(eight, fleet, range(8), 200))}
    order = np.random.default_rng(SEED).permutation([*UNITS] * 4).tolist()
    for name, snr_db, ppm in (("15 dB, 6 ppm", 15, 6), ("5 dB", 5, 0)):
        packets, offset = judged_in_turn(
            all_25, replace(fleet, snr_db=(snr_db,) * 2), order, 1, ppm
        )
        outcomes = [outcome(unit, main_name(events)) for unit, events in packets]
        once = sum(len(events) == 1 for _, events in packets)
        rows[name] = f"{tally(outcomes)}; {once} with one event; offset {offset} ppm"
        rows[f"{name}: second half"] = tally(outcomes[len(outcomes) // 2 :])
    for standard in ("lora", "fsk", "ook"):
        units = np.random.default_rng(SEED).permutation([*range(8)] * 12).tolist()
        index = grouped_in_turn(Fleet(standard, SEED), units)
        rows[f"8 {standard} senders, Rand index"] = f"{index:.3f}"
    show("simulated streams", rows)


def reliability(picture: Path) -> None:
    """Each packet is judged by a new run, at threshold 0; one sender in five is a stranger."""
    results = {}
    for standard in ("lora", "fsk", "ook"):
        fleet = Fleet(standard, SEED)
        model = load_model(fitted(fleet, UNITS), threshold=0)
        for day, snr_db in enumerate((5, 7, 10, 15, 20, 30), 1):
            weak = replace(fleet, snr_db=(snr_db,) * 2)
            items = heard(
                weak, [*UNITS, *range(25 + 6 * day, 31 + 6 * day)], range(day * 9, day * 9 + 3), 1
            )
            results.setdefault("5 to 10 dB" if snr_db <= 10 else "15 to 30 dB", []).extend(
                (event.confidence, event.label == item.label)
                for item in items
                for event in heard_in(model, item.recording)
                if event.confidence
            )
    figure = Figure(figsize=(4.6, 4.4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey")
    for name, pairs in results.items():
        confidence, correct = np.array(pairs).T
        bins = np.digitize(confidence, BINS)
        points = [
            (confidence[bins == k].mean(), correct[bins == k].mean(), (bins == k).sum())
            for k in np.unique(bins)
        ]
        stated, found, counts = np.array(points).T
        error = np.sqrt(found * (1 - found) / counts)
        axes.errorbar(
            stated, found, error, marker="o", capsize=2, label=f"{name}, {len(pairs)} packets"
        )
        show(
            f"reliability at {name}",
            {f"confidence {a:.1%}": f"{b:.1%} of {n} right" for a, b, n in points},
        )
    axes.set(
        xlabel="confidence",
        ylabel="share of names that are right",
        title="Simulated LoRa, FSK and OOK fleets",
    )
    axes.legend()
    figure.savefig(picture, dpi=100)


def fitted(fleet: Fleet, units: range) -> Model:
    items = [
        Labelled(
            Recording.from_array(fleet.record(unit, 0, 20).samples, fleet.rate, fleet.frequency),
            fleet.label(unit),
        )
        for unit in units
    ]
    return fit(items, TrainConfig("fingerprint"))[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arch", nargs="+", default=["fingerprint", "cvnn"])
    parser.add_argument("--fleet", nargs="*", default=list(STANDARDS), choices=STANDARDS)
    parser.add_argument("--streams", action="store_true")
    parser.add_argument("--reliability", type=Path, metavar="PICTURE")
    options = parser.parse_args()
    for architecture in options.arch:
        for standard in options.fleet:
            simulated(standard, architecture)
    if options.streams:
        streams()
    if options.reliability:
        reliability(options.reliability)


if __name__ == "__main__":
    main()
