import csv
from dataclasses import replace

import numpy as np
import pytest
from gnuradio.rfclass.recordings import Labelled, Recording
from gnuradio.rfclass.training import window_model
from gnuradio.rfclass.training.config import TrainConfig
from gnuradio.rfclass.training.evaluation import evaluate
from gnuradio.rfclass.training.metrics import Confusion, against_chance, stranger_roc
from gnuradio.rfclass.training.reports.evaluation import write_evaluation
from gnuradio.rfclass.training.reports.text import as_text

from support.bursts import BURST, LEVEL, PAUSE, RATE, noise, stream_of, tone


def labelled(label, sent, seed=0, band=None):
    return Labelled(Recording.from_array(stream_of(sent, seed)[0], RATE), label, band=band)


@pytest.fixture(scope="module")
def model():
    training = [labelled(label, [label] * 2, seed=9) for label in ("low", "high")]
    return window_model.fit(training, TrainConfig("cvnn", epochs=2))[0]


def test_mistakes_and_misses_are_counted(model):
    idle = Recording.from_array(noise(20_000, np.random.default_rng(0)), RATE)
    report = evaluate(model, [labelled("low", ["low", "high", "low"]), Labelled(idle, "high")])
    assert report["by_transmission"]["confusion"] == [[2, 1, 0, 0], [0, 0, 0, 1]]
    assert report["by_recording"]["confusion"] == [[1, 0, 0, 0], [0, 0, 0, 1]]
    assert "detected in 1 of 2" in report["notes"][0]
    assert report["accuracy"] == pytest.approx(2 / 3, abs=0.01)
    assert report["by_window"]["count"] == pytest.approx(3 * BURST, abs=200)


def test_an_annotation_is_judged_only_on_its_own_band(model):
    report = evaluate(model, [labelled("low", ["low", "high"], band=(-70e3, -50e3))])
    assert report["by_transmission"]["confusion"][0] == [1, 0, 0, 0]


def test_labels_that_the_model_never_saw_give_a_roc_and_stay_text(model, tmp_path):
    samples = noise(BURST + 2 * PAUSE, np.random.default_rng(0))
    samples[PAUSE:-PAUSE] += LEVEL * np.concatenate([tone(f, BURST // 2) for f in (-60e3, 70e3)])
    names = ("=SUM(1)", "<b>$x^$\x1b[31m")
    wary = replace(model, card=replace(model.card, labels=names, unknown_threshold=0.8))
    items = [labelled(names[0], ["low"]), labelled(names[1], ["high"])]
    report = evaluate(wary, [*items, Labelled(Recording.from_array(samples, RATE), "<i>")])
    assert report["by_transmission"]["accuracy"] == 1
    strangers = report["strangers"]
    assert (strangers["flagged"], strangers["auc"], strangers["equal_error_rate"]) == (1, 1, 0)

    report["held_out"] = "three recordings"
    write_evaluation(report, tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "&lt;i&gt;" in page and "<i>" not in page and page.count("data:image/png") == 3
    rows = list(csv.reader((tmp_path / "results.csv").read_text().splitlines()))
    assert ["transmission", "'=SUM(1)", "'=SUM(1)", "1"] in rows
    assert "\x1b" not in as_text(report) and "AUC 1.000" in as_text(report)


def test_auc_and_equal_error_rate_of_two_normal_distributions():
    known, strangers = np.random.default_rng(0).normal([[2], [0]], 1, (2, 20_000))
    figures = stranger_roc(known, strangers)
    assert figures["auc"] == pytest.approx(0.9214, abs=0.005)  # the normal CDF at sqrt(2)
    assert figures["equal_error_rate"] == pytest.approx(0.1587, abs=0.005)  # and at -1
    assert stranger_roc([1.0] * 3, [1.0] * 2)["equal_error_rate"] == 0.5


@pytest.mark.parametrize(
    ("counts", "verdict"),
    [
        ([[9, 0], [0, 9]], "beats chance"),
        ([[6, 4], [4, 6]], "no better than chance"),
        ([[900, 0], [100, 0]], "no better than chance"),
        ([[1, 0], [0, 1]], "Too few"),
    ],
)
def test_the_verdict_weighs_the_evidence(counts, verdict):
    assert verdict in against_chance(Confusion(np.array(counts)), "recordings")["verdict"]
