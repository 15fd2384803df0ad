"""The native engine against the model file's own TorchScript, on every instruction set."""

import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from benchmarks.peers import noise, random_model
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.models.engines import native, open_engine
from gnuradio.rfclass.models.variants import ABLATIONS, INPUTS, PAPER_ARCHITECTURES
from gnuradio.rfclass.options import Options
from hypothesis import given
from hypothesis import strategies as st

from support.scores import assert_same_scores, window_by_window

VARIANTS = [
    *((architecture, given, None) for architecture in PAPER_ARCHITECTURES for given in INPUTS),
    *(("cvnn", given, ablation) for given in ("IQ", "RT") for ablation in ABLATIONS),
]


def on_each_instruction_set(model, threads=1):
    engines = []
    for name in native.instruction_sets():
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(native.SIMD_VARIABLE, name)
            engines.append(open_engine(model, Options(threads=threads)))
        assert (engines[-1].name, engines[-1].instruction_set) == ("native", name)
    return engines


def torchscript_scores(model, samples):
    card = model.card
    return window_by_window(torch.jit.load(model.path), samples, card.window, card.stride)


def with_stride(model, stride):
    return replace(model, card=replace(model.card, stride=stride))


def in_chunks(score, engine, samples, sizes):
    """Score the stream in calls of these many windows, and then the rest."""
    parts = []
    for size in sizes:
        parts.append(score(samples[: (size - 1) * engine.stride + engine.window]))
        samples = samples[size * engine.stride :]
    return np.concatenate([*parts, score(samples)])


@pytest.fixture(scope="module")
def cvnn(tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("models") / "cvnn.pt")


@pytest.mark.parametrize(("architecture", "given", "ablation"), VARIANTS)
def test_every_variant_of_the_paper(tmp_path, architecture, given, ablation):
    model = random_model(tmp_path / "m.pt", architecture, 5, input=given, ablation=ablation)
    samples = noise(800)
    samples[:200] = np.round(samples[:200])  # zeros of both signs, where the phase jumps
    expected = torchscript_scores(model, samples)
    windows = np.lib.stride_tricks.sliding_window_view(samples, 100)[:20]
    for engine in on_each_instruction_set(model):
        assert engine.method == "overlap-save"
        assert_same_scores(engine.scores(samples), expected)
        assert_same_scores(engine.score_windows(windows), expected[:20])


@given(
    architecture=st.sampled_from([*PAPER_ARCHITECTURES, "ewine"]),
    classes=st.integers(1, 40),
    window=st.integers(82, 140) | st.integers(141, 800),
    stride=st.integers(1, 12) | st.integers(13, 900),
    sizes=st.lists(st.integers(1, 400), max_size=4),
    threads=st.integers(1, 3),
    gain=st.sampled_from([1e-3, 1, 3e4]),
)
def test_scores_equal_torchscript_for_any_shape_and_chunks(
    tmp_path, architecture, classes, window, stride, sizes, threads, gain
):
    model = random_model(tmp_path / "m.pt", architecture, classes, window=window, stride=stride)
    count = 60 if architecture == "ewine" else 100_000 // window
    samples = noise(count * stride + window + stride // 2) * np.float32(gain)
    expected = torchscript_scores(model, samples)
    for engine in on_each_instruction_set(model, threads):
        scores = in_chunks(engine.scores, engine, samples, sizes)
        assert_same_scores(scores, expected)
        assert np.array_equal(in_chunks(engine.classify, engine, samples, sizes), scores.argmax(1))


@given(
    stride=st.sampled_from([1, 2, 3, 10, 500]),
    tiles=st.lists(st.integers(1, 3), min_size=1, max_size=3),
    threads=st.integers(1, 3),
)
def test_whole_tiles_give_the_same_bits_however_they_are_called(cvnn, stride, tiles, threads):
    model, samples = with_stride(cvnn, stride), noise(25_000)
    for whole, cut in zip(
        on_each_instruction_set(model), on_each_instruction_set(model, threads), strict=True
    ):
        sizes = [count * cut.tile for count in tiles]
        assert np.array_equal(in_chunks(cut.scores, cut, samples, sizes), whole.scores(samples))


@pytest.mark.parametrize(("stride", "method"), [(10, "overlap-save"), (500, "direct")])
def test_the_cheaper_method_is_chosen(cvnn, stride, method):
    assert open_engine(with_stride(cvnn, stride), Options()).method == method


@pytest.mark.parametrize("stride", [1, 7, 90])
def test_a_bad_sample_costs_only_the_windows_that_hold_it(cvnn, stride):
    model, samples = with_stride(cvnn, stride), noise(3000)
    samples[[0, 700, 701, 1500, 2999]] = np.nan, np.inf, complex(0, -np.inf), np.nan, np.nan
    spoilt = ~np.isfinite(np.lib.stride_tricks.sliding_window_view(samples, 100)[::stride]).all(1)
    expected = torchscript_scores(model, samples)
    for engine in on_each_instruction_set(model):
        scores = engine.scores(samples)
        assert np.isnan(scores[spoilt]).all()
        assert_same_scores(scores[~spoilt], expected[~spoilt])
        assert np.array_equal(engine.classify(samples), scores.argmax(1))


def test_flushing_denormals_does_not_outlast_the_call(cvnn):
    open_engine(cvnn, Options()).classify(noise(200))
    assert np.float32(1e-30) * np.float32(1e-10) > 0


def test_callers_on_several_threads_get_their_own_results(cvnn):
    engine = open_engine(cvnn, Options())
    streams = [noise(5000, seed) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(engine.scores, streams))
    assert np.array_equal(together, [engine.scores(stream) for stream in streams])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_an_engine_with_threads_works_and_closes_after_a_fork(cvnn):
    engines, samples = [open_engine(cvnn, Options(threads=2))], noise(20_000)
    expected = engines[0].classify(samples)

    def in_child():
        sys.exit(not np.array_equal(engines.pop().classify(samples), expected))

    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_a_model_with_no_folded_form_is_folded_when_opened(cvnn):
    samples = noise(300)
    scores = open_engine(replace(cvnn, compiled={}), Options("native")).scores(samples)
    assert_same_scores(scores, torchscript_scores(cvnn, samples))


@pytest.mark.parametrize(
    "damage",
    [
        {"pooled": np.array(4)},
        {"stride": np.array(0)},
        {"inputs": np.ones((2, 2, 2), np.float32)},
        {"first.affine": np.ones((63, 2, 3), np.float32)},
        {"second.taps": np.ones((20, 64), np.float32)},
        {"second.taps": np.ones((3, 64, 20, 2)), "second.affine": np.ones((3, 2, 3))},
    ],
)
def test_weights_of_the_wrong_shape_are_refused(cvnn, damage):
    with pytest.raises(RfclassError, match="don't fit its card"):
        open_engine(replace(cvnn, compiled=cvnn.compiled | damage), Options())


def test_an_instruction_set_that_cannot_run_is_refused(cvnn, monkeypatch):
    monkeypatch.setenv(native.SIMD_VARIABLE, "mmx")
    with pytest.raises(RfclassError, match=r"RFCLASS_SIMD=mmx.*portable"):
        open_engine(cvnn, Options())
