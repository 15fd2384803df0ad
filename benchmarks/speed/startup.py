"""Whole commands on small inputs, from a new process."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from gnuradio.rfclass.signals import random_scene

from ..harness import Row, best_seconds
from ..peers import random_model

FILES = 32


def measure() -> Iterator[Row]:
    torch_s = _seconds(sys.executable, "-c", "import torch")

    def row(what: str, *arguments: object) -> Row:
        seconds = _seconds("rfclass", *arguments)
        return Row(what, seconds, "s", "`import torch` alone", torch_s, lower_is_better=True)

    yield row("`rfclass --help`", "--help")
    with tempfile.TemporaryDirectory() as name:
        files = [Path(name, f"{seed}_1000k.cf32") for seed in range(FILES)]
        for seed, file in enumerate(files):
            random_scene(seed, 1e6, 1, 3, kinds=["lora_sf7", "ieee802154g"]).samples.tofile(file)
        cvnn = random_model(Path(name, "cvnn.pt")).path
        yield row("`classify`, one second, shipped model", "classify", files[0])
        yield row("`classify`, one second, CVNN", "classify", files[0], "--model", cvnn)
        spread, alone = (_seconds("rfclass", "classify", *files, "--threads", n) for n in (2, 1))
        yield Row(f"`classify`, {FILES} such files, two cores", spread, "s", "one", alone, True)


def _seconds(*command: object) -> float:
    run = partial(subprocess.run, list(map(str, command)), check=True, capture_output=True)
    return best_seconds(run)
