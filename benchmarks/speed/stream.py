"""Every stride-1 window of a stream, through each interface that users call."""

import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from gnuradio import blocks, gr, rfclass
from gnuradio.rfclass.models.file import Model

from ..harness import Row, best_seconds, on_cores
from ..peers import noise, random_model, torchscript_rate

RATE = 20e6
SMALL, LARGE = 1 << 18, 1 << 24
UNIT, BASELINE = "windows/s", "TorchScript"


def measure() -> Iterator[Row]:
    # A steady carrier, so that no window is spared as idle.
    busy = noise(LARGE) / 10 + np.exp(0.3j * np.arange(LARGE)).astype(np.complex64)
    with tempfile.TemporaryDirectory() as name:
        file = Path(name, "busy.cf32")
        busy.tofile(file)
        model = random_model(Path(name, "cvnn.pt"), sample_rate=RATE)
        with on_cores(1):
            baseline = torchscript_rate(model)

            def row(what: str, count: int, seconds: float) -> Row:
                return Row(what, count / seconds, UNIT, BASELINE, baseline)

            one_core = row("Classifier block", LARGE, _block_s(file, model, 1))
            yield one_core
            plain = torchscript_rate(model, [torch.contiguous_format])
            yield replace(one_core, what="  the same", peer="default memory layout", peers=plain)
            yield row("  100 samples a call", SMALL, _block_s(file, model, 1, SMALL, 100))
            yield row("Slicer and TorchScript Classifier", SMALL, _chain_s(file, model))
            for size, count in ((100, SMALL), (1 << 20, LARGE)):
                seconds = _api_s(busy[:count], size, model)
                yield row(f"`rfclass.stream`, chunks of {size}", count, seconds)
            yield row("  idle air", LARGE, _api_s(noise(LARGE), 1 << 20, model))
            for stride in (10, 500):
                seconds = _api_s(busy, 1 << 20, rfclass.load_model(model, stride=stride))
                yield row(f"  stride {stride}", LARGE // stride, seconds)
        with on_cores(2):
            rate = LARGE / _block_s(file, model, 2)
            yield Row("Classifier block, two cores", rate, UNIT, "one core", one_core.ours)

        with file.open("ab") as stream:
            for _ in range(3):
                busy.tofile(stream)
        one_core = row("`classify --windows`", 4 * LARGE, _command_s(file, model, 1))
        yield one_core
        rate = 4 * LARGE / _command_s(file, model, 2)
        yield Row("`classify --windows`, two cores", rate, UNIT, "one core", one_core.ours)


def _api_s(samples: np.ndarray, size: int, model: Model) -> float:
    chunks = [samples[start : start + size] for start in range(0, len(samples), size)]
    return best_seconds(lambda: list(rfclass.stream(chunks, RATE, model)), repeats=2)


def _flowgraph_s(file: Path, count: int, chain: list[object], most: int = 10**7) -> float:
    flowgraph, source = gr.top_block(), blocks.file_source(8, str(file), False, 0, count)
    flowgraph.connect(source, *chain)
    return best_seconds(partial(flowgraph.run, most), repeats=1)


def _block_s(
    file: Path, model: Model, threads: int, count: int = LARGE, most: int = 10**7
) -> float:
    classifiers = (rfclass.classifier(model, RATE, windows=True, threads=threads) for _ in range(3))
    return min(_flowgraph_s(file, count, [classifier], most) for classifier in classifiers)


def _chain_s(file: Path, model: Model) -> float:
    chain = [rfclass.window_slicer(model=model), rfclass.torchscript_classifier(model, RATE)]
    return _flowgraph_s(file, SMALL, chain)


def _command_s(file: Path, model: Model, cores: int) -> float:
    """Start-up included."""
    command = ["rfclass", "classify", file, "--model", model.path, "--rate", str(RATE)]
    command += ["--windows", file.with_suffix(".npy")]
    with on_cores(cores):
        return best_seconds(partial(subprocess.run, command, check=True, capture_output=True), 2)
