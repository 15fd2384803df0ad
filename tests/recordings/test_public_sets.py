"""Small trees that mimic each public data set, with its traps."""

import hashlib
import json
import pickle

import h5py
import numpy as np
import pytest
import scipy.io
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.recordings import find_labelled, open_recording

from support.formats import noise, stored, write_hdf5, write_raw


def write_wrapped(path, rate, header=(), **annotation):
    body = {
        "global": {"core:sample_rate": rate, "core:datatype": "cf32", **dict(header)},
        "captures": [{"core:date": "2021-05-29", "core:sample_start": 0, "frequency": "915 MHz"}],
        "annotations": [{"core:sample_start": 0, **annotation}],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"_metadata": body, "version": "0.02"}))


def transmitter(identity):
    return {"wines:transmitter": {"ID": identity}}


def write_osu(folder, number, seed, with_metadata):
    for kind in ("IQ", "FFT"):
        write_raw(folder / f"{kind}_{number}.dat", noise(1000, [seed, len(kind)]))
        if with_metadata:
            identity = transmitter({"Transmitter ID": 1, "Transmission ID": 1})
            write_wrapped(folder / f"{kind}_{number}.sigmf-meta", "1 MS/s", **identity)


@pytest.mark.parametrize("with_metadata", [True, False])
@pytest.mark.parametrize("root", ["", "Diff_Days_Indoor_Setup"])
def test_osu_by_day(root, with_metadata, tmp_path):
    setup = tmp_path / "Diff_Days_Indoor_Setup"
    cases = [(device, day, take) for device in (2, 10) for day in (1, 2) for take in (1, 2)]
    for seed, (device, day, take) in enumerate(cases):
        write_osu(setup / f"Day{day}" / f"Device{device}", take, seed, with_metadata)
    (setup / "Day2" / "Device9").mkdir()
    found = find_labelled(tmp_path / root)
    assert [(i.label, i.groups["day"], i.groups["transmission"]) for i in found] == [
        (f"Device{device}", f"Day{day}", str(take)) for device, day, take in cases
    ]
    assert {(i.recording.sample_rate, i.recording.frequency) for i in found} == {(1e6, 915e6)}
    np.testing.assert_array_equal(found[0].recording.read(0, 9999), noise(1000, [0, 2]))


@pytest.mark.parametrize("with_metadata", [True, False])
@pytest.mark.parametrize(
    "setup, group, folders",
    [
        ("Configurations", "configuration", ("Config1", "Config2")),
        ("Locations", "place", ("Location1", "Location2")),
        ("Distances", "distance", ("5m", "10m")),
    ],
)
def test_osu_where_the_number_is_the_device(setup, group, folders, with_metadata, tmp_path):
    cases = [(device, folder) for device in (2, 10) for folder in folders]
    for seed, (device, folder) in enumerate(cases):
        write_osu(tmp_path / f"Diff_{setup}_Setup" / folder, device, seed, with_metadata)
    found = [(item.label, item.groups[group]) for item in find_labelled(tmp_path)]
    assert found == [(f"Device{device}", folder) for device, folder in cases]


@pytest.mark.parametrize(
    "layout",
    [
        "Diff_Receivers_Setup_Indoor_SameTx/RX{receiver}/Device{device}_{content}",
        "Diff_Receivers_Setup_Outdoor_DiffTx/Recv{receiver}/{content}_{device}",
        "Diff_Days_Wired_Setup/Day1/dev{device}_rx{receiver}_{content}",
    ],
)
def test_osu_with_several_receivers(layout, cli, tmp_path):
    cases = [(device, receiver) for device in (2, 3, 10) for receiver in (1, 2)]
    for seed, (device, receiver) in enumerate(cases):
        for content in ("IQ", "FFT"):
            stem = layout.format(device=device, receiver=receiver, content=content)
            path = write_raw(tmp_path / f"{stem}.dat", noise(1000, [seed, len(content)]))
        path.with_suffix(".sigmf-meta").write_text('"_metadata": {}}')
    found = json.loads(cli("info", tmp_path, "--json").stdout)
    counts = {label: row["recordings"] for label, row in found["labels"].items()}
    assert counts == {"Device2": 2, "Device3": 2, "Device10": 2}
    assert len(found["groups"]["receiver"]) == 2
    with pytest.raises(RfclassError, match="spectrum"):
        open_recording(path)


@pytest.mark.parametrize("data_folder", [".", "data"])
def test_northeastern(data_folder, tmp_path):
    signals = [noise(1000, seed) for seed in range(3)]
    signals[1][5] = np.nan
    for index, (device, signal) in enumerate([(1, 0), (1, 1), (2, 2), (2, 2)]):
        write_raw(tmp_path / data_folder / f"neu_{9 - index}.bin", signals[signal])
        checksum = {"core:sha512": hashlib.sha512(stored(signals[signal], "<f4")).hexdigest()}
        identity = transmitter({"Transmitter ID": device, "Transmission ID": index})
        write_wrapped(tmp_path / f"neu_m{index}.sigmf-meta", 2e7, checksum, **identity)
    write_raw(tmp_path / data_folder / "neu_orphan.bin", noise(1000, 7))
    found = find_labelled(tmp_path)
    assert [item.label for item in found] == ["Device1", "Device1", "Device2"]
    assert found[1].groups == {"day": "2021-05-29", "transmission": "1"}
    for item, signal in zip(found, signals, strict=True):
        np.testing.assert_array_equal(item.recording.read(0, 9999), signal)


@pytest.mark.parametrize("named", ["neu_a.bin", "neu_b.sigmf-meta"])
def test_one_northeastern_file_finds_its_other_half(named, tmp_path):
    write_raw(tmp_path / "neu_0.bin", noise(1000, 1))
    data = write_raw(tmp_path / "neu_a.bin", noise(1000)).read_bytes()
    checksum = {"core:sha512": hashlib.sha512(data).hexdigest()}
    write_wrapped(tmp_path / "neu_b.sigmf-meta", 2e7, checksum, **transmitter("radio 7"))
    recording = open_recording(tmp_path / named)
    assert (recording.sample_rate, recording.details.label) == (2e7, "radio 7")
    np.testing.assert_array_equal(recording.read(0, 9999), noise(1000))


def test_oracle(tmp_path):
    cases = [(serial, feet) for serial in ("3123D7B", "3124E4A") for feet in ("2ft", "14ft")]
    for seed, (serial, feet) in enumerate(cases):
        stem = tmp_path / "KRI-16Devices-RawData" / feet / f"WiFi_air_X310_{serial}_{feet}_run1"
        write_raw(stem.with_suffix(".sigmf-data"), noise(1000, seed), "<f8")
        write_wrapped(stem.with_suffix(".sigmf-meta"), 5e6, **{"core:sample_count": 1000})
    found = find_labelled(tmp_path)
    assert [(item.label, item.groups["distance"]) for item in found] == cases
    assert (found[0].recording.sample_rate, found[0].groups["transmission"]) == (5e6, "1")
    np.testing.assert_array_equal(found[3].recording.read(0, 9999), noise(1000, 3))


def snapshots(count, length):
    return noise(count * length).reshape(count, length)


def halves(rows):
    return np.hstack([rows.real, rows.imag]).astype(np.float64)


def assert_snapshots(found, rows, classes, names):
    assert [item.label for item in found] == list(names)
    for code, item in enumerate(found):
        recording = pickle.loads(pickle.dumps(item.recording))
        assert (recording.snapshot_length, recording.sample_rate) == (rows.shape[1], 1e6)
        expected = rows[classes == code]
        read = [segment.recording.read(0, 10**6) for segment in recording.segments()]
        np.testing.assert_array_equal(read, expected)
        np.testing.assert_array_equal(recording.read(7, 1234), expected.ravel()[7:1241])


@pytest.mark.parametrize("version", ["5", "7.3", "7.3 compressed"])
@pytest.mark.parametrize("one_hot", [False, True])
def test_ewine(version, one_hot, tmp_path):
    rows, classes = snapshots(60, 500), np.random.default_rng(0).integers(0, 3, 60)
    label = np.eye(3)[classes] if one_hot else classes[:, None].astype(float)
    arrays = {"X_combined": halves(rows), "X_combined_label": label}
    if version == "5":
        scipy.io.savemat(tmp_path / "set.mat", arrays)
    else:
        transposed = {key: value.T for key, value in arrays.items()}
        write_hdf5(tmp_path / "set.mat", 512, "gzip" if version != "7.3" else None, **transposed)
    assert_snapshots(find_labelled(tmp_path / "set.mat"), rows, classes, "012")


def test_shen(tmp_path):
    rows, classes = snapshots(12, 8192), np.arange(12) % 3
    (tmp_path / "Train").mkdir()
    write_hdf5(
        tmp_path / "Train/set.h5", data=halves(rows), label=[np.array([1, 2, 10.0])[classes]]
    )
    assert_snapshots(find_labelled(tmp_path), rows, classes, ("1", "2", "10"))


@pytest.mark.parametrize(
    "arranged",
    [
        lambda rows: rows,
        np.asfortranarray,
        lambda rows: np.stack([rows.real, rows.imag], 1),
        lambda rows: np.stack([rows.real, rows.imag], 2).astype(">f8"),
        lambda rows: (128 * np.stack([rows.real, rows.imag], 1)[:, None]).astype(np.int8),
    ],
)
def test_a_stack_of_snapshots_in_each_labels_folder(arranged, tmp_path):
    rows, classes = snapshots(40, 128), np.arange(40) // 20
    for code, label in enumerate("ab"):
        (tmp_path / label).mkdir()
        np.save(tmp_path / label / "x.npy", arranged(rows[classes == code]))
    assert_snapshots(find_labelled(tmp_path, rate=1e6), rows, classes, "ab")


@pytest.mark.parametrize("container", ["h5", "mat", "npz"])
def test_words_as_labels(container, tmp_path):
    rows, classes, path = snapshots(40, 128), np.arange(40) % 2, tmp_path / f"x.{container}"
    words = np.array(["lora", "sigfox"], object)[classes]
    if container == "h5":
        write_hdf5(path, X=rows, labels=words.astype(h5py.string_dtype()))
    elif container == "mat":  # with a snapshot in each column
        scipy.io.savemat(path, {"X": rows.T, "labels": words})
    else:
        np.savez(path, X=rows, y=words.astype(str))
    assert_snapshots(find_labelled(path, rate=1e6), rows, classes, ("lora", "sigfox"))


@pytest.mark.parametrize("form", ["struct", "array of structs", "7.3"])
def test_a_labelled_stack_inside_a_struct(form, tmp_path):
    rows, classes, path = snapshots(40, 128), np.arange(40) % 2, tmp_path / "x.mat"
    if form == "struct":
        scipy.io.savemat(path, {"set": {"raw": rows, "label": classes, "fs": 1e6}})
    elif form == "7.3":
        write_hdf5(path, 512, **{"set/raw": rows.T, "set/label": [classes], "set/fs": [[1e6]]})
    else:
        fields = [(name, object) for name in ("raw", "label", "fs")]
        packets = [(row, label, 1e6) for row, label in zip(rows, classes, strict=True)]
        scipy.io.savemat(path, {"set": np.array(packets, fields)})
    assert_snapshots(find_labelled(path), rows, classes, "01")


def test_repeated_snapshots_count_once_and_disputed_ones_not_at_all(tmp_path):
    rows, classes = snapshots(40, 128), np.arange(40) % 2
    rows[:, 32:96] = 0  # so that only a comparison in full tells them apart
    rows[10], rows[21] = rows[0], rows[20]
    write_hdf5(tmp_path / "x.h5", X=rows, y=classes)
    classes[[10, 20, 21]] = -1
    assert_snapshots(find_labelled(tmp_path, rate=1e6), rows, classes, "01")


def test_a_file_is_opened_for_a_batch_of_snapshots_and_not_for_each(tmp_path, monkeypatch):
    path = write_hdf5(
        tmp_path / "x.h5", None, "lzf", X=snapshots(20_000, 32), y=np.arange(20_000) % 2
    )
    opens, open_file = [], h5py.File
    monkeypatch.setattr(h5py, "File", lambda *a: opens.append(a) or open_file(*a))
    found = find_labelled(path, rate=1e6)
    assert [sum(1 for _ in item.recording.segments()) for item in found] == [10_000, 10_000]
    assert len(opens) < 20


TONES = np.exp(0.05j * np.arange(4000)).reshape(8, 500)


@pytest.mark.parametrize(
    "arrays, cause",
    [
        ({"x": halves(TONES), "y": np.arange(8)}, "I and Q can't be told apart"),
        ({"data": TONES.view(float), "label": np.arange(8)}, "I and Q can't be told apart"),
        ({"a": TONES, "b": TONES}, "several arrays"),
        ({"x": TONES, "label": np.arange(7)}, "one label to each of the 8"),
        ({"x": TONES, "label": np.full(8, np.nan)}, "one label to each of the 8"),
        ({"x": snapshots(5000, 16), "y": np.arange(5000)}, "over 4096 values"),
        ({"x": TONES.real.ravel()}, "no array of IQ"),
    ],
)
def test_arrays_that_would_need_a_guess_are_refused(arrays, cause, tmp_path):
    with pytest.raises(RfclassError, match=cause):
        find_labelled(write_hdf5(tmp_path / "x.h5", **arrays), rate=1e6)


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("save, name", [(np.save, "x.npy"), (np.savez, "x.npz")])
def test_nothing_is_unpickled(save, name, tmp_path):
    save(tmp_path / name, np.array([Touches(tmp_path / "ran")] * 99))
    with pytest.raises(RfclassError, match="not plain arrays"):
        open_recording(tmp_path / name, rate=1e6)
    assert not (tmp_path / "ran").exists()
