import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.models.file import load_model, save_model
from gnuradio.rfclass.models.fingerprint_file import galleries_of
from gnuradio.rfclass.recordings import Labelled, Recording
from gnuradio.rfclass.signals import Fleet
from gnuradio.rfclass.synthesis import write_fleet
from gnuradio.rfclass.training.fingerprint import enroll, enrolled
from gnuradio.rfclass.training.fingerprint.network import Distances

from support.fleets import answers, recorded, share_right


def test_ten_packets_enrol_a_device_and_the_others_stay(fleet, model):
    grown = enrolled(model, recorded(fleet, range(8, 11), day=0, packets=10))
    assert grown.card.figures["enrolled_later"] == ["unit_08", "unit_09", "unit_10"]
    assert share_right(grown, recorded(fleet, range(8, 11), day=1, packets=3), 3) >= 0.85
    assert share_right(grown, recorded(fleet, range(8), day=1, packets=1), 1) >= 0.85


def test_a_removed_device_is_a_stranger(fleet, model):
    smaller = enrolled(model, [], remove=["unit_02"])
    assert "unit_02" not in smaller.card.labels
    assert answers(smaller, recorded(fleet, [2, 5], day=1, packets=1)) == [
        ("unit_02", "unknown"),
        ("unit_05", "unit_05"),
    ]


def test_enrolling_a_label_again_replaces_it(fleet, model):
    (swapped,) = recorded(fleet, [20], day=0, packets=10)
    changed = enrolled(model, [replace(swapped, label="unit_02")])
    assert changed.card.labels == model.card.labels
    given = [label for _, label in answers(changed, recorded(fleet, [2, 20], day=1, packets=1))]
    assert given == ["unknown", "unit_02"]


def test_one_radio_under_two_labels_is_pointed_out(fleet, model, caplog):
    (again,) = recorded(fleet, [4], day=1, packets=10)
    enrolled(model, [replace(again, label="new")])
    assert "'new' looks just like 'unit_04'" in caplog.text


def test_a_device_of_another_kind_can_join(fleet, model):
    other = Fleet("fsk", sample_rate=fleet.rate, centre_frequency=fleet.frequency)
    mixed = enrolled(model, recorded(other, [40], day=0, packets=10))
    tomorrow = recorded(other, [40], day=1, packets=2) + recorded(fleet, [1], day=1, packets=2)
    assert share_right(mixed, tomorrow, 2) == 1


def test_refusals_name_their_cure(fleet, model):
    silence = Labelled(Recording.from_array(np.zeros(9000), fleet.rate), "quiet")
    cvnn = replace(model, card=replace(model.card, architecture="cvnn"))
    for arguments, cure in [
        ((model, [], ["nobody"]), "has no device"),
        ((model, [], model.card.labels), "keep one"),
        ((model, [silence]), "no transmission found"),
        ((cvnn, [], ["unit_01"]), "--arch fingerprint"),
    ]:
        with pytest.raises(RfclassError, match=cure):
            enrolled(*arguments)


def test_the_command_takes_one_label_and_writes_a_whole_model(cli, tmp_path, fleet, model):
    old, new = tmp_path / "old.pt", tmp_path / "new.pt"
    save_model(old, model, Distances(model))
    tomorrow = write_fleet(tmp_path, fleet, [9], days=range(2), packets=10)[1]
    cli("enroll", tmp_path / "day1", "--model", old, "-o", new, "--remove", "unit_00")
    assert load_model(new).card.labels == (*model.card.labels[1:], "unit_09")
    events = map(
        json.loads, cli("classify", tomorrow, "--model", new, "--json").stdout.splitlines()
    )
    assert [e["label"] for e in events if e["type"] == "transmission"] == ["unit_09"] * 10
    centres = torch.tensor(galleries_of(load_model(new))["lora"].centres)
    assert torch.jit.load(new)(centres).argmin(dim=1).tolist() == list(range(8))


def test_the_output_is_never_one_of_the_recordings(tmp_path, fleet, model):
    (recording,) = write_fleet(tmp_path, fleet, [9], days=[0], packets=2)
    before = recording.read_bytes()
    with pytest.raises(RfclassError, match="it is an input"):
        enroll(tmp_path / "day1", model, recording)
    assert recording.read_bytes() == before


def test_two_enrolments_at_once_lose_no_device(tmp_path, fleet, model):
    save_model(shared := tmp_path / "shared.pt", model, Distances(model))
    for unit in (8, 9):
        write_fleet(tmp_path / str(unit), fleet, [unit], days=[0], packets=5)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda unit: enroll(tmp_path / unit / "day1", shared, shared), "89"))
    assert load_model(shared).card.labels[-2:] == ("unit_08", "unit_09")


def test_a_model_of_version_1_takes_another_device(tmp_path):
    fleet, stored = Fleet(seed=7), Path(__file__).parents[1] / "stored" / "fingerprint-v1.pt"
    write_fleet(tmp_path, fleet, [4], days=[0], packets=10)
    enroll(tmp_path / "day1", stored, tmp_path / "new.pt")
    grown = load_model(tmp_path / "new.pt")
    assert list(galleries_of(grown)) == ["lora"]
    assert share_right(grown, recorded(fleet, range(5), day=1, packets=1), 1) == 1
