import unicodedata

import numpy as np
import pytest
import soundfile
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.recordings import Annotation, add_annotations, find_labelled, open_recording
from gnuradio.rfclass.recordings.sources import FileSource
from gnuradio.rfclass.text import file_name

from support.formats import noise, write_raw, write_sigmf


def fill(root, *names):
    return [write_raw(root / name, noise(2000, seed)) for seed, name in enumerate(names)]


def labels(root, **options):
    return [item.label for item in find_labelled(root, **options)]


def marked(*names):
    return [
        {"core:sample_start": 500 * index, "core:sample_count": 400, "core:label": name}
        for index, name in enumerate(names)
    ]


def test_a_folder_as_people_keep_it(tmp_path, caplog):
    decomposed = unicodedata.normalize("NFD", "Café du coin")
    fill(
        tmp_path,
        "Device10/a_250k.CF32",
        "Device2/take10_250k.cf32",
        "Device2/take9_1000k.cfile",
        f"{decomposed}/é b_250k.cf32",
        ".trash/x_250k.cf32",
        "Device2/._take9_1000k.cfile",
        "__MACOSX/Device2/x_250k.cf32",
        "loose_250k.cf32",
        "firmware.bin",
        "Device2/photo.jpg",
    )
    for name in ("README", "README.md", "Device2/notes", "Device2/gains.dat"):
        (tmp_path / name).write_text("Recorded on the roof, près de la gare.\n" * 99)
    (tmp_path / "Device2" / "failed_250k.cf32").touch()
    soundfile.write(tmp_path / "Device2" / "memo.wav", noise(999).real, 8000)
    (tmp_path / "Device2" / "up").symlink_to(tmp_path)
    found = [(item.label, item.recording.sample_rate) for item in find_labelled(tmp_path)]
    assert found == [
        ("Café du coin", 25e4),
        ("Device2", 1e6),
        ("Device2", 25e4),
        ("Device10", 25e4),
    ]
    assert all(name in caplog.text for name in ("failed_", "memo.wav", "loose_", "firmware.bin"))


@pytest.mark.parametrize(
    "folder, label, groups",
    [
        ("day1/unit", "unit", {"day": "day1"}),
        ("unit/2026-01-02/rx2", "unit", {"day": "2026-01-02", "receiver": "rx2"}),
        ("train/unit/roof", "unit", {"split": "train", "folder": "roof"}),
        ("Place=roof/unit", "unit", {"place": "roof"}),
        ("rx_module/take1", "rx_module", {"folder": "take1"}),
        ("rx1/day2", "rx1", {"day": "day2"}),
        ("test", "test", {}),
        (file_name("../a:b"), "../a:b", {}),
        ("100%", "100%", {}),
    ],
)
def test_folders_give_the_label_and_the_groups(folder, label, groups, tmp_path):
    fill(tmp_path, f"{folder}/x_250k.cf32")
    assert [(item.label, item.groups) for item in find_labelled(tmp_path)] == [(label, groups)]


def test_a_file_loose_in_a_days_folder_is_no_class(tmp_path):
    fill(tmp_path, "day1/a/x_250k.cf32", "day1/loose_250k.cf32")
    assert labels(tmp_path) == ["a"]


@pytest.mark.parametrize("name", ["usrp_samples.dat", "capture", "capture_433.92M"])
def test_a_labelled_file_that_is_not_understood_stops_the_set(name, tmp_path):
    fill(tmp_path, "a/x_250k.cf32", f"b/{name}")
    with pytest.raises(RfclassError, match=f"{name}: .*--format"):
        find_labelled(tmp_path)
    assert labels(tmp_path, format="cf32", rate=250e3) == ["a", "b"]


@pytest.mark.parametrize(
    "names, cause", [((), "no recordings found"), (("x_250k.cf32",), "have no labels")]
)
def test_nothing_to_learn_from(names, cause, tmp_path):
    fill(tmp_path, *names)
    with pytest.raises(RfclassError, match=cause):
        find_labelled(tmp_path)


def test_a_labels_folder_outranks_annotations(tmp_path, caplog):
    write_sigmf(tmp_path / "a" / "x", noise(2000), annotations=marked("preamble", "payload"))
    (raw,) = fill(tmp_path, "b/x_250k.cf32")
    write_raw(raw, noise(2000, 1))
    add_annotations(open_recording(raw), [Annotation(0, 99, "lora_sf7", model="m")])
    found = [(item.label, item.recording.sample_count) for item in find_labelled(tmp_path)]
    assert found == [("a", 2000), ("b", 2000)]
    assert "not used: payload, preamble\n" in caplog.text


@pytest.mark.parametrize("folder", [".", "scenes", "train"])
def test_annotations_label_where_no_folder_does(folder, tmp_path):
    write_sigmf(tmp_path / folder / "x", noise(2000), annotations=marked("b", "a"))
    assert labels(tmp_path) == ["a", "b"]


def test_a_models_annotations_are_not_ground_truth(tmp_path):
    guesses = [Annotation(1000, 99, "c", model="m"), Annotation(1500, 99, "d", model="m")]
    add_annotations(open_recording(write_sigmf(tmp_path / "x", noise(2000))), guesses)
    with pytest.raises(RfclassError, match="made by a model"):
        find_labelled(tmp_path)
    path = write_sigmf(tmp_path / "x", noise(2000), annotations=marked("a", "b"))
    add_annotations(open_recording(path), guesses)
    assert labels(tmp_path) == ["a", "b"]


def test_a_copy_counts_once_in_any_format_and_a_disputed_one_not_at_all(tmp_path, caplog):
    fill(tmp_path, "a/0_250k.cf32", "a/1_250k.cf32", "b/2_250k.cf32")
    write_raw(tmp_path / "a/copy_250k.cu8", noise(2000, 0), "u1")
    write_raw(tmp_path / "b/copy_250k.cf32", noise(2000, 1))
    names = [item.recording.name for item in find_labelled(tmp_path)]
    assert names == [f"{tmp_path}/a/0_250k.cf32", f"{tmp_path}/b/2_250k.cf32"]
    assert "labels differ" in caplog.text


def test_long_recordings_that_differ_in_one_sample_both_stay(tmp_path):
    signal = noise(900_000)
    write_raw(tmp_path / "a/x_250k.cs8", signal, "i1")
    signal[600_001] += 1 / 128
    write_raw(tmp_path / "b/x_250k.cs8", signal, "i1")
    assert labels(tmp_path) == ["a", "b"]


def test_recordings_of_one_length_are_told_apart_without_reading_them(tmp_path, monkeypatch):
    for seed in range(4):
        with write_raw(tmp_path / f"{seed}/x_250k.cf32", noise(2000, seed)).open("ab") as file:
            file.truncate(10**10)
    counts, read = [], FileSource.read
    monkeypatch.setattr(FileSource, "read", lambda *a: counts.append(a[2]) or read(*a))
    assert labels(tmp_path) == ["0", "1", "2", "3"]
    assert 0 < sum(counts) < 10_000


def test_overlapping_annotations_share_no_sample(tmp_path):
    annotations = [
        {"core:sample_start": start, "core:sample_count": count, "core:label": "a"}
        for start, count in ((0, 1000), (100, 200), (800, 700))
    ]
    write_sigmf(tmp_path / "x", noise(2000), annotations=annotations)
    stretches = [item.recording.read(0, 9999) for item in find_labelled(tmp_path)]
    np.testing.assert_array_equal(np.concatenate(stretches), noise(2000)[:1500])
