"""The whole technology pipeline, against the bare eWINE CNN under ONNX Runtime, on one core."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from gnuradio.rfclass.models.file import load_model
from gnuradio.rfclass.pipeline.pipeline import Pipeline, Stream
from gnuradio.rfclass.signals import Scene, random_scene

from ..accuracy.technology_scenes import busy_scene
from ..harness import Row
from ..peers import onnx_rate, random_model

PEER = "eWINE CNN, ONNX Runtime"
SEED = 8
SHORT_PACKETS = ("ieee802154g", "lora_sf7", "lora_sf8")


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        ewine = random_model(Path(name, "ewine.pt"), "ewine", classes=8)
        peer = onnx_rate(ewine) * ewine.card.window / 1e6

    def row(what: str, scene: Scene, chunk: int = 1 << 18) -> Row:
        return Row(f"technology, {what}", _rate(scene, chunk) / 1e6, "MS/s", PEER, peer)

    yield row("10 MS/s, two on the air", busy_scene(SEED, 10e6, 4, 2))
    yield row("10 MS/s, two short packets", busy_scene(SEED, 10e6, 1.5, 2, SHORT_PACKETS))
    yield row("10 MS/s, idle", random_scene(SEED, 10e6, 2, 0))
    yield row("56 MS/s, two on the air", busy_scene(SEED, 56e6, 1, 2))
    narrow = busy_scene(SEED, 1e6, 10, 2)
    yield row("1 MS/s, two on the air", narrow)
    yield row("1 MS/s, in chunks of 100", narrow, 100)


def _rate(scene: Scene, chunk: int, repeats: int = 2) -> float:
    chunks = np.split(scene.samples, range(chunk, len(scene.samples), chunk))
    pipeline, seconds = Pipeline(load_model(), Stream(scene.sample_rate)), []
    for _ in range(repeats):
        began = time.process_time()
        for samples in chunks:
            pipeline.push(samples)
        pipeline.flush()
        seconds.append(time.process_time() - began)
    return len(scene.samples) / min(seconds)
