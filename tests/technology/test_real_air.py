"""Recordings of remote controls and sensors, and the files that release 0.2.0 got wrong."""

import json
import subprocess
import sys
from itertools import combinations

import pytest
from gnuradio import rfclass


def test_one_sender_gives_only_its_own_events(cli, real_recordings):
    ism, scorer = real_recordings / "ism", real_recordings.parent / "tools" / "score_ism.py"
    events = cli("classify", *(ism / "one_sender").iterdir(), "--json").stdout
    command = [sys.executable, scorer, ism / "truth.csv"]
    verdict = subprocess.check_output(command, input=events, text=True)
    assert int(verdict.splitlines()[-1].split()[0]) >= 57, verdict


def test_no_remote_or_sensor_gets_a_known_label(cli, real_recordings):
    folders = (real_recordings / name for name in ("ism", "kinds", "tanks", "sensors", "tyres"))
    files = [file for folder in folders for file in folder.rglob("*.c[su]8")]
    events = map(json.loads, cli("classify", *files, "--json").stdout.splitlines())
    assert len(files) > 300
    assert [each for each in events if each.get("label", "unknown") != "unknown"] == []


def test_both_of_two_senders_are_found(real_recordings):
    files = list((real_recordings / "ism" / "two_senders").iterdir())
    assert len(files) == 4
    for file in files:
        events = [each for each in rfclass.classify(file) if each.duration > 0.02]
        assert any(
            abs(
                one.freq_lower_edge
                + one.freq_upper_edge
                - other.freq_lower_edge
                - other.freq_upper_edge
            )
            > 40e3
            for one, other in combinations(events, 2)
        ), file.name


@pytest.mark.parametrize(
    ("name", "labels", "expected"),
    [
        ("sigfox_48k_868.13M.wav", ["sigfox"], {"offset": (0.32, 0.02), "duration": (1.12, 0.03)}),
        ("decimated_75k.cu8", ["lora_sf8"], {"width": (62.5e3, 1e3)}),
        ("modulator_125k.cf32", ["lora_sf7"] * 3, {"duration": (0.043, 0.001)}),
        ("sf5_bw125_1000k.cu8", ["lora_sf5"], {}),
        ("ook_moves_dc_250k.cs16", ["unknown"] * 2, {"centre": (60e3, 4e3)}),
        ("slow_gfsk_250k.cs16", ["unknown"], {}),
        ("settling_250k.cs16", ["unknown"], {"offset": (0.3, 0.002)}),
        ("ofdm_9M_20000k.cs8", ["unknown"], {"width": (9.4e6, 0.4e6)}),
        ("mode_s_2000k.cu8", ["unknown"] * 12, {"width": (2e6, 1.5e6)}),
    ],
)
def test_a_case(real_recordings, name, labels, expected):
    events = rfclass.classify(real_recordings.parent / "cases" / name)
    assert [event.label for event in events] == labels
    for event in events:
        lower, upper = event.freq_lower_edge, event.freq_upper_edge
        found = vars(event) | {"centre": (lower + upper) / 2, "width": upper - lower}
        for field, (value, slack) in expected.items():
            assert found[field] == pytest.approx(value, abs=slack), field
