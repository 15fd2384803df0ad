"""The labeller's contract."""

import subprocess
import sys
import tracemalloc
from functools import cache

import numpy as np
import pytest
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.models.file import load_model
from gnuradio.rfclass.options import Options
from gnuradio.rfclass.pipeline.burst_labeller import BurstLabeller
from gnuradio.rfclass.signals import random_scene
from gnuradio.rfclass.signals.waveform import phasor, white_noise
from hypothesis import given, settings
from hypothesis import strategies as st

from support.technology import air_with, waveform

RATE = 250e3
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def findings(chunks, labeller=None):
    labeller = labeller or BurstLabeller(load_model(), RATE, Options())
    return [found for chunk in chunks for found in labeller.push(chunk)] + labeller.finish()


@cache
def mixed_samples():
    kinds = ("lora_sf7", "ieee802154g", "sigfox", "ook")
    return random_scene(5, RATE, 2.4, 8, kinds=kinds).samples


@settings(max_examples=5)
@given(st.lists(st.integers(0, 600_000), max_size=30))
def test_any_cutting_gives_the_same_findings(cuts):
    whole = findings([mixed_samples()])
    assert len(whole) >= 8
    assert findings(np.split(mixed_samples(), sorted(cuts))) == whole


def test_threads_change_no_finding():
    samples = random_scene(6, 4e6, 0.6, 6, kinds=("lora_sf7", "ieee802154g")).samples
    one, three = (BurstLabeller(load_model(), 4e6, Options(threads=n)) for n in (1, 3))
    assert len(expected := findings([samples], one)) >= 8
    assert findings([samples], three) == expected


def test_tiny_chunks_in_one_reused_buffer_and_a_second_stream():
    labeller, buffer = BurstLabeller(load_model(), RATE, Options()), np.empty(100, np.complex64)
    whole = findings([mixed_samples()], labeller)
    chunks = (np.multiply(chunk, 1, out=buffer) for chunk in mixed_samples().reshape(-1, 100))
    assert findings(chunks, labeller) == whole


@pytest.mark.parametrize(
    ("kind", "seconds"), [("sun", 0.05), ("sf7", 0.05), ("sf12", 0.14), ("sigfox", 0.5)]
)
def test_the_label_comes_early_and_then_once_more(kind, seconds):
    scene = air_with(waveform(kind, RATE), 30e3, rate=RATE, tail=0.2).received()
    (early, final), [box] = findings([scene.samples]), scene.boxes
    assert (early.final, final.final) == (False, True)
    assert early.label == final.label == box.label
    assert box.start < early.decided_at < box.start + seconds * RATE


def test_a_very_long_transmission_is_cut_in_flat_memory():
    rng, labeller, found, held = (
        np.random.default_rng(0),
        BurstLabeller(load_model(), RATE, Options()),
        [],
        [],
    )
    symbol = waveform("sf7", RATE).samples[256:512]
    tracemalloc.start()
    for second in range(23):
        found += labeller.push(white_noise(rng, 256_000) + np.tile(symbol, 1000) * bool(second))
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    first, rest = (each for each in found + labeller.finish() if each.final)
    assert first.label == rest.label == "lora_sf7"
    assert first.stop - first.start > 15 * RATE
    assert (rest.start, rest.stop) == (first.stop, 23 * 256_000)
    assert held[-1] < held[3] + 100_000


PIECES = {
    "zeros": lambda rng, count: np.zeros(count, np.complex64),
    "noise": white_noise,
    "constant": lambda rng, count: np.ones(count, np.complex64),
    "tone": lambda rng, count: phasor(rng.choice([0.5, rng.random()]) * np.arange(count)),
    "clicks": lambda rng, count: (rng.random(count) < 1e-3).astype(np.complex64),
    "sweep": lambda rng, count: phasor(rng.random() * 1e-3 * np.arange(count) ** 2),
    "packets": lambda rng, count: np.resize(mixed_samples()[rng.integers(500_000) :], count),
}


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(list(PIECES)),
            st.one_of(st.integers(0, 400), st.integers(0, 50_000)),
            st.sampled_from([1e-20, 1e-3, 1, 1, 1, 30, 1e12]),
        ),
        max_size=4,
    )
)
def test_whatever_comes_in_findings_are_paired_and_lie_in_the_stream(pieces):
    rng = np.random.default_rng(0)
    chunks = [PIECES[name](rng, count) * np.float32(scale) for name, count, scale in pieces]
    found, total = findings(chunks), sum(map(len, chunks))
    assert sorted(each.start for each in found if each.final) == sorted(
        each.start for each in found if not each.final
    )
    for each in found:
        assert 0 <= each.start < each.stop <= total
        assert -RATE / 2 <= each.lower_edge < each.upper_edge <= RATE / 2
        assert np.isfinite(each.snr_db) and 0 <= each.confidence <= 1


def test_a_raised_threshold_gives_unknown():
    labeller = BurstLabeller(load_model(), RATE, Options())
    labeller.threshold = 1.1
    assert {each.label for each in findings([mixed_samples()], labeller)} == {"unknown"}


def test_a_rate_out_of_range_is_refused():
    with pytest.raises(RfclassError, match="24 kS/s"):
        BurstLabeller(load_model(), 8e3, Options())


def test_the_shipped_model_starts_without_the_slow_imports():
    script = (
        "import sys, numpy; from gnuradio import rfclass;"
        "rfclass.classify(numpy.ones(9000, 'c8'), sample_rate=1e6);"
        "print({'torch', 'scipy.signal', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
