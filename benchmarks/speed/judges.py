"""What a second model and a store cost in a shared band, beside the shipped model by itself.

Parts: fingerprints, isolate, torchscript, store.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from gnuradio import rfclass

from ..air import fleet_model, lora_radios, meters
from ..harness import Row, best_seconds, command_seconds, flowgraph_seconds, on_cores
from ..peers import random_model, users_model

PARTS = ("fingerprints", "isolate", "torchscript", "store")
CENTRE = 868.3e6
SMALL, LARGE = (1e6, 1.0, 10), (10e6, 2.0, 400)  # rate, seconds, packets
PEER = "the shipped model alone"


def measure(*parts: str) -> Iterator[Row]:
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory() as name:
            yield from _part(part, Path(name))


def _part(part: str, folder: Path) -> Iterator[Row]:
    model, options = _model(part, folder)
    for rate, seconds, packets in (SMALL, LARGE):
        scene = (lora_radios if part == "fingerprints" else meters)(rate, seconds, packets)
        scene.samples.tofile(file := folder / "air.cf32")
        count, unit = len(scene.boxes), "packets/s"
        ways = {
            "`rfclass.classify`": partial(_api, file, rate),
            "the Classifier block": partial(_block, file, rate, len(scene.samples)),
        }
        what = f"{part}, {count} packets at {rate / 1e6:g} MS/s"
        with on_cores(1):
            for way, seconds_of in ways.items() if model else ():
                ours = count / seconds_of(model, 1)
                yield Row(f"{what}: {way}", ours, unit, PEER, count / seconds_of(None, 1))
            ours, alone = (count / _command(file, rate, each) for each in (options, []))
        yield Row(f"{what}: `classify`, with start-up", ours, unit, PEER, alone)
        if model and (rate, seconds, packets) == LARGE:
            with on_cores(1):
                one = count / _api(file, rate, model, 1)
            yield Row("  on two cores", count / _api(file, rate, model, 2), unit, "one core", one)


def _model(part: str, folder: Path) -> tuple[rfclass.Model | None, list[object]]:
    """The model, and the options that ask `classify` for it."""
    if part == "store":
        return None, ["--store", folder / "site.db"]
    if part == "fingerprints":
        return rfclass.load_model(path := fleet_model(folder)), ["--model", path]
    if part == "isolate":
        model = random_model(folder / "cvnn.pt", sample_rate=400e3)
        return model, ["--model", model.path, "--isolate"]
    model = users_model(folder / "users.pt")
    shape = "--labels", ",".join(model.card.labels), "--window", model.card.window
    return model, ["--model", model.path, "--isolate", *shape]


def _isolates(model: rfclass.Model | None) -> bool:
    return model is not None and model.card.kind == "window"


def _api(file: Path, rate: float, model: rfclass.Model | None, threads: int) -> float:
    settings = {"isolate": _isolates(model), "threads": threads}
    return best_seconds(partial(rfclass.classify, file, model, rate, CENTRE, **settings), 2)


def _block(file: Path, rate: float, count: int, model: rfclass.Model | None, threads: int) -> float:
    settings = {"frequency": CENTRE, "isolate": _isolates(model), "threads": threads}
    return flowgraph_seconds(file, count, [rfclass.classifier(model, rate, **settings)])


def _command(file: Path, rate: float, options: list[object]) -> float:
    stream = "--rate", rate, "--freq", CENTRE
    return command_seconds("rfclass", "classify", file, *stream, *options, repeats=1)
