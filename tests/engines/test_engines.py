"""What all engines promise, the choice between them, and export."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from benchmarks.peers import LAYOUTS, noise, random_model, torchscript_peers
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.models.engines import ENGINES, native, open_engine
from gnuradio.rfclass.models.file import load_model
from gnuradio.rfclass.models.networks import load_network
from gnuradio.rfclass.options import Options

from support.scores import assert_same_scores, window_by_window


@pytest.fixture(
    scope="module",
    params=[("cvnn", "IQ", 1), ("cvnn", "RT", 6), ("rvnn", "Q", 130), ("ewine", "IQ", 100)],
    ids=str,
)
def model(request, tmp_path_factory):
    architecture, given, stride = request.param
    path = tmp_path_factory.mktemp("models") / "m.pt"
    return random_model(path, architecture, 4, window=100, stride=stride, input=given)


@pytest.fixture(scope="module")
def cvnn(tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("models") / "cvnn.pt", classes=4)


@pytest.mark.parametrize("name", ENGINES)
def test_each_engine_gives_the_networks_scores(model, name):
    engine, stride = open_engine(model, Options(name)), model.card.stride
    samples = noise((engine.tile + 50) * stride + 100)
    samples[:300] = np.round(samples[:300])  # the origin and the axes, where phase is delicate
    scores = engine.scores(samples)
    assert_same_scores(scores, window_by_window(load_network(model), samples, 100, stride))
    assert np.array_equal(engine.classify(samples), scores.argmax(1))
    assert np.array_equal(engine.scores(samples[engine.tile * stride :]), scores[engine.tile :])

    windows = np.lib.stride_tricks.sliding_window_view(samples, 100)[::stride][:300]
    assert np.array_equal(engine.classify_windows(windows), scores[:300].argmax(1))
    assert engine.classify_windows(windows[:0]).shape == engine.classify(samples[:99]).shape == (0,)
    assert engine.scores(samples[:0]).shape == (0, 4)
    assert engine.classify(samples[:100]).dtype == np.int16


def test_the_baseline_computes_the_same_network(model):
    batch = np.random.default_rng(0).standard_normal((5, 2, 100), np.float32)
    expected = load_network(model)(torch.from_numpy(batch)).numpy()
    for layout in LAYOUTS:
        for peer in torchscript_peers(model, layout):
            assert_same_scores(peer(batch).numpy(), expected)


def test_the_default_engine_needs_no_torch(model):
    code = f"""
import sys
from gnuradio.rfclass.models.file import load_model
from gnuradio.rfclass.models.engines import open_engine
from gnuradio.rfclass.options import Options
print(open_engine(load_model({str(model.path)!r}), Options()).name, "torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "native False\n"


def test_a_window_too_long_for_the_native_engine_runs_on_torch(tmp_path):
    model = random_model(tmp_path / "m.pt", classes=2, window=native.MAX_WINDOW + 1)
    assert open_engine(model, Options()).name == "torch"
    with pytest.raises(RfclassError, match="choose from auto, torch"):
        open_engine(model, Options("native"))


def test_a_model_that_was_never_saved_runs_as_torchscript(cvnn):
    samples = noise(150)
    scores = open_engine(replace(cvnn, path=None), Options("torchscript")).scores(samples)
    assert_same_scores(scores, open_engine(cvnn, Options()).scores(samples))


def test_torch_keeps_the_callers_thread_count(cvnn):
    before = torch.get_num_threads()
    open_engine(cvnn, Options("torch", threads=before + 1)).classify(noise(150))
    assert torch.get_num_threads() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (Options("fast"), "no engine"),
        (Options(threads=0), "1 or more"),
        (Options("native", device="cuda"), "use --device cpu"),
        (Options(device="cuda:99"), "use --device cpu"),
        (Options(device="abacus"), "use --device cpu"),
    ],
)
def test_options_that_cannot_work_are_refused(cvnn, options, message):
    with pytest.raises(RfclassError, match=message):
        open_engine(cvnn, options)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_a_gpu_gives_the_same_scores(model):
    samples = noise(5000)
    on_gpu = open_engine(model, Options(device="cuda")).scores(samples)
    assert_same_scores(on_gpu, open_engine(model, Options()).scores(samples))


def test_an_export_keeps_the_card_and_the_scores(cvnn, cli, tmp_path):
    output = tmp_path / "out.onnx"
    assert cli("export", cvnn.path, "-o", output).stdout == f"{output}\n"
    exported, samples = load_model(output), noise(500)
    assert exported.card == replace(cvnn.card, architecture="onnx")
    scores = open_engine(exported, Options()).scores(samples)
    assert_same_scores(scores, open_engine(cvnn, Options()).scores(samples))
    with pytest.raises(RfclassError, match="choose from auto, onnx"):
        open_engine(exported, Options("torch"))


def test_an_export_never_replaces_its_model(cvnn, cli):
    before = cvnn.path.read_bytes()
    assert ".onnx" in cli("export", cvnn.path, "-o", cvnn.path, fails=True).stderr
    assert cvnn.path.read_bytes() == before


def test_a_missing_extra_is_named(cvnn, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(RfclassError, match="pip install"):
        open_engine(cvnn, Options("onnx"))
