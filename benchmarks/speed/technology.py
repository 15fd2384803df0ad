"""The shipped model, against the bare eWINE CNN under ONNX Runtime and against rtl_433.

Parts: busy, sparse, wide, ism. The last needs `rtl_433`, and RFCLASS_ISM set to a folder of
250 kS/s .cu8 recordings.
"""

import os
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from gnuradio import rfclass
from gnuradio.rfclass.signals import Scene, random_scene

from ..accuracy.technology_scenes import Score, busy_scene
from ..air import meters
from ..harness import Row, best_seconds, command_seconds, flowgraph_seconds, on_cores
from ..peers import onnx_rate, random_model

PARTS = ("busy", "sparse", "wide", "ism")
PEER = "eWINE CNN, ONNX Runtime"
SEED = 8


def measure(*parts: str) -> Iterator[Row]:
    for part in parts or PARTS:
        yield from {"busy": busy, "sparse": sparse, "wide": wide, "ism": ism}[part]()


def busy() -> Iterator[Row]:
    scene = meters(10e6, 4, 2000)
    score = Score().add(rfclass.classify(scene.samples, None, 10e6), scene.boxes)
    yield Row("500 packets a second at 10 MS/s: right", 100 * score.accuracy, "%")
    yield from _through_each_interface("500 packets a second at 10 MS/s", scene, 1, 2)
    scene = meters(20e6, 1, 2000)
    yield _row("2,000 packets a second at 20 MS/s, two cores", _rate(scene, cores=2))


def sparse() -> Iterator[Row]:
    yield from _through_each_interface("10 MS/s, two on the air", busy_scene(SEED, 10e6, 4, 2), 1)
    yield _row("10 MS/s, idle", _rate(random_scene(SEED, 10e6, 2, 0)))
    narrow = busy_scene(SEED, 1e6, 10, 2)
    yield _row("1 MS/s, two on the air", _rate(narrow))
    yield _row("  with no deep search", _rate(narrow, deep=False))
    yield _row("  in chunks of 100", _rate(narrow, 100))


def wide() -> Iterator[Row]:
    yield from _through_each_interface("56 MS/s, two on the air", busy_scene(SEED, 56e6, 1.5, 2), 2)


def ism() -> Iterator[Row]:
    if not (folder := os.environ.get("RFCLASS_ISM")):
        return
    with on_cores(1), tempfile.TemporaryDirectory() as name:
        joined = Path(name, "joined_250k.cu8")
        joined.write_bytes(b"".join(map(Path.read_bytes, sorted(Path(folder).rglob("*.cu8")))))
        millions = joined.stat().st_size / 2e6
        ours = millions / command_seconds("rfclass", "classify", joined, repeats=1)
        peer = millions / command_seconds("rtl_433", "-r", joined)
    yield Row("real recordings at 250 kS/s, `classify`", ours, "MS/s", "rtl_433", peer)


@cache
def _peer() -> float:
    with tempfile.TemporaryDirectory() as name:
        ewine = random_model(Path(name, "ewine.pt"), "ewine", classes=8)
        return onnx_rate(ewine) * ewine.card.window / 1e6


def _row(what: str, rate: float) -> Row:
    return Row(what, rate, "MS/s", PEER, _peer())


def _rate(scene: Scene, chunk: int = 1 << 18, cores: int = 1, deep: bool | None = None) -> float:
    chunks = np.split(scene.samples, range(chunk, len(scene.samples), chunk))
    with on_cores(cores):
        seconds = best_seconds(
            lambda: list(rfclass.stream(chunks, scene.sample_rate, threads=cores, deep=deep)), 2
        )
    return len(scene.samples) / seconds / 1e6


def _through_each_interface(what: str, scene: Scene, *core_counts: int) -> Iterator[Row]:
    count, rate = len(scene.samples), scene.sample_rate
    with tempfile.TemporaryDirectory() as name:
        scene.samples.tofile(file := Path(name, "scene.cf32"))
        for cores in core_counts:
            with on_cores(cores):
                block = flowgraph_seconds(
                    file, count, [rfclass.classifier(None, rate, threads=cores)]
                )
                command = command_seconds("rfclass", "classify", file, "--rate", rate, repeats=2)
            yield _row(f"{what}, {cores} core(s): `rfclass.stream`", _rate(scene, cores=cores))
            yield _row("  the Classifier block", count / block / 1e6)
            yield _row("  `classify`, with start-up", count / command / 1e6)
