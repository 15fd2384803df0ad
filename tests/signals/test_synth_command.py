import json
from pathlib import Path

import numpy as np
import pytest
import sigmf
from gnuradio.rfclass.recordings import find_labelled, open_recording
from gnuradio.rfclass.signals import random_scene


def test_a_scene_is_valid_sigmf_with_its_truth(cli, tmp_path):
    options = "--rate", "250k", "--seconds", 1, "--count", 2, "--signal", "lora_sf7", "--seed", 4
    path = cli("synth", "scene", tmp_path / "air", *options).stdout.strip()
    written = sigmf.sigmffile.fromfile(path)
    written.validate()
    scene = random_scene(4, 250e3, 1, 2, kinds=["lora_sf7"])
    assert len(scene.boxes) == 2
    for box, note in zip(scene.boxes, written.get_annotations(), strict=True):
        assert (note["core:label"], note["core:sample_start"]) == ("lora_sf7", box.start)
        assert note["core:freq_lower_edge"] == pytest.approx(868e6 + box.lower_edge, abs=1)
    samples = open_recording(path).read(0, len(scene.samples))
    assert abs(np.corrcoef(samples, scene.samples)[0, 1]) > 0.9999
    assert "exists" in cli("synth", "scene", tmp_path / "air", *options, fails=True).stderr


def test_a_fleet_is_read_back_by_unit_and_day(cli, tmp_path):
    cli(
        "synth", "fleet", tmp_path, "--signal", "fsk", "--units", 2, "--count", 2, "--format", "cu8"
    )
    found = {(item.label, item.groups["day"]) for item in find_labelled(tmp_path)}
    assert found == {(f"unit_0{unit}", f"day{day}") for unit in (0, 1) for day in (1, 2)}


def test_classes_get_a_folder_each(cli, tmp_path):
    cli("synth", "classes", tmp_path, "--signal", "ook", "--signal", "lora_sf7", "--count", 2)
    assert [item.label for item in find_labelled(tmp_path)] == ["lora_sf7"] * 2 + ["ook"] * 2


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (["scene", "--signal", "radar"], "choose from"),
        (["scene", "--seconds", "1e9"], "lower --seconds"),
        (["scene", "--snr", "20", "10"], "LOW HIGH"),
        (["fleet", "--signal", "wifi", "--rate", "1M"], "raise the sample rate"),
    ],
)
def test_bad_requests_are_refused(cli, tmp_path, arguments, cure):
    assert cure in cli("synth", arguments[0], tmp_path / "out", *arguments[1:], fails=True).stderr
    assert not list(tmp_path.iterdir())


def test_a_set_is_refused_whole_if_one_name_is_taken(cli, tmp_path):
    (tmp_path / "ook").mkdir()
    (tmp_path / "ook" / "0002.sigmf-data").write_bytes(b"mine")
    assert "exists" in cli("synth", "classes", tmp_path, "--signal", "ook", fails=True).stderr
    assert [path.name for path in tmp_path.rglob("*.sigmf-*")] == ["0002.sigmf-data"]


def test_a_site_is_one_recording_with_no_labels(cli, tmp_path):
    path = cli("synth", "site", tmp_path / "street", "--seconds", 2).stdout.strip()
    assert json.loads(Path(path).read_text())["annotations"] == []
    assert open_recording(path).frequency == 433.92e6
