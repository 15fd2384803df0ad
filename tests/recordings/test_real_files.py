import shutil

import numpy as np
import pytest
import soundfile
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.recordings import find_labelled, open_recording
from sigmf import sigmffile


@pytest.mark.parametrize(
    "name, cause",
    [
        ("20260304_180052.wav", "audio, not IQ"),
        ("IQ_1.sigmf-meta", "metadata with no data file"),
        ("test_file_02273.sc16.hdr", "header with no data file"),
        ("cc1101.complex", "rate is not known"),
    ],
)
def test_refused_for_the_right_reason(name, cause, real_recordings):
    with pytest.raises(RfclassError, match=cause):
        open_recording(real_recordings / "formats" / name)


@pytest.mark.parametrize(
    "name, dtype, full_scale",
    [
        ("cc1101.complex", "<f4", 1),
        ("esaver.complex16s", "i1", 128),
        ("homematic.complex32s", "<i2", 32768),
    ],
)
def test_urh(name, dtype, full_scale, real_recordings):
    path = real_recordings / "formats" / name
    samples = open_recording(path, rate=1e6).read(0, 10**7)
    np.testing.assert_array_equal(samples.view(np.float32), np.fromfile(path, dtype) / full_scale)


@pytest.mark.parametrize(
    "stem, rate, frequency", [("dmr_call_48k", 48e3, 446_006_250), ("sigmf_test", 1e6, 311e6)]
)
@pytest.mark.filterwarnings("ignore:core.dataset is defined")
def test_sigmf_as_its_own_package_reads_it(stem, rate, frequency, real_recordings):
    path = real_recordings / "formats" / f"{stem}.sigmf-meta"
    recording = open_recording(path)
    assert (recording.sample_rate, recording.frequency) == (rate, frequency)
    np.testing.assert_array_equal(recording.read(0, 10**7), sigmffile.fromfile(path).read_samples())


def test_wav_as_libsndfile_reads_it(real_recordings):
    path = real_recordings / "technology/lora_sf11/wide.wav"
    pairs, rate = soundfile.read(path, dtype="float32")
    recording = open_recording(path)
    assert recording.sample_rate == rate
    np.testing.assert_array_equal(recording.read(0, 10**7).view(np.float32), pairs.ravel())


@pytest.mark.parametrize(
    "metadata, data, size, facts",
    [
        ("IQ_1.sigmf-meta", "IQ_1.dat", 160 * 10**6, (1e6, 915e6, 20 * 10**6)),
        (
            "test_file_02273.sc16.hdr",
            "test_file_02273.sc16",
            4 * 10**9,
            (1e7, 2_436_999_936, 10**9),
        ),
    ],
)
def test_headers_with_silence_for_their_data(
    metadata, data, size, facts, real_recordings, tmp_path
):
    shutil.copy(real_recordings / "formats" / metadata, tmp_path)
    with (tmp_path / data).open("wb") as file:
        file.truncate(size)
    recording = open_recording(tmp_path / data)
    assert (recording.sample_rate, recording.frequency, recording.sample_count) == facts
    assert len(recording.captures) == 1


@pytest.mark.parametrize("name, count", [("technology", 15), ("sensors", 55), ("tyres", 34)])
def test_every_labelled_file_opens(name, count, real_recordings):
    assert len(find_labelled(real_recordings / name)) == count
