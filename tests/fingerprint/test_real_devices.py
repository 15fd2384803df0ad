from collections import Counter

import pytest
from gnuradio.rfclass.models.file import load_model
from gnuradio.rfclass.recordings import Recording, find_labelled
from gnuradio.rfclass.training.train import train

from support.fleets import fitted, transmissions


def main_label(model, recording, gain=1.0):
    """The label with the most airtime, which may be `unknown`."""
    samples = recording.read(0, recording.sample_count) * gain
    airtime = Counter()
    for event in transmissions(model, Recording.from_array(samples, recording.sample_rate)):
        airtime[event.label] += event.sample_count
    return airtime.most_common(1)[0][0]


@pytest.mark.parametrize("name", ["sensors", "tyres"])
def test_later_files_are_named_at_any_gain(real_recordings, tmp_path, name):
    train(real_recordings / name / "train", tmp_path / "default.pt")
    model = load_model(tmp_path / "default.pt")
    later = find_labelled(real_recordings / name / "test")
    for gain in (1.0, 0.1):
        assert [main_label(model, i.recording, gain) for i in later] == [i.label for i in later]


def test_a_sensor_left_out_is_unknown(real_recordings):
    known = find_labelled(real_recordings / "sensors" / "train")
    model = fitted([item for item in known if item.label != "sensor_197"])
    later = find_labelled(real_recordings / "sensors" / "test")
    given = [main_label(model, item.recording) for item in later if item.label == "sensor_197"]
    assert given == ["unknown"] * 3
