import os
import pickle
import subprocess
import sys
from datetime import datetime, timezone
from pathlib import Path

import numpy as np
import pytest
import soundfile
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.recordings import Recording, open_recording
from gnuradio.rfclass.recordings.names import facts_in_name
from hypothesis import given
from hypothesis import strategies as st

from support.formats import (
    FREQUENCY,
    RATE,
    WRITERS,
    noise,
    stored,
    write_file_meta,
    write_raw,
)

SIGNAL = noise(5000)


def whole(recording):
    return np.concatenate(list(recording.chunks(777)))


@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_gives_the_same_samples(kind, tmp_path):
    recording = pickle.loads(pickle.dumps(open_recording(WRITERS[kind](tmp_path, SIGNAL))))
    assert (recording.sample_rate, recording.frequency) == (RATE, FREQUENCY)
    assert [segment.start for segment in recording.segments()] == [0]
    np.testing.assert_array_equal(whole(recording), SIGNAL)
    np.testing.assert_array_equal(recording.slice(900, 2000).read(50, 9999), SIGNAL[950:2900])
    assert recording.read(5000, 10).shape == (0,)


@pytest.mark.parametrize("dtype, suffix", [("u1", "cu8"), ("<i2", "cs16"), ("<f4", "cf32")])
def test_a_read_longer_than_a_conversion_block(dtype, suffix, tmp_path):
    signal = noise(150_001)
    recording = open_recording(write_raw(tmp_path / f"x_250k.{suffix}", signal, dtype))
    np.testing.assert_array_equal(recording.read(1, 10**6), signal[1:])


@pytest.mark.parametrize(
    "name, rate, frequency",
    [
        ("g001_433.92M_250k.cu8", 250e3, 433.92e6),
        ("G001_433.92M_250K.CU8", 250e3, 433.92e6),
        ("packet_1000k.cf32", 1e6, None),
        ("wifi_2.412G_20Msps.cs16", 20e6, 2.412e9),
        ("lora_bw125k_868MHz_1024ksps.cf32", 1.024e6, 868e6),
        ("lora_125kHz_868.1MHz_1Msps.cf32", 1e6, 868.1e6),
        ("RTL-SDR-20260101_120000-433_92MHz-2_4MSps-1MHz.complex16s", 2.4e6, 433.92e6),
        ("gqrx_20260101_120000_433920000_1800000_fc.raw", 1.8e6, 433.92e6),
        ("HDSDR_20260101_120000Z_7100kHz_RF.wav", None, 7.1e6),
        ("baseband_433920000Hz_12-00-00_01-01-2026.wav", None, 433.92e6),
        ("2023-08-05_18-02-45-534_16000000SPS_2284000000Hz.s16", 16e6, 2.284e9),
        ("name-f8.681000e+08-s2.400000e+06-t20260101120000.cfile", 2.4e6, 868.1e6),
        ("07-Aug-2023 181711.798 401.774MHz.wav", None, 401.774e6),
        ("07-Aug-2023 181711,798 401,774MHz 000.wav", None, 401.774e6),
        ("20260101T120000Z_7100000_roof_iq.wav", None, 7.1e6),
        ("sigdigger_20260101_120000Z_1000000_868000000_float32_iq.raw", 1e6, 868e6),
        ("x_868_3M_2_048Msps.cs8", 2.048e6, 868.3e6),
        ("x_433_92MHz_62_5k.cu8", 62.5e3, 433.92e6),
        ("x_2_412G_1_20Msps.cs8", 20e6, 2.412e9),
        ("take_2_868M_40_250k.cu8", 250e3, 868e6),
        ("2026-01-12_2Msps.cu8", 2e6, None),
        ("20260101_120000_2Msps.cu8", 2e6, None),
        ("x_868_300M_2_4Msps.cs8", None, None),
        ("at_5m_250k.cu8", 250e3, None),
        ("lora_125k_1000k.cf32", None, None),
        ("capture_2,4Msps.cf32", None, None),
        ("capture_868M_2M.cf32", None, None),
    ],
)
def test_names(name, rate, frequency):
    facts = facts_in_name(Path(name))
    assert (facts.rate, facts.frequency) == (rate, frequency)


def test_options_win_over_the_name_and_say_so(tmp_path, caplog):
    path = write_raw(tmp_path / "x_433M_251k.cu8", SIGNAL, "<i2")
    recording = open_recording(path, rate=2e6, frequency=915e6, format="cs16")
    assert (recording.sample_rate, recording.frequency) == (2e6, 915e6)
    np.testing.assert_array_equal(whole(recording), SIGNAL)
    assert "not 251000 from the file's name" in caplog.text


def test_a_rate_in_megahertz_is_not_taken_for_the_centre(tmp_path):
    path = write_raw(tmp_path / "x_868M_2M.cf32", SIGNAL)
    assert open_recording(path, rate=2e6).frequency == 868e6


@pytest.mark.parametrize(
    "true_type, suffix",
    [
        *[(dtype, "cf32") for dtype in ("<f8", "<i2", "i1", "u1", ">f4")],
        *[("<f4", suffix) for suffix in ("cs16", "cs8", "cu8")],
        ("i1", "cu8"),
        ("u1", "cs8"),
        ("<u2", "cs16"),
        ("<f4", "cf64"),
    ],
)
@pytest.mark.parametrize("scale", [1, 0.037])
def test_bytes_that_contradict_the_name_are_refused(true_type, suffix, scale, tmp_path):
    path = write_raw(tmp_path / f"x_250k.{suffix}", SIGNAL * np.float32(scale), true_type)
    with pytest.raises(RfclassError, match=r"does not look like .*--format"):
        open_recording(path)


@given(
    kind=st.sampled_from(
        [
            ("<f4", "cf32"),
            ("<f8", "cf64"),
            ("<i2", "cs16"),
            ("<i2", "s16"),
            ("i1", "cs8"),
            ("u1", "cu8"),
        ]
    ),
    amplitude=st.sampled_from([0.004, 0.05, 0.5, 0.99, 3, 50]),
    turns=st.sampled_from([0.001, 0.0371, 0.25]),
    noise_level=st.sampled_from([0, 0.03, 1]),
)
def test_true_signals_are_not_refused(kind, amplitude, turns, noise_level, tmp_path):
    tone = np.exp(2j * np.pi * turns * np.arange(20_000)) + noise_level * noise(20_000)
    clipped = (amplitude * tone).astype(np.complex64).view(np.float32).clip(-1, 127 / 128)
    path = write_raw(tmp_path / f"x_250k.{kind[1]}", clipped.view(np.complex64), kind[0])
    assert open_recording(path).sample_count == 20_000


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("x_250k.cu8", b"", "empty"),
        ("x_250k.cf32", b"\0\0\0", "no samples"),
        ("x.cu8", stored(SIGNAL, "u1"), "rate is not known; give --rate"),
        ("usrp_samples_250k.dat", stored(SIGNAL, "<i2"), "type can't be told; give --format"),
        ("x_250k.cu8", b"<html><title>404 Not Found</title>\n" * 9, "it is text"),
        ("x_2_4Msps.cu8", stored(SIGNAL, "u1"), "can mean 2.4M or 4M; give --rate"),
        ("x.sdriq", stored(SIGNAL, "<i2"), "header is damaged; give --rate"),
        ("x_250k.f32", np.sin(np.arange(5000, dtype="f4") / 9).tobytes(), "look real, not IQ"),
        ("x_250k.16t", stored(SIGNAL / 9, ">i2"), "swapped; .* --format ci16_be"),
        ("x.sigmf-data", stored(SIGNAL, "<f4"), "no .sigmf-meta"),
        ("x.wav", b"RIFF\0\0\0\0WAVEjunk" * 9, "not a readable WAV"),
        ("x.sigmf", b"junk" * 999, "not a whole SigMF archive"),
        ("x.sigmf.gz", b"junk" * 999, "not a whole SigMF archive"),
        ("x.npy", b"junk" * 99, "damaged"),
        ("x.mat", b"junk" * 99, "damaged"),
        ("x.h5", b"junk" * 99, "damaged"),
        ("x.pkl", pickle.dumps([1]), "pickle"),
        ("x_250k.cu8.gz", b"junk", "unpack"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_file_and_the_cause(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(RfclassError, match=f"^{tmp_path / name}: .*{cause}"):
        open_recording(tmp_path / name)


def test_a_file_cut_in_mid_sample_is_read_up_to_there(tmp_path, caplog):
    (tmp_path / "x_250k.cf32").write_bytes(stored(SIGNAL, "<f4")[:-3])
    np.testing.assert_array_equal(whole(open_recording(tmp_path / "x_250k.cf32")), SIGNAL[:-1])
    assert "cut off" in caplog.text


def test_many_nans_are_no_sign_of_a_wrong_type(tmp_path):
    signal = SIGNAL.copy()
    signal[:3000], signal[4000] = complex(np.nan, np.nan), np.inf
    recording = open_recording(write_raw(tmp_path / "x_250k.cf32", signal))
    np.testing.assert_array_equal(whole(recording), signal)


@pytest.mark.parametrize(
    "channels, rate",
    [
        (SIGNAL.real, 48_000),
        (np.stack([SIGNAL.real, SIGNAL.real], 1), 250_000),
        (np.stack([SIGNAL.real, 0.5 * SIGNAL.real + 0.05 * SIGNAL.imag], 1), 48_000),
        (np.stack([SIGNAL.real, SIGNAL.imag], 1), 44_100),
    ],
)
def test_audio_is_refused(channels, rate, tmp_path):
    soundfile.write(tmp_path / "x.wav", channels, rate)
    with pytest.raises(RfclassError, match="audio, not IQ"):
        open_recording(tmp_path / "x.wav")


@pytest.mark.parametrize("damage", ["length never written", "cut short", "tags after", "renamed"])
def test_wav_as_recorders_leave_it(damage, tmp_path):
    path = WRITERS["WAV PCM_16"](tmp_path, SIGNAL)
    data, count = path.read_bytes(), len(SIGNAL)
    if damage == "length never written":
        data = data[:4] + (36).to_bytes(4, "little") + data[8:40] + bytes(4) + data[44:]
    elif damage == "cut short":
        data, count = data[:-402], count - 101
    elif damage == "tags after":
        data += b"JUNK" + (40).to_bytes(4, "little") + bytes(40)
    else:
        path = tmp_path / "x_250k.cu8"
    path.write_bytes(data)
    np.testing.assert_array_equal(whole(open_recording(path)), SIGNAL[:count])


@pytest.mark.parametrize("detached", [False, True])
def test_file_meta_keeps_gaps_retunes_and_time(detached, tmp_path):
    epoch = 1_800_000_000
    tags = [(0, "rx_time", (epoch, 0.5)), (1500, "rx_time", (epoch, 0.502)), (3200, "rx_freq", 9e8)]
    recording = open_recording(write_file_meta(tmp_path / "capture", SIGNAL, detached, tags))
    segments = [(s.start, s.lost_before, s.recording.frequency) for s in recording.segments()]
    assert segments == [(0, 0, FREQUENCY), (2000, 500, FREQUENCY), (3700, 0, 9e8)]
    assert recording.start_time == datetime.fromtimestamp(epoch + 0.5, timezone.utc)
    np.testing.assert_array_equal(whole(recording), SIGNAL)


@pytest.mark.parametrize("detached", [False, True])
def test_file_meta_from_a_killed_flowgraph(detached, tmp_path):
    path = write_file_meta(tmp_path / "capture", SIGNAL, detached, segment=3000)
    headers = Path(f"{path}.hdr") if detached else path
    last_length = b"bytes\x0b" + (2000 * 8).to_bytes(8, "big")
    assert last_length in headers.read_bytes()
    headers.write_bytes(headers.read_bytes().replace(last_length, b"bytes\x0b" + bytes(8)))
    os.truncate(path, path.stat().st_size - 4)
    np.testing.assert_array_equal(whole(open_recording(path)), SIGNAL[:-1])


def test_file_meta_whose_rate_changes_is_refused(tmp_path):
    path = write_file_meta(tmp_path / "capture", SIGNAL, False, [(2500, "rx_rate", 2e6)])
    with pytest.raises(RfclassError, match="rate or type changes"):
        open_recording(path)


@pytest.fixture
def pipe(monkeypatch):
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as stdin, os.fdopen(writing, "wb", buffering=0) as feed:
        monkeypatch.setattr(sys, "stdin", stdin)
        yield feed


def test_a_pipe_delivers_what_has_arrived(pipe):
    data, chunks = stored(SIGNAL, "<i2"), open_recording("-", rate=RATE, format="cs16").chunks()
    pipe.write(data[:4])
    np.testing.assert_array_equal(next(chunks), SIGNAL[:1])
    pipe.write(data[4:43])
    np.testing.assert_array_equal(next(chunks), SIGNAL[1:10])
    pipe.write(data[43:-1])
    pipe.close()
    np.testing.assert_array_equal(np.concatenate(list(chunks)), SIGNAL[10:-1])


def test_a_pipe_from_rtl_sdr_needs_no_format(pipe):
    pipe.write(stored(SIGNAL, "u1"))
    pipe.close()
    np.testing.assert_array_equal(whole(open_recording("-", rate=RATE)), SIGNAL)


@pytest.mark.parametrize("dtype", ["<f4", "<i2", "i1"])
def test_a_pipe_of_another_type_needs_its_format(dtype, pipe):
    pipe.write(stored(SIGNAL, dtype))
    with pytest.raises(RfclassError, match="give --format"):
        next(open_recording("-", rate=RATE).chunks())


@given(start=st.integers(0, 700), count=st.integers(1, 700))
def test_a_slice_of_snapshots_breaks_where_they_do(start, count):
    part = Recording.from_array(noise(1000).reshape(10, 100), RATE).slice(start, count)
    segments = list(part.segments())
    edges = [edge - start for edge in range(0, 1000, 100) if start < edge < start + count]
    assert [segment.start for segment in segments] == [0, *edges]
    joined = np.concatenate([whole(segment.recording) for segment in segments])
    np.testing.assert_array_equal(joined, noise(1000)[start : start + count])


def test_opening_sigmf_imports_nothing_heavy(tmp_path):
    script = (
        "import sys; from gnuradio.rfclass.recordings import open_recording;"
        "open_recording(sys.argv[1]).read(0, 9);"
        "print(sorted({'scipy', 'h5py', 'sigmf', 'soundfile', 'torch'} & set(sys.modules)))"
    )
    path = WRITERS["SigMF <f4"](tmp_path, SIGNAL)
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True) == "[]\n"
