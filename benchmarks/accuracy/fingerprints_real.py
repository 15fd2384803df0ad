"""The figures of docs/fingerprints.md for real devices.

    python -m benchmarks.accuracy.fingerprints_real FOLDER

FOLDER holds sensors/, tyres/ and tanks/, each with train/LABEL/ and test/LABEL/; later files of
one sensor in sensors_drifted/LABEL/; and other kinds of device in kinds/.
"""

import argparse
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from gnuradio.rfclass.models.file import Model
from gnuradio.rfclass.recordings import Labelled, Recording, find_labelled
from gnuradio.rfclass.training.config import TrainConfig
from gnuradio.rfclass.training.fingerprint import fit

from .fingerprint_scenes import (
    fingerprints_in,
    heard_in,
    main_name,
    outcome,
    rand_index,
    samples_of,
    shifted_stream,
    show,
    tally,
)

SETS = ("sensors", "tyres", "tanks")
APART_HZ = 30e3


def fitted(items: list[Labelled]) -> Model:
    return fit(items, TrainConfig("fingerprint"))[0]


def name_in(model: Model, item: Labelled) -> str:
    return main_name(heard_in(model, item.recording))


def one_set(folder: Path, name: str) -> Model:
    earlier, later = (find_labelled(folder / name / part) for part in ("train", "test"))
    model = fitted(earlier)
    if name == "sensors":
        later += find_labelled(folder / "sensors_drifted")
    others = [i for each in (*SETS, "kinds") if each != name for i in find_labelled(folder / each)]
    named = sum(name_in(model, item) != "unknown" for item in others)
    left_out = [
        name_in(without, item)
        for label in {item.label for item in later}
        for without in [fitted([item for item in earlier if item.label != label])]
        for item in find_labelled(folder / name / "test")
        if item.label == label
    ]
    rows = {
        "later files": tally([outcome(item.label, name_in(model, item)) for item in later]),
        "files of other kinds given a name": f"{named} of {len(others)}",
        "files unknown, their device left out": f"{left_out.count('unknown')} of {len(left_out)}",
        "Rand index of the senders found": f"{grouped(earlier + later[: len(left_out)]):.3f}",
    }
    show(name, rows)
    return model


def grouped(items: Sequence[Labelled]) -> float:
    """Each file's strongest burst stands for its label."""
    heard = ([each for _, each in fingerprints_in(item.recording) if each] for item in items)
    strongest = [max(own, key=lambda each: each.snr, default=None) for own in heard]
    return rand_index([item.label for item in items], strongest)


def pairs(model: Model, items: Sequence[Labelled]) -> str:
    """Two files added together, whose carriers lie apart."""
    carriers = {
        item.label: event.freq_lower_edge / 2 + event.freq_upper_edge / 2
        for item in items
        for event in heard_in(model, item.recording)
        if event.label == item.label
    }
    both = []
    for one, two in combinations(items, 2):
        if abs(carriers[one.label] - carriers[two.label]) >= APART_HZ:
            short, long = sorted((samples_of(one.recording), samples_of(two.recording)), key=len)
            added = long + np.pad(short, (0, len(long) - len(short)))
            recording = Recording.from_array(added, one.recording.sample_rate)
            both.append({one.label, two.label} <= {e.label for e in heard_in(model, recording)})
    return f"{sum(both)} of {len(both)}"


def another_receiver(model: Model, items: Sequence[Labelled], ppm: float) -> str:
    """Bursts of other kinds, which the files hold too, are not counted."""
    heard, offset = shifted_stream(model, items, ppm)
    outcomes = [outcome(label, event.label) for label, event in heard if event.confidence]
    return f"{tally(outcomes)}; second half {tally(outcomes[len(outcomes) // 2 :])}; {offset} ppm"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    models = {name: one_set(folder, name) for name in SETS}
    sensors, tyres = (find_labelled(folder / name / "test") for name in SETS[:2])
    rows = {"pairs of sensors, both named": pairs(models["sensors"], sensors)}
    for ppm in (-2, 20, 2):
        rows[f"tyres moved by {ppm} ppm"] = another_receiver(models["tyres"], tyres, ppm)
    show("streams", rows)


if __name__ == "__main__":
    main()
