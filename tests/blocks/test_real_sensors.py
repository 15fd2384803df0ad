import json

import pytest
from gnuradio import rfclass

from support.bursts import RATE, of_type
from support.flowgraphs import chain_of, run


def main_label(events):
    return max(of_type(events), key=lambda event: event["sample_count"])["label"]


@pytest.mark.parametrize("gain", [1, 0.1])
@pytest.mark.parametrize("way", ["command", "classifier", "chain"])
def test_14_of_15_real_sensors_are_named(way, gain, sensor_model, sensor_tests, cli, tmp_path):
    recordings = map(rfclass.open_recording, sensor_tests)
    signals = [gain * item.read(0, item.sample_count) for item in recordings]
    if way == "command":
        files = [str(tmp_path / f"{number}_250k.cf32") for number in range(len(signals))]
        for samples, file in zip(signals, files, strict=True):
            samples.tofile(file)
        lines = cli("classify", *files, "--model", sensor_model, "--json").stdout.splitlines()
        events = [[e for e in map(json.loads, lines) if e["source"] == file] for file in files]
    else:
        events = [run(samples, chain_of(way, sensor_model, RATE)).events for samples in signals]
    truth = [path.parent.name for path in sensor_tests]
    assert sum(main_label(found) == label for found, label in zip(events, truth, strict=True)) >= 14
