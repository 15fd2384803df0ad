import re

import numpy as np
import pytest
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.outputs.plot import plot_events
from gnuradio.rfclass.pipeline.events import Event
from gnuradio.rfclass.recordings import Recording
from matplotlib.image import imread

from support.technology import RATE, air_with, events_in, waveform

FIRST_COLOUR = np.array([0, 191, 255]) / 255


def test_the_box_surrounds_the_signal(tmp_path):
    scene = air_with(waveform("sf7"), -200e3, 30).received()
    plot_events(Recording.from_array(scene.samples, RATE), events_in(scene), tmp_path / "a.png")
    picture = imread(tmp_path / "a.png")[..., :3]
    axes_rows, axes_columns = (
        np.flatnonzero((picture.max(2) < 0.3).mean(axis) > 0.4) for axis in (1, 0)
    )
    inside = picture[axes_rows[0] : axes_rows[-1], axes_columns[0] : axes_columns[-1]]
    rows, columns = np.nonzero(np.abs(inside - FIRST_COLOUR).max(2) < 0.1)
    [box], (height, width, _) = scene.boxes, inside.shape
    assert columns.min() / width == pytest.approx(box.start / len(scene.samples), abs=0.01)
    assert columns.max() / width == pytest.approx(box.stop / len(scene.samples), abs=0.01)
    assert 0.5 - rows.max() / height == pytest.approx(box.lower_edge / RATE, abs=0.015)


@pytest.mark.parametrize("samples", [np.zeros(3), np.full(5000, np.nan)])
def test_odd_samples_and_labels_still_give_a_picture(tmp_path, samples):
    event = Event("transmission", 0, 2, label=r"_$\broken{$", freq_upper_edge=1e3)
    recording = Recording.from_array(samples.astype(np.complex64), RATE)
    plot_events(recording, [event], tmp_path / "a.svg")
    assert len(re.findall("broken", (tmp_path / "a.svg").read_text())) == 2  # caption and legend


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(RfclassError, match=r"use \.png"):
        plot_events(Recording.from_array(np.ones(9, np.complex64), RATE), [], tmp_path / "a.xyz")
    assert not list(tmp_path.iterdir())
