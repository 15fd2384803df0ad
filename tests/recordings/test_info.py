import json

import numpy as np
import pytest
from benchmarks.peers import random_model

from support.formats import noise, write_raw, write_sigmf


def test_a_file(cli, tmp_path):
    samples = np.full(1000, 0.5j, np.complex64)
    samples[:100] = -1
    path = write_raw(tmp_path / "x_433.92M_250k.cs16", samples, "<i2")
    found = json.loads(cli("info", path, "--json", "--rate", "1M").stdout)
    assert (found["sample_rate"], found["frequency"], found["seconds"]) == (1e6, 433.92e6, 1e-3)
    assert found["origins"]["rate"] == "the options"
    assert found["level_dbfs"] == pytest.approx(10 * np.log10(0.1 + 0.9 * 0.25))
    assert found["clipped_share"] == 0.1
    assert "250 kS/s (from the file's name)" in cli("info", path).stdout


def test_a_folder(cli, tmp_path):
    damaged = noise(1000)
    damaged[:3] = np.nan
    write_sigmf(tmp_path / "day1" / "[red]\x1b[2J" / "x", damaged)
    write_raw(tmp_path / "day2" / "b" / "x_250k.cf32", noise(1000, 1))
    found = json.loads(cli("info", tmp_path, "--json").stdout)
    assert (found["balance"], found["groups"]) == (0.25, {"day": ["day1", "day2"]})
    assert found["labels"]["[red]\x1b[2J"]["invalid_samples"] == 3
    write_raw(tmp_path / "day2" / "b" / "y.cf32", noise(1000, 2))
    shown = cli("info", tmp_path, fails=True).stdout
    assert "[red]\\x1b[2J" in shown
    assert "y.cf32: the sample rate is not known" in shown


def test_a_model(cli, tmp_path):
    model = random_model(tmp_path / "m.pt", classes=3)
    found = json.loads(cli("info", tmp_path / "m.pt", "--json").stdout)
    assert (found["architecture"], found["labels"]) == ("cvnn", list(model.card.labels))
    assert "100 samples, stride 1" in cli("info", tmp_path / "m.pt").stdout


def test_a_refusal_is_one_line(cli, tmp_path):
    result = cli("info", tmp_path / "missing.cu8", fails=True)
    assert result.stderr == f"rfclass: {tmp_path}/missing.cu8: no such file; check the path\n"
