import json
import resource
import signal
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.recordings import (
    Annotation,
    SigmfWriter,
    add_annotations,
    find_labelled,
    open_recording,
)
from gnuradio.rfclass.recordings.sigmf.metadata import MAX_METADATA_BYTES
from sigmf import sigmffile

from support.formats import FREQUENCY, RATE, WRITERS, noise, write_metadata, write_raw, write_sigmf

SIGNAL = noise(5000)
NOON = datetime(2026, 1, 1, 12, tzinfo=timezone.utc)


def capture(start, **fields):
    fields = {"sample_start": start, "frequency": FREQUENCY, **fields}
    return {f"core:{key}": value for key, value in fields.items()}


def annotation(start, label, **fields):
    fields = {"sample_start": start, "label": label, **fields}
    return {f"core:{key}": value for key, value in fields.items()}


def breaks(recording):
    return [(s.start, s.lost_before, s.recording.sample_count) for s in recording.segments()]


@pytest.mark.parametrize("ending", [".sigmf-meta", ".sigmf-data", ""])
def test_either_file_or_the_stem_may_be_named(ending, tmp_path):
    write_sigmf(tmp_path / "at_868.1M.x", SIGNAL)
    recording = open_recording(f"{tmp_path}/at_868.1M{ending}")
    assert (recording.name, recording.sample_count) == (f"{tmp_path}/at_868.1M{ending}", 5000)


def test_an_archive_from_the_sigmf_package(tmp_path):
    sigmffile.fromfile(write_sigmf(tmp_path / "x", SIGNAL)).archive(str(tmp_path / "y.sigmf"))
    np.testing.assert_array_equal(open_recording(tmp_path / "y.sigmf").read(0, 9999), SIGNAL)


def test_a_copied_pair_reads_its_own_data(tmp_path):
    write_sigmf(tmp_path / "old", noise(5000, 1))
    path = write_sigmf(tmp_path / "new", SIGNAL, header={"core:dataset": "old.sigmf-data"})
    np.testing.assert_array_equal(open_recording(path).read(0, 9999), SIGNAL)


def test_choosing_a_channel(tmp_path):
    path = WRITERS["SigMF channels"](tmp_path, SIGNAL)
    np.testing.assert_array_equal(open_recording(path, channel=1).read(0, 9999), noise(5000, 1))
    with pytest.raises(RfclassError, match="no channel 2"):
        open_recording(path, channel=2)


@pytest.mark.parametrize("offset", [0, 70_000])
def test_captures_break_only_at_gaps_retunes_and_jumps_in_time(offset, tmp_path):
    captures = [
        capture(offset, global_index=34, datetime="2026-01-01T13:00:00+01:00"),
        capture(offset + 1000, global_index=1034, datetime="2026-01-01T12:00:00.001000000Z"),
        capture(offset + 2000, global_index=2534),
        capture(offset + 3000, frequency=915e6),
        capture(offset + 4000, frequency=915e6, datetime="2026-01-01T12:05:00Z"),
        capture(offset + 6000, global_index=10**6),
    ]
    path = write_sigmf(tmp_path / "x", SIGNAL, header={"core:offset": offset}, captures=captures)
    recording = open_recording(path)
    assert breaks(recording) == [(0, 0, 2000), (2500, 500, 1000), (3500, 0, 1000), (4500, 0, 1000)]
    parts = [segment.recording for segment in recording.segments()]
    assert [part.frequency for part in parts] == [FREQUENCY, FREQUENCY, 915e6, 915e6]
    assert [(p.start_time - NOON).total_seconds() for p in parts] == [0, 0.0025, 0.0035, 300]
    np.testing.assert_array_equal(parts[1].read(0, 9999), SIGNAL[2000:3000])
    assert breaks(recording.slice(2500, 1000)) == [(0, 0, 500), (500, 0, 500)]


@pytest.mark.parametrize("offset, base", [(0, 0), (70_000, 70_000), (70_000, 0)])
def test_annotations_label_stretches(offset, base, tmp_path):
    edges = {"freq_lower_edge": FREQUENCY + 1e4, "freq_upper_edge": FREQUENCY + 3e4}
    annotations = [
        annotation(base + 100, "a", sample_count=400, **edges),
        annotation(base + 2100, "b", freq_lower_edge=-2e4, freq_upper_edge=-1e4),
        annotation(base + 4000, "c", sample_count=9999),
    ]
    captures = [capture(base + n, global_index=2 * n) for n in (0, 2000, 3000)]
    header = {"core:offset": offset}
    write_sigmf(tmp_path / "x", SIGNAL, header=header, captures=captures, annotations=annotations)
    found = find_labelled(tmp_path, frequency=433e6)
    assert [(i.label, i.band) for i in found] == [
        ("a", (1e4, 3e4)),
        ("b", (-2e4, -1e4)),
        ("c", None),
    ]
    for item, stretch in zip(
        found, (SIGNAL[100:500], SIGNAL[2100:3000], SIGNAL[4000:]), strict=True
    ):
        np.testing.assert_array_equal(item.recording.read(0, 9999), stretch)


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("}]", "},]", "not valid JSON"),
        ('"global"', '"Global"', 'no "global"'),
        ('"cf32_le"', '"rf32_le"', "not a complex type"),
        ('"cf32_le"', '"ci16_le", "core:datatype": "cf32_le"', "given twice"),
        ("1000000", '"fast"', "not a number"),
        ("1000000", "NaN", "not a number"),
        ("1000000", "-5", "can't be right"),
        ("1000000", "2.4", "can't be right"),
        ("1000000", "null", "rate is not known"),
        ("1000000", '1e6, "core:num_channels": 0', "num_channels"),
        ('start": 0', 'start": -1', "whole number"),
        ('"annotations": []', '"annotations": [3]', "list of objects"),
        ('"annotations": []', '"annotations": ' + "[" * 99_999, "not valid JSON"),
    ],
    ids=lambda text: text[:20],
)
def test_broken_metadata(old, new, cause, tmp_path):
    path = write_sigmf(tmp_path / "x", SIGNAL)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(RfclassError, match=f"^{path}: .*{cause}"):
        open_recording(path)


def test_oversized_metadata_is_refused_unread(tmp_path):
    path = write_sigmf(tmp_path / "x", SIGNAL)
    with path.open("ab") as file:
        file.truncate(MAX_METADATA_BYTES + 1)
    with pytest.raises(RfclassError, match="over 128 MiB"):
        open_recording(path)


@pytest.mark.parametrize("sample_type", ["cf32", "cs16", "cu8"])
def test_what_is_written_is_valid_sigmf_and_reads_back(sample_type, tmp_path):
    with SigmfWriter(
        tmp_path / "x", RATE, FREQUENCY, start_time=NOON, format=sample_type
    ) as writer:
        writer.write(SIGNAL[:2000])
        writer.new_segment(lost=300)
        writer.new_segment(lost=200, frequency=915e6)
        writer.write(SIGNAL[2000:])
        writer.annotate(2100, 50, "b", 915.1e6, 915.2e6)
        writer.annotate(10, 20, "a")
    reference = sigmffile.fromfile(writer.metadata_path)
    reference.validate()
    np.testing.assert_array_equal(reference.read_samples(), SIGNAL)
    recording = open_recording(tmp_path / "x")
    assert breaks(recording) == [(0, 0, 2000), (2500, 500, 3000)]
    assert recording.slice(2000, 1).start_time == NOON + timedelta(microseconds=2500)
    assert recording.details.annotations[1] == Annotation(2600, 50, "b", 915.1e6, 915.2e6)


def test_the_radios_serial_is_kept(tmp_path):
    with SigmfWriter(tmp_path / "x", RATE, serial="31A2B3C") as writer:
        writer.write(SIGNAL)
    sigmffile.fromfile(writer.metadata_path).validate()
    assert open_recording(tmp_path / "x").slice(5, 9).serial == "31A2B3C"


def test_a_writer_that_is_never_closed_leaves_a_recording(tmp_path):
    with SigmfWriter(tmp_path / "x", RATE) as writer:
        writer.write(SIGNAL[:100])
        writer.new_segment(lost=7)
        writer.write(SIGNAL[100:150])
        assert breaks(open_recording(tmp_path / "x")) == [(0, 0, 100), (107, 7, 50)]


def test_a_full_disk_leaves_a_recording(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    with SigmfWriter(tmp_path / "x", RATE) as writer, pytest.raises(RfclassError, match="1250 s"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_003, limits[1]))
        try:
            writer.write(SIGNAL)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            signal.signal(signal.SIGXFSZ, handler)
    np.testing.assert_array_equal(open_recording(tmp_path / "x").read(0, 9999), SIGNAL[:1250])


@pytest.mark.parametrize("ending", [".sigmf-meta", ".sigmf-data"])
def test_a_writer_overwrites_nothing(ending, tmp_path):
    (tmp_path / f"x{ending}").write_text("precious")
    with pytest.raises(RfclassError, match="exists"):
        SigmfWriter(tmp_path / "x", RATE)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_annotating_keeps_all_that_was_there_and_counts_as_the_file_does(tmp_path):
    own = {**annotation(70_100, "mine", sample_count=5), "lab:note": "é"}
    captures = [capture(70_000, global_index=9), capture(72_000, global_index=2509)]
    header = {"core:offset": 70_000, "lab:room": [1, 2]}
    path = write_sigmf(tmp_path / "x", SIGNAL, header=header, captures=captures, annotations=[own])
    before = json.loads(path.read_text())
    found = Annotation(2600, 100, "lora", 433.1e6, 433.2e6, model="m")
    for _ in range(2):
        add_annotations(open_recording(path, frequency=433e6), [found])
    edges = {"freq_lower_edge": 868.1e6, "freq_upper_edge": 868.2e6}
    added = annotation(72_100, "lora", sample_count=100, generator="gr-rfclass model m", **edges)
    assert json.loads(path.read_text()) == {**before, "annotations": [own, added]}
    assert open_recording(path, frequency=433e6).details.annotations[1] == found


def test_a_corrected_label_survives_annotating_again(tmp_path):
    path, found = write_sigmf(tmp_path / "x", SIGNAL), Annotation(5, 9, "wrong", model="m")
    add_annotations(open_recording(path), [found])
    path.write_text(path.read_text().replace("wrong", "right"))
    add_annotations(open_recording(path), [found])
    assert [a.label for a in open_recording(path).details.annotations] == ["right"]


@pytest.mark.parametrize(
    "kind",
    [
        *("raw cu8", "gqrx", "WAV PCM_16", "file-meta attached", "file-meta detached"),
        *("WAV KiwiSDR", "WAV signed bytes", "SDRangel 24", "PortaPack", "12 bits, unsigned"),
    ],
)
def test_annotating_another_format_puts_metadata_beside_it(kind, tmp_path):
    path = WRITERS[kind](tmp_path, SIGNAL)
    data, found = path.read_bytes(), Annotation(1500, 900, "a", 868.1e6, 868.2e6, model="m")
    metadata_path = add_annotations(open_recording(path), [found])
    sigmffile.SigMFFile(json.loads(metadata_path.read_text())).validate()
    assert path.read_bytes() == data
    for named in (path, metadata_path):
        recording = open_recording(named)
        assert (recording.details.annotations, breaks(recording)) == ((found,), [(0, 0, 5000)])
        np.testing.assert_array_equal(recording.read(0, 9999), SIGNAL)


def test_two_files_of_one_stem_get_their_own_metadata(tmp_path):
    paths = [
        write_raw(tmp_path / f"x_250k.{s}", SIGNAL, t) for s, t in (("cu8", "u1"), ("cs8", "i1"))
    ]
    for path in paths:
        add_annotations(open_recording(path), [Annotation(0, 9, path.suffix)])
    for path in paths:
        assert [a.label for a in open_recording(path).details.annotations] == [path.suffix]


@pytest.mark.parametrize("kind", ["SigMF archive", "npy complex", "WAV PCM_24"])
def test_what_sigmf_cannot_describe_is_not_annotated(kind, tmp_path):
    with pytest.raises(RfclassError, match="can be annotated"):
        add_annotations(open_recording(WRITERS[kind](tmp_path, SIGNAL)), [])


def test_a_sidecar_of_release_0_2_is_corrected_and_keeps_a_persons_work(tmp_path):
    path = write_raw(tmp_path / "x.cf32", SIGNAL)
    guess = {"sample_count": 9, "generator": "gr-rfclass model old", "comment": "a: confidence 1"}
    edges = {"freq_lower_edge": FREQUENCY - 5.0, "freq_upper_edge": FREQUENCY + 5.0}
    entries = [annotation(10, "a", **guess), annotation(50, "corrected", **guess, **edges)]
    write_metadata(tmp_path / "x.sigmf-meta", {"core:dataset": path.name}, None, entries)
    add_annotations(open_recording(path, rate=2e6, frequency=433e6), [])
    recording = open_recording(path)
    assert (recording.sample_rate, recording.frequency) == (2e6, 433e6)
    found = [(a.label, a.lower_edge) for a in recording.details.annotations]
    assert found == [("corrected", 433e6 - 5)]
