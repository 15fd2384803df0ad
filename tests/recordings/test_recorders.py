"""Other recorders' files, as their users leave them."""

import json
from datetime import datetime, timezone

import numpy as np
import pytest
from gnuradio.rfclass.recordings import find_labelled, open_recording

from support.formats import (
    NOON,
    WRITERS,
    chunk,
    noise,
    stored,
    write_file_meta,
    write_sigmf,
    write_wav,
)

SIGNAL = noise(5000)
TIMED = ("WAV auxi", "WAV SDR Console", "WAV KiwiSDR", "WAV PCM_24", "SDRangel 16", "SDRangel 24")


@pytest.mark.parametrize("kind", [*TIMED, "SatDump", "gqrx"])
def test_the_start_time(kind, tmp_path):
    recording = open_recording(WRITERS[kind](tmp_path, SIGNAL))
    assert recording.start_time == datetime.fromtimestamp(NOON, timezone.utc)


def test_every_format_is_found_in_a_labelled_set(tmp_path):
    for seed, write in enumerate(WRITERS.values()):
        (folder := tmp_path / f"sender {seed}").mkdir()
        write(folder, noise(1000, seed))
    assert len(find_labelled(tmp_path)) == len(WRITERS)


@pytest.mark.parametrize("bits, dtype", [(8, "u1"), (16, "<i2"), (24, None)])
@pytest.mark.parametrize("declared", [0, 600, 6000])
def test_a_wav_that_holds_more_than_it_says(bits, dtype, declared, tmp_path):
    wide = np.frombuffer(stored(SIGNAL, "<i4"), np.uint8).reshape(-1, 4)
    data = stored(SIGNAL, dtype) if dtype else wide[:, 1:].tobytes()
    path = write_wav(tmp_path / "x.wav", chunk(b"data", data, declared), bits=bits)
    np.testing.assert_array_equal(open_recording(path).read(0, 9999), SIGNAL)


def test_samples_that_look_like_a_chunk_are_samples(tmp_path):
    data = stored(SIGNAL, "u1")
    data = data[:600] + b"wxyz\x10\0\0\0" + data[608:]
    path = write_wav(tmp_path / "x.wav", chunk(b"data", data, 600), bits=8)
    assert open_recording(path).sample_count == len(SIGNAL)


@pytest.mark.parametrize(
    "trailer", [chunk(b"abcd", bytes(40)) * 2, chunk(b"LIST", b"INFO", 900), b"TAG" + bytes(125)]
)
def test_tags_after_the_samples_are_not_samples(trailer, tmp_path):
    path = write_wav(tmp_path / "x.wav", chunk(b"data", stored(SIGNAL, "<i2")), trailer)
    np.testing.assert_array_equal(open_recording(path).read(0, 9999), SIGNAL)


def test_a_kiwi_recording_that_was_cut_short(tmp_path):
    path = WRITERS["WAV KiwiSDR"](tmp_path, SIGNAL)
    path.write_bytes(path.read_bytes()[:-401])
    np.testing.assert_array_equal(open_recording(path).read(0, 9999), SIGNAL[:-101])


@pytest.mark.parametrize("dtype", ["u1", "i1"])
def test_format_tells_the_sign_of_a_wavs_bytes_unless_they_deny_it(dtype, tmp_path):
    path = write_wav(tmp_path / "x.wav", chunk(b"data", stored(SIGNAL, dtype)), bits=8)
    np.testing.assert_array_equal(open_recording(path, format="cs8").read(0, 9999), SIGNAL)


def test_floats_declared_twice_as_wide_are_refused_with_a_cure_that_works(cli, tmp_path):
    path = write_sigmf(tmp_path / "x", SIGNAL, header={"core:datatype": "cf64_le"})
    assert cli("info", path, fails=True).stderr.endswith("--format cf32\n")
    assert (
        json.loads(cli("info", path, "--format", "cf32", "--json").stdout)["sample_count"] == 5000
    )


@pytest.mark.parametrize("detached", [False, True])
def test_a_foreign_tag_in_file_meta_makes_no_gap(detached, tmp_path, caplog):
    epoch = 1_800_000_000
    tags = [
        (0, "rx_time", (epoch, 0.5)),
        *((at, "burst", 1.0) for at in (300, 900, 2500)),
        (2700, "rx_freq", 9e8),
        (3000, "rx_time", (epoch, 0.503)),
        (3400, "burst", 0.0),
        (4200, "rx_time", (epoch, 0.5045)),
    ]
    recording = open_recording(write_file_meta(tmp_path / "capture", SIGNAL, detached, tags))
    found = [
        (s.start, s.lost_before, s.recording.start_time.microsecond) for s in recording.segments()
    ]
    assert found == [(0, 0, 500_000), (2700, 0, 502_700), (4500, 300, 504_500)]
    assert not caplog.text


@pytest.fixture(scope="module")
def cases(real_recordings):
    return real_recordings.parent / "cases"


def test_the_files_of_public_bug_reports_give_their_packet(cli, cases):
    centres = dict.fromkeys(
        (
            *("auxi.wav", "size_too_small_868.1M.wav", "many_chunks_868.1M.wav", "rec.sdriq"),
            *("signed_bytes_868.1M.wav", "BBD_0001.C16", "double.sigmf-data"),
        ),
        868.2e6,
    ) | {"mid2048_500k.cu16": 100e3}
    lines = cli("classify", "--json", *centres, cwd=cases).stdout.splitlines()
    lines += cli(
        "classify", "--json", "says_cf64.sigmf-meta", "--format", "cf32", cwd=cases
    ).stdout.splitlines()
    found = [event for event in map(json.loads, lines) if event["type"] == "transmission"]
    for event, centre in zip(found, [*centres.values(), 868.2e6], strict=True):
        assert event["label"] == "lora_sf7", event["source"]
        assert event["sample_start"] / 500e3 == pytest.approx(0.150, abs=0.002)
        assert event["sample_count"] / 500e3 == pytest.approx(0.043, abs=0.003)
        middle = (event["freq_lower_edge"] + event["freq_upper_edge"]) / 2
        assert middle == pytest.approx(centre, abs=10e3)
    assert found[0]["time"].startswith("2026-01-01T10:00:00.1")
    stack = json.loads(cli("info", "--json", cases / "struct.mat", "--rate", "1M").stdout)
    assert (stack["snapshots"], stack["snapshot_length"]) == (20, 480)
