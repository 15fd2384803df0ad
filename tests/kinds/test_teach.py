"""Teaching new kinds of signal from three recordings of each."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from benchmarks.accuracy.kinds import label_of
from gnuradio import rfclass
from gnuradio.rfclass.recordings import find_labelled
from gnuradio.rfclass.signals import site
from gnuradio.rfclass.signals.waveform import white_noise
from gnuradio.rfclass.training.technology import teach

from support.kinds import RATE, labels_of, scene_with, write_kinds
from support.technology import air_with, events_in

TAUGHT = ("doorbell", "gate", "meter")
STORED = Path(__file__).resolve().parents[1] / "stored"
INI = "[gas]\nrate = 9600\ndeviation = 20k\npreamble = 0x55555555\nsync = 0xD2B4\n"


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    return teach(write_kinds(folder / "kinds", TAUGHT), folder / "mine.pt")


@pytest.mark.parametrize("kind", TAUGHT)
def test_a_kind_holds_at_another_frequency_level_and_rate(taught, kind):
    for rate, snr_db in (250e3, 11), (300e3, 50), (1.024e6, 20):
        assert labels_of(taught, kind, rate=rate, snr_db=snr_db) == [kind]


def test_the_shipped_labels_stay_and_the_rest_is_unknown(taught):
    assert set(taught.card.labels) == {*rfclass.load_model().card.labels, *TAUGHT}
    labels = [labels_of(taught, kind) for kind in ("lo7", "sun", "thermometer", "tyre", "link")]
    assert labels == [["lora_sf7"], ["ieee802154g"], *[["unknown"]] * 3]


def test_a_start_event_has_the_label_too(taught):
    events = rfclass.stream([scene_with("doorbell", 10).samples], RATE, taught)
    labels = [(event.type, event.label) for event in events if event.label]
    assert labels == [("start", "doorbell"), ("transmission", "doorbell")]


def test_kinds_are_added_and_removed_in_place(taught, tmp_path):
    (path := tmp_path / "mine.pt").write_bytes(taught.path.read_bytes())
    model = teach(write_kinds(tmp_path / "more", ["tyre"]), path, path, remove=["gate"])
    labels = [labels_of(model, kind) for kind in ("doorbell", "gate", "tyre")]
    assert labels == [["doorbell"], ["unknown"], ["tyre"]] and "gate" not in model.card.labels
    with pytest.raises(rfclass.RfclassError, match="not taught 'gate'; its kinds are doorbell"):
        teach(None, path, path, remove=["gate"])


def test_a_model_of_version_1_keeps_its_classes(tmp_path):
    folder = write_kinds(tmp_path / "kinds", {"mine": "gate"})
    model = teach(folder, tmp_path / "new.pt", STORED / "technology-v1.pt")
    assert (labels_of(model, "gate"), labels_of(model, "lo7")) == (["mine"], ["lora_sf7"])


def test_protocol_files_are_stored_and_removed(tmp_path):
    (folder := tmp_path / "kinds").mkdir()
    (folder / "mine.ini").write_text(INI)
    scene = air_with(site.DEVICES[3].send(np.random.default_rng(0), 1e6, 1)).received()
    model = teach(folder, tmp_path / "mine.pt")
    (folder / "mine.ini").unlink()
    assert [event.label for event in events_in(scene, model.path)] == ["gas"]
    model = teach(None, model.path, model.path, remove=["gas"])
    assert [event.label for event in events_in(scene, model)] == ["unknown"]


@pytest.mark.parametrize("damage", [{"examples": []}, {"examples": [{"beats": 1}]}, {"version": 9}])
def test_damaged_or_newer_kinds_are_refused(taught, damage):
    kinds = {"gate": taught.card.settings["kinds"]["gate"] | damage}
    model = replace(taught, card=replace(taught.card, settings={"kinds": kinds}))
    with pytest.raises(rfclass.RfclassError, match=r"teach them again|upgrade"):
        labels_of(model, "gate")


def test_a_neighbour_in_the_recordings_is_not_taught(tmp_path, caplog):
    (folder := tmp_path / "kinds" / "gate").mkdir(parents=True)
    for seed, others in enumerate([["tyre"] * 3, [], ["lo7"]]):
        scenes = [scene_with(kind, seed, snr_db=25) for kind in ("gate", *others)]
        np.concatenate([each.samples for each in scenes]).tofile(folder / f"{seed}_250k.cf32")
    model = teach(folder.parent, tmp_path / "mine.pt")
    assert (labels_of(model, "gate"), labels_of(model, "tyre")) == (["gate"], ["unknown"])
    assert "gate: left out 3 of 6 transmissions, which are of another kind (FSK 10.0" in caplog.text


def test_two_folders_of_one_kind_and_one_of_a_known_protocol(tmp_path, caplog):
    write_kinds(tmp_path / "kinds", {"front": "doorbell", "lora": "lo7"})
    write_kinds(tmp_path / "kinds", {"back": "doorbell"}, range(3, 6))
    assert "lora" not in teach(tmp_path / "kinds", tmp_path / "mine.pt").card.labels
    assert "back and front hold the same kind of signal (OOK 2.0 kBd)" in caplog.text
    assert "lora: left out, as it holds only lora_sf7" in caplog.text


def test_refusals_write_nothing(tmp_path):
    folder = write_kinds(tmp_path / "kinds", ["gate"], [0])
    recording, output = folder / "gate" / "0_250k.cf32", tmp_path / "mine.pt"
    with pytest.raises(rfclass.RfclassError, match="is not an rfclass model"):
        teach(folder, recording)
    with pytest.raises(rfclass.RfclassError, match="not a technology model"):
        teach(folder, output, STORED / "cvnn-v1.pt")
    (folder / "quiet").mkdir()
    white_noise(np.random.default_rng(0), 50_000).tofile(folder / "quiet" / "0_250k.cf32")
    with pytest.raises(rfclass.RfclassError, match="quiet: no transmission found"):
        teach(folder, output)
    assert not output.exists()


def test_the_command_needs_no_torch_and_prints_names_as_text(tmp_path):
    folder = write_kinds(tmp_path / "kinds", {"\x1b[2J$bell": "doorbell"}, [0])
    script = (
        "import sys; sys.modules['torch'] = None\n"
        "from gnuradio.rfclass.cli.main import main; main()"
    )
    command = [sys.executable, "-c", script, "teach", folder, "-o", tmp_path / "m.pt", "--json"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(result.stdout)["kinds"] == ["\x1b[2J$bell"]
    assert "\\x1b[2J$bell: OOK 2.0 kBd, from 1 transmission" in result.stderr


def test_real_kinds(real_recordings, tmp_path):
    model = teach(real_recordings / "kinds" / "teach", tmp_path / "real.pt")
    tests = find_labelled(real_recordings / "kinds" / "test")
    assert sum(label_of(each.recording, model) == each.label for each in tests) >= 75
