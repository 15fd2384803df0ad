"""The commands that make and judge models, and `classify` on many files: two cores against one."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from distributed import LocalCluster
from gnuradio.rfclass.signals import random_scene

from ..harness import Row, command_seconds, on_cores

FILES = 64
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
STUDY = "--arch", "cvnn", "--ablation", "none", "--splits", 1


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        yield from _classify(Path(name))
    for units, packets in ((2, 10), (25, 50)):
        with tempfile.TemporaryDirectory() as name:
            yield from _fleet(Path(name), units, packets)


def _seconds(cores: int, *arguments: object) -> float:
    with on_cores(cores):
        return command_seconds("rfclass", *arguments, repeats=1)


def _on_two_cores(what: str, *arguments: object) -> Row:
    return Row(what, _seconds(2, *arguments), "s", "one core", _seconds(1, *arguments), True)


def _classify(folder: Path) -> Iterator[Row]:
    files = [folder / f"{seed}_1000k.cf32" for seed in range(FILES)]
    for seed, file in enumerate(files):
        random_scene(seed, 1e6, 1, 3, kinds=["lora_sf7", "ieee802154g"]).samples.tofile(file)
    yield (local := _on_two_cores(f"`classify`, {FILES} one-second files", "classify", *files))
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
        seconds = _seconds(2, "classify", *files, "--scheduler", cluster.scheduler_address)
    yield Row("  on two Dask workers", seconds, "s", "one core", local.peers, True)


def _fleet(folder: Path, units: int, packets: int) -> Iterator[Row]:
    fleet, model = folder / "fleet2", folder / "fleet.pt"
    size = "--units", units, "--count", packets
    what = f"`synth fleet`, {units} radios, two days of {packets} packets"
    two, one = (_seconds(n, "synth", "fleet", folder / f"fleet{n}", *size) for n in (2, 1))
    yield Row(what, two, "s", "one core", one, True)
    yield (training := _on_two_cores("  `train`", "train", fleet / "day1", "-o", model))
    yield _on_two_cores("  `evaluate`", "evaluate", model, fleet / "day2")
    _seconds(
        2, "synth", "fleet", folder / "new", "--first-unit", units, "--units", 1, "--count", 10
    )
    seconds = _seconds(2, "enroll", folder / "new/day1", "--model", model, "-o", folder / "more.pt")
    yield Row("  `enroll` one more", seconds, "s", "`train`", training.ours, True)
    yield _on_two_cores(
        "  `train --arch cvnn`", "train", fleet / "day1", "-o", model, "--arch", "cvnn"
    )
    two, one = (
        _seconds(cores, "study", fleet / "day1", "-o", folder / f"study{cores}", *STUDY)
        for cores in (2, 1)
    )
    yield Row("  `study`, the CVNN on six inputs", two, "s", "one core", one, True)
