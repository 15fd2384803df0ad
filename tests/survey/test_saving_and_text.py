import json
from dataclasses import replace

import numpy as np
import pytest
from gnuradio import rfclass
from gnuradio.rfclass.outputs.text import line
from gnuradio.rfclass.outputs.totals import Summary
from gnuradio.rfclass.pipeline.events import Event

from support.bursts import BURST, LEVEL, RATE, TONES, stream_of

SENT = ["low", "high"]


@pytest.mark.parametrize("isolated", [False, True])
def test_classify_saves_each_transmission(isolated, cli, tmp_path):
    takes = [tmp_path / day / "take_433.92M_250k.cf32" for day in ("monday", "tuesday")]
    for seed, take in enumerate(takes):
        take.parent.mkdir()
        stream_of(SENT, seed)[0].tofile(take)
    cli("classify", *takes, "--save", tmp_path / "kept", *["--save-isolated"] * isolated)
    kept = sorted((tmp_path / "kept" / "unknown").glob("*.sigmf-meta"))
    for path, label in zip(kept, SENT * 2, strict=True):
        recording = rfclass.open_recording(path)
        [note] = json.loads(path.read_text())["annotations"]
        burst = recording.read(note["core:sample_start"], note["core:sample_count"])
        rate = recording.sample_rate
        assert (rate < RATE / 3) if isolated else (rate == RATE)
        assert len(burst) / rate == pytest.approx(BURST / RATE, rel=0.05)
        assert np.mean(np.abs(burst)) == pytest.approx(LEVEL, rel=0.05)
        offset = np.angle(np.vdot(burst[:-1], burst[1:])) / (2 * np.pi) * rate
        assert recording.frequency + offset == pytest.approx(433.92e6 + TONES[label], abs=100)


@pytest.mark.parametrize("option", ["--windows", "--plot", "--store"])
def test_a_forgotten_name_costs_no_capture(option, cli, tmp_path):
    takes = [tmp_path / f"{number}_250k.cf32" for number in range(2)]
    for take in takes:
        stream_of(SENT)[0].tofile(take)
    assert "exists already" in cli("classify", option, *takes, fails=True).stderr
    assert takes[0].read_bytes() == takes[1].read_bytes()


def test_a_line_says_what_the_label_does_not():
    fields = {"modulation": "ook", "symbol_rate": 2013.0, "duration": 0.02, "technology": "unknown"}
    unknown = Event("transmission", 0, 5000, label="unknown", time=1e9, **fields)
    assert "unknown  OOK 2.0 kBd " in line(unknown) and "%" not in line(unknown)
    assert line(unknown) == line(unknown, RATE) and "20.0 ms" in line(unknown)
    device = replace(unknown, label="gate", device="gate", technology="lora_sf7", confidence=0.9)
    assert line(device).split()[1:4] == ["gate", "lora_sf7", "90%"]
    assert line(Event("gap", 0, 10, cause="retune")) is None


def test_the_summary_keeps_bands_apart_and_says_what_was_dropped():
    summary = Summary()
    for source, centre, length in (("a", 433.92e6, 10), ("b", 868.3e6, 40)):
        summary.add(Event("transmission", 0, 2, source=source, label="x"), 10)
        totals = {"classified": length, "skipped": 5, "dropped": 3, "final": True}
        summary.add(Event("status", 0, length, source=source, frequency=centre, **totals), 10)
    assert summary.text().splitlines() == [
        "label            count  airtime  duty cycle",
        "x at 433.92 MHz      1  0.200 s      20.00%",
        "x at 868.3 MHz       1  0.200 s       5.00%",
        "6 bursts or candidates were dropped for lack of time.",
        "10 samples (1 s) were skipped for lack of time.",
    ]
