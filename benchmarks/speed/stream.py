"""Every window of a stream, through the Classifier block and the Python API, beside torch."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from gnuradio import rfclass
from gnuradio.rfclass.models.file import Model

from ..harness import Row, best_seconds, flowgraph_seconds, on_cores
from ..peers import carrier, noise, onnx_rate, random_model, torchscript_rate

RATE = 20e6
SMALL, MIDDLING, LARGE = 1 << 19, 1 << 22, 1 << 24
SNAPSHOTS = 2000
UNIT, BASELINE = "windows/s", "TorchScript"


def measure() -> Iterator[Row]:
    busy = carrier(LARGE)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        busy.tofile(file := folder / "busy.cf32")
        model = random_model(folder / "cvnn.pt", sample_rate=RATE)
        with on_cores(1):
            baseline = Row("", 0, UNIT, BASELINE, torchscript_rate(model))
            plain = torchscript_rate(model, [torch.contiguous_format])
        yield (one := replace(baseline, what="Classifier block", ours=_block(file, model)))
        yield replace(one, what="  the same", peer="default memory layout", peers=plain)
        ours = _block(file, model, SMALL, 100)
        yield replace(baseline, what="Classifier block, 100 samples a call", ours=ours)
        with on_cores(1):
            yield from _api(busy, model, baseline)
            yield from _other_models(busy, folder)


def _api(busy: np.ndarray, model: Model, baseline: Row) -> Iterator[Row]:
    for what, samples, chunk, stride in (
        ("`rfclass.stream`, chunks of a million", busy, 10**6, 1),
        ("  chunks of 100", busy[:SMALL], 100, 1),
        ("  idle air", noise(LARGE), 10**6, 1),
        ("  stride 10", busy, 10**6, 10),
        ("  stride 500", busy, 10**6, 500),
    ):
        ours = _streamed(samples, rfclass.load_model(model, stride=stride), chunk)
        yield replace(baseline, what=what, ours=ours)


def _other_models(busy: np.ndarray, folder: Path) -> Iterator[Row]:
    for classes in (2, 150):
        model = random_model(folder / "other.pt", classes=classes, sample_rate=RATE)
        ours = _streamed(busy[:MIDDLING], model)
        yield Row(f"  {classes} classes", ours, UNIT, BASELINE, torchscript_rate(model))
    ewine = random_model(folder / "ewine.pt", "ewine", 8, sample_rate=RATE)
    peer = max((onnx_rate(ewine), "ONNX Runtime"), (torchscript_rate(ewine), BASELINE))[::-1]
    yield Row("  eWINE CNN", _streamed(busy[:MIDDLING], ewine), UNIT, *peer)
    snapshots = busy[: SNAPSHOTS * ewine.card.window].reshape(SNAPSHOTS, -1)
    seconds = best_seconds(lambda: rfclass.classify(snapshots, ewine, RATE))
    yield Row("`rfclass.classify`, eWINE CNN, loose snapshots", SNAPSHOTS / seconds, UNIT, *peer)


def _streamed(samples: np.ndarray, model: Model, chunk: int = 10**6) -> float:
    chunks = np.split(samples, range(chunk, len(samples), chunk))
    seconds = best_seconds(lambda: list(rfclass.stream(chunks, RATE, model)), repeats=2)
    return len(samples) / model.card.stride / seconds


def _block(file: Path, model: Model, count: int = LARGE, most: int = 10**7) -> float:
    with on_cores(1):
        blocks = (rfclass.classifier(model, RATE, windows=True) for _ in range(2))
        return count / min(flowgraph_seconds(file, count, [block], most) for block in blocks)
