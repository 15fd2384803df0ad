from functools import cache

import pytest
from benchmarks.accuracy.fingerprint_scenes import main_name, outcome, samples_of, shifted_stream
from gnuradio.rfclass.recordings import Recording, find_labelled

from support.fleets import fitted, transmissions


@cache
def model_of(folder):
    return fitted(find_labelled(folder / "train"))


def name_in(model, recording, gain=1.0):
    heard = Recording.from_array(samples_of(recording) * gain, recording.sample_rate)
    return main_name(transmissions(model, heard))


@pytest.mark.parametrize("name", ["sensors", "tyres"])
def test_later_files_are_named_at_any_gain(real_recordings, name):
    model, later = model_of(real_recordings / name), find_labelled(real_recordings / name / "test")
    for gain in (1.0, 0.1):
        assert [name_in(model, i.recording, gain) for i in later] == [i.label for i in later]


def test_a_sensor_is_named_a_day_later_and_22_khz_lower(real_recordings):
    model, later = model_of(real_recordings / "sensors"), real_recordings / "sensors_drifted"
    assert [name_in(model, item.recording) for item in find_labelled(later)] == ["sensor_188"] * 2


def test_tyres_are_not_weather_sensors(real_recordings):
    model, tyres = model_of(real_recordings / "sensors"), real_recordings / "tyres" / "test"
    assert {name_in(model, item.recording) for item in find_labelled(tyres)} == {"unknown"}


@pytest.mark.parametrize("ppm", [-2, 20])
def test_tyres_keep_their_names_through_another_receiver(real_recordings, ppm):
    later = find_labelled(real_recordings / "tyres" / "test")
    heard, offset = shifted_stream(model_of(real_recordings / "tyres"), later, ppm)
    outcomes = [outcome(label, event.label) for label, event in heard if event.confidence]
    assert outcomes.count("wrong") == 0
    assert outcomes[len(outcomes) // 2 :].count("right") >= 0.8 * len(outcomes) / 2
    assert offset == pytest.approx(-ppm, abs=0.6)


def test_a_sensor_left_out_is_unknown(real_recordings):
    known = find_labelled(real_recordings / "sensors" / "train")
    model = fitted([item for item in known if item.label != "sensor_197"])
    later = find_labelled(real_recordings / "sensors" / "test")
    given = [name_in(model, item.recording) for item in later if item.label == "sensor_197"]
    assert given == ["unknown"] * 3
