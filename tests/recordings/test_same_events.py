from dataclasses import replace

import numpy as np
import pytest
from gnuradio import rfclass
from gnuradio.rfclass.recordings import open_recording
from hypothesis import given, settings
from hypothesis import strategies as st

from support import bursts
from support.formats import FREQUENCY, RATE, WRITERS, on_grid, write_raw, write_sigmf


@pytest.fixture(scope="module")
def model(toy_model):
    return rfclass.load_model(toy_model)


def signal_of(labels, seed=0):
    return on_grid(bursts.stream_of(labels, seed, RATE)[0])


def events_of(source, model, **options):
    """Only some formats keep a time, and each file has its own name."""
    found = rfclass.classify(source, model, **options)
    return [replace(event, source="", time=None) for event in found]


@settings(max_examples=4)
@given(
    sent=st.lists(st.sampled_from(list(bursts.TONES)), min_size=1, max_size=2),
    seed=st.integers(0, 999),
)
def test_one_signal_in_every_format_gives_the_same_events(model, tmp_path_factory, sent, seed):
    samples = signal_of(sent, seed)
    expected = events_of(samples, model, sample_rate=RATE, frequency=FREQUENCY)
    assert [event.label for event in expected] == sent
    for kind, write in WRITERS.items():
        assert events_of(write(tmp_path_factory.mktemp("f"), samples), model) == expected, kind


def test_nan_and_infinity_cost_only_their_windows_and_are_reported(cli, toy_model, tmp_path):
    samples = signal_of(["low", "high"])
    samples[[100, 40_000, 41_000]] = np.nan, np.inf, complex(0, np.nan)
    result = cli("classify", write_raw(tmp_path / "x_1000k.cf32", samples), "--model", toy_model)
    assert [line.split()[2] for line in result.stdout.splitlines()[:2]] == ["low", "high"]
    assert "3 samples are NaN" in result.stderr


def test_annotations_land_on_the_burst_despite_offset_and_gap(cli, toy_model, tmp_path):
    samples, starts = bursts.stream_of(["low", "high"], rate=RATE)
    captures = [
        {"core:sample_start": 7000, "core:global_index": 34},
        {"core:sample_start": 7000 + 70_000, "core:global_index": 34 + 570_000},
    ]
    path = write_sigmf(tmp_path / "x", samples, header={"core:offset": 7000}, captures=captures)
    cli("classify", path, "--model", toy_model, "--annotate")
    found = open_recording(path).details.annotations
    assert [annotation.label for annotation in found] == ["low", "high"]
    assert [a.start for a in found] == pytest.approx([starts[0], starts[1] + 500_000], abs=200)
