"""Whole commands on small inputs, from a new process."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from gnuradio.rfclass.signals import random_scene

from ..harness import Row, command_seconds
from ..peers import random_model


def measure() -> Iterator[Row]:
    torch_s = command_seconds(sys.executable, "-c", "import torch")

    def row(what: str, *arguments: object) -> Row:
        seconds = command_seconds("rfclass", *arguments)
        return Row(what, seconds, "s", "`import torch` alone", torch_s, lower_is_better=True)

    yield row("`rfclass --help`", "--help")
    with tempfile.TemporaryDirectory() as name:
        file = Path(name, "scene_1000k.cf32")
        random_scene(0, 1e6, 1, 3, kinds=["lora_sf7", "ieee802154g"]).samples.tofile(file)
        cvnn = random_model(Path(name, "cvnn.pt")).path
        yield row("`classify`, one second, shipped model", "classify", file)
        yield row("`classify`, one second, CVNN", "classify", file, "--model", cvnn)
