"""The figures of docs/fingerprints.md: the fingerprint model beside the CVNN.

    python -m benchmarks.accuracy.fingerprints [--real FOLDER] [--arch fingerprint cvnn]

Every model goes through `rfclass train` with its defaults. FOLDER holds sets of real
recordings, each with train/LABEL/ and test/LABEL/.
"""

import argparse
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from gnuradio.rfclass.models.file import Model, load_model
from gnuradio.rfclass.recordings import Labelled, Recording, find_labelled
from gnuradio.rfclass.signals import STANDARDS, Fleet
from gnuradio.rfclass.synthesis import write_fleet
from gnuradio.rfclass.training.config import TrainConfig
from gnuradio.rfclass.training.evaluation import evaluate
from gnuradio.rfclass.training.fingerprint import enrolled, fit
from gnuradio.rfclass.training.train import train

from .window_models import at_lower_gain

SEED = 2027  # no design choice was made on it
UNITS, STRANGERS = range(25), range(25, 30)
LATER_DAYS, PACKETS_A_LATER_DAY = range(1, 5), 3


def trained(directory: Path, architecture: str) -> Model:
    with tempfile.TemporaryDirectory() as scratch:
        train(directory, Path(scratch, "model.pt"), TrainConfig(architecture))
        return load_model(Path(scratch, "model.pt"))


def heard(fleet: Fleet, units: range, days: Iterable[int], packets: int) -> list[Labelled]:
    """Packets that training never saw, even on its own day."""
    return [
        Labelled(
            Recording.from_array(fleet.record(unit, day, packets, take=1).samples, fleet.rate),
            fleet.label(unit),
        )
        for day in days
        for unit in units
    ]


def right(model: Model, labelled: list[Labelled], by: str = "transmission") -> str:
    figures = evaluate(model, labelled)[f"by_{by}"]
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


def real(folder: Path, architecture: str) -> None:
    model, later = trained(folder / "train", architecture), find_labelled(folder / "test")
    quieter = [at_lower_gain(item) for item in later]
    rows = {
        "test files": right(model, later, "recording"),
        "test files, 20 dB down": right(model, quieter, "recording"),
    }
    if architecture == "fingerprint":
        earlier = find_labelled(folder / "train")
        for label in model.card.labels:
            others = [item for item in earlier if item.label != label]
            without = fit(others, TrainConfig(architecture))[0]
            roc = evaluate(without, [item for item in later if item.label == label])["strangers"]
            rows[f"{label} left out: unknown"] = f"{roc['flagged']} of {roc['count']} transmissions"
    show(f"real {folder.name}, {architecture}", rows)


def show(title: str, rows: dict[str, str]) -> None:
    print(title, *(f"  {name:34}{value}" for name, value in rows.items()), sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arch", nargs="+", default=["fingerprint", "cvnn"])
    parser.add_argument("--fleet", nargs="*", default=list(STANDARDS), choices=STANDARDS)
    parser.add_argument("--real", type=Path)
    options = parser.parse_args()
    sets = sorted(path.parent for path in options.real.glob("*/train")) if options.real else []
    for architecture in options.arch:
        for standard in options.fleet:
            simulated(standard, architecture)
        for folder in sets:
            real(folder, architecture)


if __name__ == "__main__":
    main()
