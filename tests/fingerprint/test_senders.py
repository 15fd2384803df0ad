import json

import numpy as np
import pytest
from benchmarks.accuracy.fingerprint_scenes import grouped_in_turn, in_turn
from gnuradio import rfclass
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.recordings import Labelled, Recording
from gnuradio.rfclass.signals import Fleet
from gnuradio.rfclass.synthesis import write_fleet
from gnuradio.rfclass.training.fingerprint import enrolled

from support.fleets import answers, recorded


def stream(fleet, units, day=0):
    return Recording.from_array(in_turn(fleet, units, day).samples, fleet.rate, fleet.frequency)


@pytest.mark.parametrize("standard", ["lora", "ook"])
def test_unlabelled_packets_are_grouped_by_sender(standard):
    units = np.random.default_rng(0).permutation([*range(8)] * 6).tolist()
    assert grouped_in_turn(Fleet(standard, seed=2), units) >= 0.9


@pytest.mark.parametrize("units", [[20] * 6 + [21] * 8, [20, 21] * 7], ids=["in turn", "mixed"])
def test_two_busy_senders_in_one_folder_are_refused(fleet, model, units):
    with pytest.raises(RfclassError, match=r"two senders: \d packets of lora.*and \d.*discover"):
        enrolled(model, [Labelled(stream(fleet, units), "mine")])


def test_a_few_foreign_packets_are_left_out_and_that_is_said(fleet, model, caplog):
    caplog.set_level("INFO")
    grown = enrolled(model, [Labelled(stream(fleet, [20] * 5 + [21] * 2 + [20] * 5), "mine")])
    assert "mine: left out 2 of 12 bursts" in caplog.text
    given = [label for _, label in answers(grown, recorded(fleet, [20, 21], day=1, packets=1))]
    assert given == ["mine", "unknown"]


@pytest.mark.parametrize("standard", ["lora", "fsk", "ook"])
def test_one_sender_on_two_days_is_not_two(model, standard):
    outdoors = Fleet(standard, seed=3, drift=900.0)
    days = [Labelled(stream(outdoors, [30] * 6, day), "mine") for day in (0, 1)]
    assert "mine" in enrolled(model, days).card.labels


def test_one_device_alone_can_be_trained(fleet, tmp_path):
    write_fleet(tmp_path / "set", fleet, [0], days=[0], packets=12)
    report = rfclass.train(tmp_path / "set", tmp_path / "mine.pt")
    assert json.dumps(report, allow_nan=False)
    later = recorded(fleet, range(8), day=1, packets=1)
    given = [label for _, label in answers(rfclass.load_model(tmp_path / "mine.pt"), later)]
    assert given == ["unit_00"] + ["unknown"] * 7
