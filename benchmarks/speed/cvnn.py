"""What is left of the CVNN engine's speed through `classify --windows` and the block.

Parts: 20, 2 (the number of classes).
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from gnuradio import rfclass
from gnuradio.rfclass.models.engines import open_engine
from gnuradio.rfclass.models.file import Model
from gnuradio.rfclass.options import Options

from ..harness import Row, best_seconds, command_seconds, flowgraph_seconds, on_cores
from ..peers import carrier, random_model

PARTS = ("20", "2")
RATE, UNIT = 20e6, "windows/s"
PIECE, COUNT = 1 << 20, 1 << 25


def measure(*parts: str) -> Iterator[Row]:
    samples = carrier(PIECE)
    with tempfile.TemporaryDirectory() as name:
        np.tile(samples, COUNT // PIECE).tofile(file := Path(name, "long.cf32"))
        samples[:9999].tofile(file.with_name("short.cf32"))
        for classes in parts or PARTS:
            model = random_model(Path(name, "cvnn.pt"), classes=int(classes), sample_rate=RATE)
            alone = _engine(samples, model, 1)
            what = f"{classes} classes: the engine alone, on two cores"
            yield Row(what, _engine(samples, model, 2), UNIT, "one core", alone)
            for what, rate in {
                "Classifier block": _block,
                "`classify --windows`": _command,
            }.items():
                one = rate(file, model, 1)
                yield Row(f"  {what}, on one core", one, UNIT, "the engine alone", alone)
                yield Row("    on two cores", rate(file, model, 2), UNIT, "one core", one)


def _engine(samples: np.ndarray, model: Model, cores: int) -> float:
    with on_cores(cores):
        engine = open_engine(model, Options(threads=cores))
        return len(samples) / best_seconds(lambda: engine.classify(samples))


def _block(file: Path, model: Model, cores: int) -> float:
    with on_cores(cores):
        block = rfclass.classifier(model, RATE, windows=True, threads=cores)
        return COUNT / flowgraph_seconds(file, COUNT, [block])


def _command(file: Path, model: Model, cores: int) -> float:
    """Less its start-up, which the benchmark `startup` times."""
    options = "--model", model.path, "--rate", RATE, "--windows", file.with_suffix(".npy")
    with on_cores(cores):
        start_up = command_seconds("rfclass", "classify", file.with_name("short.cf32"), *options)
        return COUNT / (
            command_seconds("rfclass", "classify", file, *options, repeats=1) - start_up
        )
