"""The real gr-soapy and SoapySDR modules, on stand-in USB libraries and with no network."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from gnuradio import rfclass
from gnuradio.rfclass.pipeline.events import Event

from support.bursts import of_type
from support.sensor import running

TONE_HZ, PERIOD_S, BURST_S = 433.98e6, 0.25, 0.024  # as in usb_radios.c
MODULES = ("librtlsdrSupport.so", "libHackRFSupport.so")


class Bench:
    def __init__(self, folder):
        self.log = folder / "settings.txt"
        self.inside = ["unshare", "-n", "env", f"USB_RADIO_LOG={self.log}"]
        self.inside += [f"LD_LIBRARY_PATH={folder}", f"SOAPY_SDR_PLUGIN_PATH={folder}/modules"]

    def run(self, command, driver, *options):
        self.log.write_text("")
        return running(command, "--args", f"driver={driver}", *options, inside=self.inside)

    def settings(self, name):
        lines = map(str.split, self.log.read_text().splitlines())
        return [int(value) for key, value in lines if key == name]


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    folder = tmp_path_factory.mktemp("soapy")
    (folder / "modules").mkdir()
    for name in MODULES:
        if not (module := next(Path("/usr/lib").glob(f"*/SoapySDR/modules0.8/{name}"), None)):
            pytest.skip("needs Debian's soapysdr0.8-module-rtlsdr and -hackrf")
        (folder / "modules" / name).symlink_to(module)
    if subprocess.run(["unshare", "-n", "true"], capture_output=True).returncode:
        pytest.skip("SoapySDR searches the network, and `unshare -n` is not allowed here")
    source = Path(__file__).parents[1] / "support" / "usb_radios.c"
    build = ["cc", "-O2", "-shared", "-fPIC", source, "-lm", "-pthread"]
    subprocess.run([*build, "-o", folder / "librtlsdr.so.0"], check=True)
    (folder / "libhackrf.so.0").symlink_to("librtlsdr.so.0")
    return Bench(folder)


def is_whole_burst(event):
    return event["type"] == "transmission" and event["duration"] > 0.9 * BURST_S


def assert_true_to_the_air(events, within_s=0.02):
    """Each burst has the tone's frequency, and begins on a multiple of the period in UTC."""
    assert len(events) >= 3
    for event in map(Event.from_fields, events):
        assert (event.freq_lower_edge + event.freq_upper_edge) / 2 == pytest.approx(
            TONE_HZ, abs=8e3
        )
        assert abs((event.time + PERIOD_S / 2) % PERIOD_S - PERIOD_S / 2) < within_s


def test_an_rtl_sdr_sweeps_with_true_times_and_loses_nothing(bench):
    """The tone is in two of the steps, at other offsets, and the third must not hear it."""
    tuning = ["--freq", "433.92M,434.05M,868.3M", "--dwell", 0.2, "--rate", "250k", "--gain", 99]
    with bench.run("live", "rtlsdr", *tuning, "--json") as sensor:
        for _ in range(6):
            sensor.until(is_whole_burst, within_statuses=100)
        errors = sensor.end(signal.SIGINT)
    assert_true_to_the_air(list(filter(is_whole_burst, sensor.events)))
    assert all(e["freq_upper_edge"] < 435e6 for e in of_type(sensor.events))
    assert {gap["cause"] for gap in of_type(sensor.events, "gap")} == {"retune"}
    assert sensor.events[-1]["lost"] == 0 and sensor.events[-1]["settling"] > 0
    assert errors.splitlines() == ["The radio gave a gain of 49.6, not 99"]
    assert bench.settings("gain") == [490]  # tenths of a dB; the module passes on whole dB


def test_an_lo_offset_moves_only_the_oscillator_and_a_loss_keeps_the_time(bench):
    tuning = ["--freq", "433.92M", "--rate", "250k", "--lo-offset", "300k"]
    with bench.run("live", "rtlsdr", *tuning, "--json") as sensor:
        before = [sensor.until(is_whole_burst) for _ in range(3)]
        [driver] = psutil.Process(sensor.process.pid).children()
        driver.suspend()
        sensor.until(lambda event: event["type"] == "status" and not event["sample_count"])
        driver.resume()
        gap = sensor.next("gap")
        after = [sensor.until(is_whole_burst) for _ in range(3)]
    assert (bench.settings("centre"), bench.settings("rate")[-1]) == ([434_220_000], 1_000_000)
    assert (gap["cause"], gap["estimated"]) == ("radio", True)
    assert of_type(sensor.events, "status")[-1]["frequency"] == 433.92e6
    assert_true_to_the_air(before + after)


@pytest.mark.parametrize(
    ("options", "stages", "rate"),
    [
        (["--rate", "250k"], (False, 24, 28), 250e3),
        (["--rate", "2.048M", "--gain", 200], (True, 40, 62), 3e6),
    ],
)
def test_a_hackrf_keeps_its_amplifier_off_until_it_is_needed(
    bench, tmp_path, options, stages, rate
):
    options = [*options, "--freq", "433.92M", "--label", "a", "--seconds", 0.8, "-o", tmp_path]
    with bench.run("record", "hackrf", *options) as recorder:
        recording = rfclass.open_recording(recorder.process.communicate()[0].strip())
    assert (
        any(bench.settings("amp")),
        bench.settings("lna")[-1],
        bench.settings("vga")[-1],
    ) == stages
    assert recording.sample_rate == rate and recording.serial.endswith("a06063c8234e925f")
    bursts = [event.fields() for event in rfclass.classify(recording)]
    assert_true_to_the_air(list(filter(is_whole_burst, bursts)), within_s=0.05)


STOCK_SOURCE = """
import time
from gnuradio import gr, rfclass, soapy
source = soapy.source("driver=rtlsdr", "fc32", 1, "", "bufflen=16384", [""], [""])
source.set_sample_rate(0, 250e3)
classifier, flowgraph = rfclass.classifier(None, 250e3), gr.top_block()
classifier.listeners.append(lambda event: print(event.to_json()))
flowgraph.connect(source, classifier)
flowgraph.start()
for frequency in (433.92e6, 868.3e6):
    time.sleep(0.4)
    source.set_frequency(0, "RF", frequency)
time.sleep(0.4)
flowgraph.stop()
flowgraph.wait()
"""


def test_retuning_gnu_radios_own_rtl_sdr_source_invents_no_loss(bench):
    command = [*bench.inside, sys.executable, "-c", STOCK_SOURCE]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    statuses = of_type(map(json.loads, lines.splitlines()), "status")
    assert np.isin([433.92e6, 868.3e6], [status["frequency"] for status in statuses]).all()
    assert statuses[-1]["lost"] == 0
