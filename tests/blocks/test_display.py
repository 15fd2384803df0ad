import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from gnuradio import blocks, gr, rfclass
from gnuradio.rfclass.pipeline.events import Event

from support.bursts import BURST, RATE, TONES, stream_of

BESIDE_A_STOCK_SINK = """
import os
from gnuradio import qtgui, rfclass
from PyQt5.QtWidgets import QApplication
application = QApplication([])
sinks = rfclass.label_display(1e6), qtgui.waterfall_sink_c(512, 0, 0, 1e6, "", 1, None)
os._exit(0)  # the stock sink crashes if it outlives the application
"""


@pytest.fixture
def application(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    widgets = pytest.importorskip("PyQt5.QtWidgets")
    return widgets.QApplication.instance() or widgets.QApplication([])


def test_boxes_lie_on_their_signals_and_the_list_is_newest_first(toy_model, application):
    samples, starts = stream_of(list(TONES))
    source, flowgraph = blocks.vector_source_c(samples), gr.top_block()
    classifier = rfclass.classifier(toy_model, RATE, frequency=433e6)
    display = rfclass.label_display(RATE, 433e6, seconds=1)
    flowgraph.connect(source, classifier)
    flowgraph.connect(source, display)
    flowgraph.msg_connect(classifier, "events", display, "events")
    flowgraph.run()
    display.widget.refresh()
    application.processEvents()

    assert [display.widget.table.item(row, 1).text() for row in range(3)] == list(TONES)[::-1]
    picture, oldest = display.waterfall.decibels(), display.waterfall.span[0]
    for (_, box, _), start, offset in zip(
        display.widget.boxes, starts, TONES.values(), strict=True
    ):
        assert box.rect().contains(433 + offset / 1e6, (start + BURST / 2) / RATE)
        row = picture[(start + BURST // 2 - oldest) // display.waterfall.samples_a_row]
        assert np.argmax(row) / len(row) - 0.5 == pytest.approx(offset / RATE, abs=0.003)


def test_captions_do_not_overprint_and_labels_share_no_colour(application):
    display = rfclass.label_display(RATE, seconds=1)
    display.waterfall.skip(round(RATE))
    crowd = [
        Event("transmission", 4000 * n, 900, label=f"sensor_{n % 20}", freq_upper_edge=2e4)
        for n in range(50)
    ]
    display.widget.show()
    application.processEvents()
    display.new_events = iter([crowd]).__next__
    display.widget.refresh()
    display.new_events = list
    display.widget.grab()
    shown = [text.sceneBoundingRect() for *_, text in display.widget.boxes if text.isVisible()]
    assert len(shown) > 15
    inner = [area.adjusted(1, 1, -1, -1) for area in shown]
    assert not any(one.intersects(other) for one, other in combinations(inner, 2))
    assert len({box.pen().color().name() for _, box, _ in display.widget.boxes}) == 20


def test_it_shares_one_qt_with_the_stock_sinks(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    pytest.importorskip("gnuradio.qtgui")
    assert subprocess.run([sys.executable, "-c", BESIDE_A_STOCK_SINK]).returncode == 0
