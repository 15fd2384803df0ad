"""The receiver's offset and the senders' drift, for devices that only their carriers tell apart."""

import numpy as np
import pytest
from benchmarks.accuracy.fingerprint_scenes import judged_in_turn
from gnuradio.rfclass.models.fingerprint import Measurement
from gnuradio.rfclass.options import Options
from gnuradio.rfclass.pipeline.fingerprint.offset import Offset
from gnuradio.rfclass.pipeline.fingerprint.tracks import MOST_TRACKS, Tracks
from gnuradio.rfclass.protocols.blind import Signature
from gnuradio.rfclass.training.fingerprint.spreads import Example, fit_gallery

CARRIERS = {"a": -6000.0, "b": -1500.0, "c": 900.0, "d": 7500.0}
PPM, JITTER = 868.0, 15.0


class Run:
    def __init__(self, ppm=None, serial="one"):
        self.rng = np.random.default_rng(0)
        devices = {
            label: [Example(Measurement({"carrier": self.near(hz)}, 1.0)) for _ in range(20)]
            for label, hz in CARRIERS.items()
        }
        self.offset = Offset(ppm, serial, ["one"])
        self.tracks = Tracks(fit_gallery(devices, Signature("fsk"), 1e6 * PPM), 1.0, self.offset)

    def near(self, hz):
        return hz + self.rng.normal(0, JITTER)

    def hear(self, hz):
        chances = self.tracks.chances(np.array([self.near(hz)]), 1.0, PPM, learn=True)
        return [*CARRIERS][chances.argmax()] if chances.max() >= 0.5 else "unknown"


def test_a_device_keeps_its_name_as_it_drifts_slowly():
    run, path = Run(), np.linspace(7500, 13_000, 250)
    assert {run.hear(hz) for hz in path} == {"d"}
    assert Run().hear(path[-1]) == "unknown"


def test_a_stranger_cannot_drag_a_name_away():
    run = Run()
    for hz in np.linspace(7500, 13_000, 250):
        run.hear(hz)
    assert [run.hear(hz) for hz in (7500, 13_000, 7500)] == ["d", "unknown", "d"]


def test_a_busy_stranger_does_not_move_the_receiver():
    run = Run(serial=None)
    assert {run.hear(4200) for _ in range(200)} == {"unknown"}
    assert [run.hear(hz) for hz in CARRIERS.values()] == [*CARRIERS]
    assert run.offset.estimate() == pytest.approx(0, abs=0.3)


def test_on_another_radio_names_wait_until_one_offset_fits():
    run, shift = Run(serial="another"), CARRIERS["b"] - CARRIERS["a"]
    assert (run.hear(CARRIERS["a"] + shift), run.offset.estimate()) == ("unknown", None)
    given = [run.hear(hz + shift) for hz in [*CARRIERS.values()] * 2]
    assert given[4:] == [*CARRIERS]
    assert run.offset.estimate() == pytest.approx(-shift / PPM, abs=0.3)


def test_a_given_offset_holds_from_the_first_packet():
    run = Run(ppm=20, serial="another")
    assert [run.hear(hz - 20 * PPM) for hz in CARRIERS.values()] == [*CARRIERS]


def test_a_receiver_that_warms_up_is_followed():
    run = Run()
    for shift in np.linspace(0, 3000, 150):
        assert [run.hear(CARRIERS[label] + shift) for label in "abd"] == [*"abd"]
    assert run.hear(CARRIERS["c"] + 3000) == "c"


def test_tracks_are_bounded():
    run = Run()
    for hz in np.arange(MOST_TRACKS + 40) * 300.0:
        run.hear(hz)
    assert len(run.tracks._tracks) == MOST_TRACKS


@pytest.mark.parametrize("given", [None, -6.0])
def test_the_status_reports_the_offset(fleet, model, given):
    packets, offset = judged_in_turn(model, fleet, range(8), ppm=6, options=Options(ppm=given))
    assert sum([event.label for event in events] == [unit] for unit, events in packets) >= 7
    assert offset == pytest.approx(-6, abs=0.4)
