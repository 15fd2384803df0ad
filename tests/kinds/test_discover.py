"""Finding the kinds of signal, and the senders, in an unlabelled recording."""

import json

import numpy as np
import pytest
from benchmarks.accuracy.kinds import rand_index
from gnuradio import rfclass
from gnuradio.rfclass.recordings import Recording, find_labelled
from gnuradio.rfclass.signals import Air, site
from gnuradio.rfclass.training.discovery import discover
from gnuradio.rfclass.training.technology import teach

from support.kinds import CLASSES, labels_of, scene_with


@pytest.fixture(scope="module")
def street():
    return site.site_scene(0, 6)


def test_the_kinds_of_a_street(street):
    found = discover(Recording.from_array(street.samples, site.RATE, site.FREQUENCY))
    assert rand_index(found.names, [box.description.split()[0] for box in street.boxes]) == 1
    meter = found.groups[1]
    assert (meter.name, meter.modulation) == ("kind_02", "fsk")
    assert meter.frequency == pytest.approx(site.FREQUENCY + 55e3, abs=5e3)
    assert (meter.symbol_rate, meter.duration) == pytest.approx((9600, 0.025), rel=0.03)
    assert meter.period == pytest.approx(0.61, rel=0.15)


def test_the_senders_of_a_street(street):
    found = discover(Recording.from_array(street.samples, site.RATE), by="device")
    assert rand_index(found.names, [box.description for box in street.boxes]) == 1
    carriers = sorted(device.carrier for device in site.DEVICES)
    assert sorted(group.frequency for group in found.groups) == pytest.approx(carriers, abs=300)


def test_json_has_the_events_with_their_groups(tmp_path, cli):
    kinds = ["gate", "lo7", "tyre", "gate"]
    file = tmp_path / "air_250k.cf32"
    np.concatenate([scene_with(kind, at).samples for at, kind in enumerate(kinds)]).tofile(file)
    lines = [json.loads(line) for line in cli("discover", file, "--json").stdout.splitlines()]
    assert [line.pop("group") for line in lines] == ["kind_01", "lora_sf7", None, "kind_01"]
    events = sorted(rfclass.classify(file), key=lambda event: event.sample_start)
    assert lines == [json.loads(event.to_json()) for event in events]


def test_folders_from_a_wide_band_hold_the_weak_kind_without_its_neighbour(tmp_path):
    rng, rate = np.random.default_rng(0), 2e6
    air = Air(rng, rate, 0.6)
    for start in 100_000, 450_000, 800_000:
        air.add(CLASSES["gate"](rng, rate), start, 700e3, 15)
        air.add(CLASSES["doorbell"](rng, rate), start - 9000, -300e3, 35)
    recording = Recording.from_array(air.received().samples, rate, 434e6)
    found = discover(recording, folder := tmp_path / "found")
    assert (folder / "kinds.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(rfclass.RfclassError, match=r"kind_0.: it exists already"):
        discover(recording, folder)
    for group in found.groups:
        (folder / group.name).rename(folder / ("gate" if group.frequency > 434e6 else "doorbell"))
    written = [each.recording for each in find_labelled(folder) if each.label == "gate"]
    assert len(written) == 3 and all(each.details.model_labelled for each in written)
    (event,) = rfclass.classify(written[0])
    assert event.freq_lower_edge < 434.7e6 < event.freq_upper_edge
    model = teach(folder, tmp_path / "mine.pt")
    assert [labels_of(model, kind) for kind in ("gate", "doorbell")] == [["gate"], ["doorbell"]]
    assert discover(recording, model=model).groups == []


def test_idle_air_has_no_groups(tmp_path):
    idle = Air(np.random.default_rng(0), site.RATE, 0.2).received()
    found = discover(Recording.from_array(idle.samples, site.RATE), tmp_path)
    assert (found.events, found.groups, list(tmp_path.iterdir())) == ([], [], [])
