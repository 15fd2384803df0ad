"""Simulate and name LoRa packets, beside lora-phy and the CVNN."""

import importlib
import importlib.util
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from gnuradio.rfclass.models.file import Model, load_model
from gnuradio.rfclass.pipeline.offline import classify_recording
from gnuradio.rfclass.recordings import Recording
from gnuradio.rfclass.signals import Fleet, random_scene
from gnuradio.rfclass.signals.lora import lora
from gnuradio.rfclass.synthesis import write_fleet
from gnuradio.rfclass.training.config import TrainConfig
from gnuradio.rfclass.training.train import train

from ..harness import Row, best_seconds, on_cores
from ..peers import random_model

UNITS, PACKETS = 25, 10


def measure() -> Iterator[Row]:
    fleet = Fleet("lora")
    with on_cores(1), tempfile.TemporaryDirectory() as scratch:
        folder, path = Path(scratch), Path(scratch, "fleet.pt")
        yield lora_waveforms()
        scene = best_seconds(lambda: random_scene(0, 1e6, seconds=4, count=8))
        yield Row("simulate a scene of 8 messages", 4 / scene, "MS/s")
        write_fleet(folder, fleet, range(UNITS), [0], PACKETS)
        train(folder, path, TrainConfig("fingerprint"))
        cvnn = random_model(folder / "cvnn.pt", classes=UNITS, sample_rate=fleet.rate)
        busy = Recording.from_array(fleet.record(0, day=1).samples, fleet.rate)
        ours, peers = (samples_a_second(model, busy) for model in (load_model(path), cvnn))
        yield Row("name LoRa packets, air 60% busy", ours, "MS/s", "CVNN, native engine", peers)


def samples_a_second(model: Model, recording: Recording) -> float:
    seconds = best_seconds(lambda: list(classify_recording(model, recording)))
    return (recording.sample_count or 0) / seconds / 1e6


def lora_waveforms() -> Row:
    # lora-phy's own __init__ needs Python 3.12, so only its transmitter is run.
    sys.modules["lora_phy"] = importlib.util.module_from_spec(importlib.util.find_spec("lora_phy"))
    peer = importlib.import_module("lora_phy.tx").LoRaTransmitter(9, 125e3, 1e6, preamble_len=8)
    payload = bytes(range(32))
    millions = len(lora(1e6, payload, 9, coding_rate=4).samples) / 1e6
    ours = best_seconds(lambda: lora(1e6, payload, 9, coding_rate=4), 10)
    peers = best_seconds(lambda: peer.modulate(peer.encode(np.array(list(payload), np.uint8))), 10)
    return Row("make a LoRa packet", millions / ours, "MS/s", "lora-phy", millions / peers)
