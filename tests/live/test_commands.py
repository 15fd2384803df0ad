import signal

import numpy as np
import pytest
from gnuradio import rfclass
from gnuradio.rfclass.blocks.radios import explain

from support.bursts import RATE, TONES, labels_of, of_type, stream_of
from support.sensor import PACKET, free_endpoint, live, running


def test_record_then_train_then_live_to_a_subscriber(play, cli, tmp_path):
    for seed, label in enumerate(TONES):
        with play(stream_of([label] * 12, seed)[0]) as radio:
            tuning = ["--args", radio.args, "--freq", "433.92M", "--rate", "250k"]
            cli("record", "--label", label, *tuning, "--seconds", 0.7, "-o", tmp_path / "set")
    cli("train", tmp_path / "set", "-o", tmp_path / "m.pt", "--partitions", 6, "--epochs", 4)

    sent, endpoint = ["high", "low", "low", "middle"], free_endpoint()
    options = ["--model", tmp_path / "m.pt", "--zmq", endpoint, "--seconds", 1, "--name", "roof"]
    options += ["--save", tmp_path / "kept", "--save-label", "l*"]
    with (
        running("listen", endpoint, "--json") as listener,
        play(stream_of(sent, seed=9)[0], loop=False) as radio,
        live(radio, RATE, *options) as sensor,
    ):
        sensor.end()
        listener.until(lambda event: event.get("final"))
    assert labels_of(sensor.events) == sent
    assert listener.events == sensor.events and listener.events[0]["source"] == "roof"
    kept = sorted((tmp_path / "kept").rglob("*.sigmf-meta"))
    assert [path.parent.name for path in kept] == ["low", "low"]
    assert [event.label for event in rfclass.classify(kept[0], tmp_path / "m.pt")] == ["low"]


def test_a_killed_recording_is_readable_and_shows_its_gap(toy_radio, toy_model, tmp_path):
    tuning = ["--args", toy_radio.args, "--freq", 433.92e6, "--rate", RATE]

    def grow_to(size):
        while sum(path.stat().st_size for path in tmp_path.glob("*/*/*-data")) < size:
            assert recorder.process.poll() is None

    with running("record", "--label", "../x", *tuning, "-o", tmp_path / "set") as recorder:
        grow_to(500_000)
        toy_radio.drop(7)
        grow_to(1_500_000)
        recorder.process.send_signal(signal.SIGKILL)
    [meta] = (tmp_path / "set").glob("*/*.sigmf-meta")
    segments = list(rfclass.open_recording(meta).segments())
    assert [segment.lost_before for segment in segments] == [0, 7 * PACKET]
    assert {event.label for event in rfclass.classify(meta, toy_model)} == set(TONES)


def test_a_recording_keeps_the_serial_and_reports_clipping(play, cli, tmp_path):
    with play(5 * stream_of(["low"])[0]) as radio:
        tuning = ["--args", radio.args, "--freq", 433.92e6, "--rate", RATE]
        result = cli("record", "--label", "a", *tuning, "--seconds", 0.2, "-o", tmp_path)
    assert "lower --gain" in result.stderr
    recording = rfclass.open_recording(result.stdout.strip())
    assert (recording.sample_count, recording.serial) == (0.2 * RATE, "FAKEN210")


def test_an_absent_radio_gets_one_line(cli, toy_model):
    tuning = ["--args", "type=usrp2,addr=127.0.0.9", "--freq", 433.92e6, "--rate", RATE]
    [line] = cli("live", *tuning, "--model", toy_model, fails=True).stderr.splitlines()
    assert "no radio answers" in line and "127.0.0.9" in line


@pytest.mark.parametrize(
    ("driver_log", "cure"),
    [
        (
            "[WARNING] [B200] Could not find path for image: usrp_b200_fw.hex",
            "uhd_images_downloader",
        ),
        ("[ERROR] [USB] USB open failed: insufficient permissions.", "udev"),
    ],
)
def test_a_b210_that_cannot_open_gets_its_cure(driver_log, cure):
    assert cure in explain("LookupError: KeyError: No devices found for ----->", driver_log)


def test_real_sensors_played_through_the_radio_reach_a_subscriber(sensor_model, sensor_tests, play):
    recordings = [rfclass.open_recording(path) for path in sensor_tests]
    samples = np.concatenate([item.read(0, item.sample_count) for item in recordings])
    ends, endpoint = np.cumsum([item.sample_count for item in recordings]), free_endpoint()
    options = ["--model", sensor_model, "--zmq", endpoint, "--seconds", len(samples) / RATE + 0.5]
    with (
        running("listen", endpoint, "--json") as listener,
        play(samples, loop=False) as radio,
        live(radio, RATE, *options) as sensor,
    ):
        sensor.end()
        listener.until(lambda event: event.get("final"))
    by_length = sorted(of_type(listener.events), key=lambda event: event["sample_count"])
    heard = {np.searchsorted(ends, event["sample_start"]): event["label"] for event in by_length}
    assert sum(heard.get(n) == path.parent.name for n, path in enumerate(sensor_tests)) >= 14
