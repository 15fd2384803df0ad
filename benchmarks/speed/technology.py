"""The whole technology pipeline, against the bare eWINE CNN under ONNX Runtime."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from gnuradio import rfclass
from gnuradio.rfclass.signals import Scene, random_scene

from ..accuracy.technology_scenes import busy_scene
from ..harness import Row, best_seconds, command_seconds, flowgraph_seconds, on_cores
from ..peers import onnx_rate, random_model

PEER = "eWINE CNN, ONNX Runtime"
SEED = 8
SHORT_PACKETS = ("ieee802154g", "lora_sf7", "lora_sf8")


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        ewine = random_model(Path(name, "ewine.pt"), "ewine", classes=8)
        peer = onnx_rate(ewine) * ewine.card.window / 1e6

    def row(what: str, scene: Scene, chunk: int = 1 << 18) -> Row:
        return Row(what, _rate(scene, chunk), "MS/s", PEER, peer)

    for rate, seconds, cores in ((10e6, 4, 1), (56e6, 1.5, 2)):
        scene = busy_scene(SEED, rate, seconds, 2)
        yield (one := row(f"{rate / 1e6:g} MS/s, two on the air", scene))
        yield Row("  on two cores", _rate(scene, cores=2), "MS/s", "one core", one.ours)
        yield from _other_interfaces(scene, peer, cores)
    yield row("10 MS/s, two short packets", busy_scene(SEED, 10e6, 1.5, 2, SHORT_PACKETS))
    yield row("10 MS/s, idle", random_scene(SEED, 10e6, 2, 0))
    narrow = busy_scene(SEED, 1e6, 10, 2)
    yield row("1 MS/s, two on the air", narrow)
    yield row("  in chunks of 100", narrow, 100)
    yield from _other_interfaces(narrow, peer, cores=1)


def _rate(scene: Scene, chunk: int = 1 << 18, cores: int = 1) -> float:
    chunks = np.split(scene.samples, range(chunk, len(scene.samples), chunk))
    with on_cores(cores):
        seconds = best_seconds(
            lambda: list(rfclass.stream(chunks, scene.sample_rate, threads=cores))
        )
    return len(scene.samples) / seconds / 1e6


def _other_interfaces(scene: Scene, peer: float, cores: int) -> Iterator[Row]:
    count, rate = len(scene.samples), scene.sample_rate
    with on_cores(cores), tempfile.TemporaryDirectory() as name:
        scene.samples.tofile(file := Path(name, "scene.cf32"))
        block = min(
            flowgraph_seconds(file, count, [rfclass.classifier(None, rate, threads=cores)])
            for _ in range(3)
        )
        command = command_seconds("rfclass", "classify", file, "--rate", rate)
    for what, seconds in {
        "the Classifier block": block,
        "`classify`, with start-up": command,
    }.items():
        yield Row(f"  {cores} core(s), through {what}", count / seconds / 1e6, "MS/s", PEER, peer)
