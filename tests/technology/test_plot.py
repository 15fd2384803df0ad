import re
from itertools import combinations

import numpy as np
import pytest
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.outputs.captions import Palette
from gnuradio.rfclass.outputs.plot import draw, parse_span, plot_events
from gnuradio.rfclass.pipeline.events import Event
from gnuradio.rfclass.recordings import Recording

from support.bursts import noise
from support.technology import RATE, air_with, events_in, waveform


@pytest.mark.parametrize("span", [None, (0.14, 0.21)])
def test_the_box_surrounds_the_signal(span):
    scene = air_with(waveform("sf7"), -200e3, 30).received()
    axes, _ = draw(Recording.from_array(scene.samples, RATE), events_in(scene), span).axes
    [truth], [outline], [image] = scene.boxes, axes.collections[0].get_paths(), axes.images
    left, bottom, right, top = outline.get_extents().extents
    assert axes.get_xlim() == pytest.approx(span or (0, len(scene.samples) / RATE))
    assert (left, right) == pytest.approx((truth.start / RATE, truth.stop / RATE), abs=0.002)
    assert (bottom, top) == pytest.approx((truth.lower_edge / 1e3, truth.upper_edge / 1e3), abs=15)
    decibels = image.get_array()
    rows, columns = np.nonzero(decibels > decibels.max() - 10)
    times = np.linspace(*axes.get_xlim(), decibels.shape[1])[columns]
    frequencies = np.linspace(*axes.get_ylim(), decibels.shape[0])[rows]
    assert (times.min(), times.max()) == pytest.approx((left, right), abs=0.002)
    assert (frequencies.min(), frequencies.max()) == pytest.approx((bottom, top), abs=15)


def test_a_crowd_has_no_overprinting_no_shared_colour_and_a_true_scale():
    rng = np.random.default_rng(0)
    events = [
        Event("transmission", 500 * n, 900, label=f"sensor_{n % 30}", freq_upper_edge=2e4)
        for n in range(200)
    ]
    figure = draw(Recording.from_array(noise(100_000, rng, level=0.1), RATE), events)
    figure.canvas.draw()
    axes, colour_bar = figure.axes
    captions = [text.get_bbox_patch().get_window_extent() for text in axes.texts]
    assert len(captions) > 20
    assert not any(one.overlaps(other) for one, other in combinations(captions, 2))
    assert len(np.unique(axes.collections[0].get_edgecolors(), axis=0)) == 30
    assert "dBFS/Hz" in colour_bar.get_ylabel()
    density = np.mean(10 ** (axes.images[0].get_array() / 10))
    assert density == pytest.approx(0.1**2 / RATE, rel=0.05)


def test_labels_that_come_and_go_never_share_a_colour_on_show():
    rng, palette, on_show = np.random.default_rng(0), Palette(), {}
    for label in map(str, rng.integers(0, 60, 500)):
        colour = palette.colour(label, on_show)
        assert on_show.setdefault(label, colour) == colour
        assert len(set(on_show.values())) == len(on_show)
        if len(on_show) > 20:
            del on_show[rng.choice(list(on_show))]


def test_a_span_is_read_or_refused():
    assert [*map(parse_span, ["2:2.5", ":1", "3:"])] == [(2, 2.5), (0, 1), (3, np.inf)]
    for wrong in ("2", "3:2", "a:b", "nan:", "-1:2", "1:2:3"):
        with pytest.raises(RfclassError, match="START:STOP"):
            parse_span(wrong)
    with pytest.raises(RfclassError, match=r"lasts 0\.001 s"):
        draw(Recording.from_array(np.ones(1000, np.complex64), RATE), [], (2, 3))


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
