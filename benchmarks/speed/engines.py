"""The engines alone, without the pipeline, against TorchScript and ONNX Runtime."""

import math
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import torch
from gnuradio.rfclass.models.engines import native, open_engine
from gnuradio.rfclass.models.file import Model
from gnuradio.rfclass.models.variants import INPUTS
from gnuradio.rfclass.options import Options

from ..harness import Row
from ..peers import best_rate, noise, onnx_rate, random_model, torchscript_rate, users_model

UNIT = "windows/s"
BASELINE = "TorchScript"
TILES = 16  # in one call
SECONDS = 0.3
FFT_SIZE, WINDOWS_PER_BLOCK = 256, 223  # of the kernel, for the paper's network
VARIANTS = {
    "CVNN, 2 classes": {"classes": 2},
    "CVNN, 150 classes": {"classes": 150},
    **{f"CVNN, input {name}": {"input": name} for name in INPUTS if name != "IQ"},
    "RVNN": {"architecture": "rvnn"},
    "mixing control": {"architecture": "rvnn-mixed"},
}


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from _cvnn(random_model(folder / "cvnn.pt"))
        for what, settings in VARIANTS.items():
            model = random_model(folder / "variant.pt", **settings)
            yield Row(f"native, {what}", _rate(model), UNIT, BASELINE, torchscript_rate(model))
        ewine = random_model(folder / "ewine.pt", "ewine", classes=8)
        rate = _rate(ewine)
        yield Row("native, eWINE", rate, UNIT, BASELINE, torchscript_rate(ewine))
        yield Row("native, eWINE", rate, UNIT, "ONNX Runtime", onnx_rate(ewine))
        for what, padding in {"a user's stack": 0, "the same, padded": "same"}.items():
            theirs = users_model(folder / "theirs.pt", padding)
            yield Row(
                f"torch, {what}", _rate(theirs, tiles=2), UNIT, BASELINE, torchscript_rate(theirs)
            )


def _cvnn(model: Model) -> Iterator[Row]:
    baseline, rate = torchscript_rate(model), _rate(model)
    yield Row(f"native, CVNN, {native.instruction_set()}", rate, UNIT, BASELINE, baseline)
    plain = torchscript_rate(model, [torch.contiguous_format])
    yield Row("  the same", rate, UNIT, f"{BASELINE}, default memory layout", plain)
    runtime = onnx_rate(model)
    yield Row("  the same", rate, UNIT, "ONNX Runtime", runtime)
    yield _distance_from_peak(model, rate)
    yield Row("  on two threads", _rate(model, Options(threads=2)), UNIT, "one thread", rate)
    yield Row("  one tile a call", _rate(model, tiles=1), UNIT, BASELINE, baseline)
    for name in set(native.instruction_sets()) - {native.instruction_set()}:
        with patch.dict(os.environ, {native.SIMD_VARIABLE: name}):
            yield Row(f"  {name} only", _rate(model), UNIT, f"{BASELINE}, unrestricted", baseline)
    for stride in (10, 500):
        strided = replace(model, card=replace(model.card, stride=stride))
        yield Row(f"  stride {stride}", _rate(strided), UNIT, BASELINE, baseline)
    yield Row("torch, CVNN", _rate(model, Options("torch"), tiles=2), UNIT, BASELINE, baseline)
    yield Row("torchscript, CVNN", _rate(model, Options("torchscript")), UNIT, BASELINE, baseline)
    yield Row("onnx, CVNN", _rate(model, Options("onnx")), UNIT, "ONNX Runtime", runtime)
    if torch.cuda.is_available():
        on_gpu = _rate(model, Options("torch", device="cuda"))
        yield Row("torch, CVNN, CUDA", on_gpu, UNIT, BASELINE, baseline)


def _distance_from_peak(model: Model, rate: float) -> Row:
    """Counts only what overlap-save needs: three-multiply products and split-radix FFTs."""
    hidden, classes = len(model.compiled["first.affine"]), len(model.card.labels)
    branches = int(model.compiled["stride"])
    products = 6 * hidden * (branches + classes)
    ffts = (4 * math.log2(FFT_SIZE) - 6) * (branches + 2 * hidden + classes)
    maps = 8 * (hidden + classes)
    ours = rate * (products + ffts + maps) * FFT_SIZE / WINDOWS_PER_BLOCK
    source, program = Path(__file__).parents[1] / "peak.cc", model.path.with_name("peak")
    flags = "-O3", "-march=native", "-ffp-contract=fast", "-std=c++17"
    subprocess.run(["c++", *flags, source, "-o", program], check=True)
    peak = float(subprocess.check_output([program]))
    return Row(
        "  its arithmetic", ours / 1e9, "GFLOP/s", "the core's multiply-add peak", peak / 1e9
    )


def _rate(model: Model, options: Options | None = None, tiles: int = TILES) -> float:
    options = options or Options()
    engine = open_engine(model, options)
    windows = tiles * engine.tile
    samples = noise((windows - 1) * engine.stride + engine.window)
    alone = options.threads == 1 and options.device == "cpu"
    clock = time.process_time if alone else time.perf_counter
    return best_rate(lambda: engine.classify(samples), windows, SECONDS, clock)
