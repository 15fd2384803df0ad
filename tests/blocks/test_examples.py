import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from gnuradio import rfclass
from gnuradio.rfclass.outputs.zmq import Subscriber
from gnuradio.rfclass.signals import TECHNOLOGIES, Fleet
from gnuradio.rfclass.synthesis import write_fleet

from support.bursts import RATE, stream_of
from support.fake_n210 import FakeN210
from support.flowgraphs import chain_of, publishing
from support.sensor import free_endpoint
from support.technology import air_with, waveform

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
OFFSCREEN = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
SENT = ["low", "high", "middle"]


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    subprocess.run(["grcc", "-o", folder, *EXAMPLES.glob("*.grc")], check=True)
    return folder


def labels_from(script, count, *options):
    """Run a compiled example until it has published this many transmissions, or ended."""
    endpoint, labels = free_endpoint(), []
    command = [sys.executable, script, "--endpoint", endpoint, *map(str, options)]
    with (
        closing(Subscriber([endpoint], ["transmission/"])) as subscriber,
        subprocess.Popen(command, env=OFFSCREEN, stdout=subprocess.DEVNULL) as example,
    ):
        try:
            while len(labels) < count:
                ended, events = example.poll() is not None, subscriber.receive(0.2)
                labels += [event.label for event in events]
                if ended and not events:
                    break
            example.terminate()
            example.wait(20)
        finally:
            example.kill()
    return labels


def test_grcc_compiles_every_example(compiled):
    assert {p.stem for p in compiled.glob("*.py")} == {p.stem for p in EXAMPLES.glob("*.grc")}


@pytest.mark.parametrize("name", ["from_file", "slicer_chain"])
def test_the_file_examples(name, compiled, toy_model, tmp_path):
    stream_of(SENT)[0].tofile(tmp_path / "air.cf32")
    options = ["--recording", tmp_path / "air.cf32", "--model", toy_model, "--samp-rate", RATE]
    assert labels_from(compiled / f"{name}.py", 9, *options) == SENT


@pytest.mark.parametrize("name", ["usrp_b210", "usrp_n210"])
def test_the_radio_examples(name, compiled, toy_model, tmp_path):
    stream_of(SENT)[0].tofile(tmp_path / "air.cf32")
    with FakeN210(tmp_path / "air.cf32") as radio:
        options = ["--args", radio.args, "--model", toy_model, "--samp-rate", RATE]
        assert labels_from(compiled / f"{name}.py", 3, *options) == SENT


def test_the_example_with_no_hardware(compiled):
    labels = labels_from(compiled / "no_hardware.py", 2)
    assert len(labels) == 2 and set(labels) <= set(TECHNOLOGIES)


def test_only_lora_packets_get_a_sender(compiled, tmp_path):
    lora, other = Fleet("lora", seed=3), Fleet("fsk", seed=3)
    write_fleet(tmp_path / "set", lora, range(3), [0], packets=20)
    rfclass.train(tmp_path / "set", tmp_path / "senders.pt", architecture="fingerprint")
    heard = [(lora, 2), (other, 0), (lora, 0), (other, 1), (lora, 1)]
    packets = [fleet.record(unit, 0, 1, take=1).samples for fleet, unit in heard]
    np.concatenate(packets).tofile(tmp_path / "air.cf32")
    options = ["--recording", tmp_path / "air.cf32", "--model", tmp_path / "senders.pt"]
    options += ["--samp-rate", lora.rate, "--freq", lora.frequency]
    labels = labels_from(compiled / "lora_senders.py", 9, *options)
    assert labels == ["unit_02", "unit_00", "unit_01"]


def test_a_stock_demodulator_reads_the_bursts_of_two_channels(compiled, tmp_path):
    air = air_with(waveform("sun"), 250e3, 25, tail=0.2)
    air.add(waveform("sf7"), air.boxes[0].start, 0, 25)
    air.add(waveform("sun"), air.boxes[0].start + 5000, -300e3, 25)
    air.received().samples.tofile(tmp_path / "air.cf32")
    script = compiled / "demodulate_bursts.py"
    command = [sys.executable, script, "--recording", "air.cf32"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=60)
    bits = "".join(map(str, np.fromfile(tmp_path / "bits.u8", np.uint8)))
    _, first, second = bits.split(f"01010101{0x904E:016b}")
    frame_bits = 8 * (2 + 60 + 4)
    assert len(first) > frame_bits and first[:frame_bits] == second[:frame_bits]


def test_the_plain_subscriber(toy_model):
    sink = rfclass.label_zmq_sink("tcp://127.0.0.1:0")
    flowgraph = publishing(
        stream_of(["low"])[0], chain_of("classifier", toy_model, RATE), sink, True
    )
    command = [sys.executable, EXAMPLES / "subscriber.py", sink.endpoint]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as subscriber:
        flowgraph.start()
        line = subscriber.stdout.readline()
        subscriber.kill()
    flowgraph.stop()
    flowgraph.wait()
    assert line.split()[1] == "low"
