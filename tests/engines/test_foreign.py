"""TorchScript and ONNX models from elsewhere."""

import numpy as np
import pytest
import torch
from benchmarks.peers import noise
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.files import ONNX, check_output
from gnuradio.rfclass.models.engines import open_engine
from gnuradio.rfclass.models.engines.sharing import Sharing
from gnuradio.rfclass.models.file import load_model
from gnuradio.rfclass.options import Options
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from support.scores import assert_same_scores, window_by_window

pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::FutureWarning", "ignore:Using padding="
)

WINDOW, LABELS = 128, ("a", "b", "c")


def head():
    return nn.Flatten(), nn.LazyLinear(len(LABELS))


class Rows(nn.Module):
    """I and Q as the two rows of a picture, with a `view` where a flatten is meant."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(1, 6, (1, 7), (1, 2)),
            nn.BatchNorm2d(6),
            nn.ReLU(inplace=True),
            nn.Conv2d(6, 4, (2, 5), padding=(1, 0)),
            nn.AvgPool2d((3, 3), (1, 2)),
        )
        self.dense = nn.LazyLinear(len(LABELS))

    def forward(self, x):
        return self.dense(self.layers(x.unsqueeze(1)).view(x.shape[0], -1))


class Branches(nn.Module):
    """A complex convolution written out by hand, and a residual connection."""

    def __init__(self):
        super().__init__()
        self.a, self.b, self.last = nn.Conv1d(1, 4, 9, 3), nn.Conv1d(1, 4, 9, 3), nn.Conv1d(8, 8, 3)

    def forward(self, x):
        i, q = x[:, :1], x[:, 1:]
        y = torch.cat((self.a(i) - self.b(q), self.a(q) + self.b(i)), 1).tanh()
        return (self.last(y) + y[:, :, 1:-1]).mean(2)[:, :3].softmax(1)


class Normalised(nn.Module):
    """Each window has its own scale, so no two share a convolution."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Conv1d(2, 4, 5), nn.ReLU(), *head())

    def forward(self, x):
        return self.layers(x / x.abs().amax((1, 2), keepdim=True))


class Scribbles(Normalised):
    """Writes to part of each window, which its neighbours would see."""

    def forward(self, x):
        x[:, :, :40].mul_(3)
        return self.layers(x)


def padded():
    return nn.Sequential(nn.Conv1d(2, 4, 5, padding="same"), nn.ReLU(), *head())


def padded_later():
    return nn.Sequential(nn.Conv1d(2, 4, 5), nn.PReLU(4), nn.Conv1d(4, 4, 3, padding=1), *head())


class Residual(nn.Module):
    """Padded blocks with sums in place, until the ends of a window meet."""

    def __init__(self):
        super().__init__()
        self.first = nn.Conv2d(1, 4, (2, 3), padding=(0, 1))
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Conv2d(4, 4, (1, 5), padding="same"), nn.BatchNorm2d(4))
            for _ in range(5)
        )

    def forward(self, x):
        y = self.first(x.unsqueeze(1))
        for block in self.blocks:
            z = block(y)
            z += y
            y = nn.functional.max_pool2d(z.relu_(), (1, 2))
        return y.mean((2, 3))[:, :3]


def saved(network, path, stride=1, traced=False):
    example = torch.randn(4, 2, WINDOW)
    network(example)  # sizes the lazy layers and moves the batch norms
    network.eval()
    (torch.jit.trace(network, example) if traced else torch.jit.script(network)).save(path)
    return load_model(path, labels=LABELS, window=WINDOW, stride=stride)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize(
    ("build", "shares"),
    [
        (Rows, True),
        (Branches, True),
        (padded_later, True),
        (padded, True),
        (Residual, True),
        (Normalised, False),
        (Scribbles, False),
    ],
)
def test_a_network_shares_where_it_can_and_keeps_its_scores(tmp_path, build, shares, traced):
    network, samples = build(), noise(5000)
    engine = open_engine(saved(network, tmp_path / "theirs.pt", traced=traced), Options())
    assert (engine.name, engine.shares) == ("torch", shares)
    assert_same_scores(engine.scores(samples), window_by_window(network, samples, WINDOW, 1))


def test_layers_after_a_padded_one_are_shared_too():
    network, sharing = Residual().eval(), Sharing()
    sharing.run(network, torch.randn(2, 1000), WINDOW, 1)
    assert sharing.shared_convolutions == 5  # in the sixth, the ends are most of a window


@pytest.mark.parametrize("count", [1, 2, 3, 40])
def test_a_few_windows_do_not_write_over_each_other(tmp_path, count):
    network = nn.Sequential(nn.ELU(inplace=True), nn.Conv1d(2, 4, 5), nn.ELU(inplace=True), *head())
    engine = open_engine(saved(network, tmp_path / "theirs.pt"), Options())
    samples = noise(WINDOW + count - 1)
    assert engine.shares
    assert_same_scores(engine.scores(samples), window_by_window(network, samples, WINDOW, 1))


small = st.integers(1, 3)
layers = st.one_of(
    st.builds(nn.LazyConv1d, st.integers(1, 5), small, small, dilation=st.integers(1, 2)),
    st.builds(nn.LazyConv1d, st.integers(1, 5), small, small, padding=small),
    st.builds(nn.LazyConv1d, st.integers(1, 5), small, padding=st.just("same"), dilation=small),
    st.builds(nn.MaxPool1d, small, small),
    st.builds(nn.MaxPool1d, st.just(3), small, padding=st.just(1)),
    st.builds(nn.AvgPool1d, small),
    st.builds(nn.AvgPool1d, st.just(3), small, st.just(1), count_include_pad=st.booleans()),
    st.builds(nn.ConstantPad1d, st.tuples(st.integers(0, 4), st.integers(-1, 2)), st.just(0.5)),
    st.builds(nn.LeakyReLU, inplace=st.booleans()),
    *map(st.builds, (nn.LazyBatchNorm1d, nn.GELU, nn.Sigmoid, nn.ELU, nn.Dropout)),
)


@settings(max_examples=80)
@given(st.lists(layers, max_size=3), st.integers(1, 12), st.integers(WINDOW, 2500))
def test_any_stack_is_shared(tmp_path, stack, stride, length):
    network, samples = nn.Sequential(nn.Conv1d(2, 3, 4), *stack, *head()), noise(length)
    engine = open_engine(saved(network, tmp_path / "theirs.pt", stride), Options())
    assert engine.shares
    assert_same_scores(engine.scores(samples), window_by_window(network, samples, WINDOW, stride))


@pytest.mark.parametrize("fixed_batch", [None, 1, 7])
def test_onnx_from_elsewhere(tmp_path, fixed_batch):
    network, samples, path = padded_later().eval(), noise(600), tmp_path / "theirs.onnx"
    example = torch.zeros(fixed_batch or 2, 2, WINDOW)
    network(example)
    axes = None if fixed_batch else {"x": {0: "n"}}
    torch.onnx.export(network, (example,), path, input_names=["x"], dynamic_axes=axes, dynamo=False)
    engine = open_engine(load_model(path, labels=LABELS, window=WINDOW), Options())
    assert engine.name == "onnx"
    assert_same_scores(engine.scores(samples), window_by_window(network, samples, WINDOW, 1))


@pytest.mark.parametrize("engine", ["auto", "torchscript", "onnx"])
@pytest.mark.parametrize(
    ("labels", "window", "cure"),
    [(LABELS, 100, "window that it was trained on"), (("a", "b"), WINDOW, "one label for each")],
)
def test_a_model_that_does_not_fit_is_refused(tmp_path, engine, labels, window, cure):
    path = saved(padded(), tmp_path / "theirs.pt").path
    with pytest.raises(RfclassError, match=f"{cure}|can't export") as refusal:
        open_engine(load_model(path, labels=labels, window=window), Options(engine))
    assert "\n" not in str(refusal.value)


def test_a_zip_that_is_not_torchscript_is_refused(tmp_path):
    torch.save({"weight": torch.ones(3)}, tmp_path / "state.pt")
    with pytest.raises(RfclassError, match=r"torch\.jit\.save"):
        open_engine(load_model(tmp_path / "state.pt", labels=LABELS, window=WINDOW), Options())


def test_a_frozen_script_loads(tmp_path):
    network, samples = Rows(), noise(300)
    model = saved(network, tmp_path / "theirs.pt")
    torch.jit.freeze(torch.jit.load(model.path)).save(model.path)
    expected = window_by_window(network, samples, WINDOW, 1).argmax(1)
    assert np.array_equal(open_engine(model, Options()).classify(samples), expected)


class Takes(nn.Module):
    """A network that has only the given input shape, as RadioML's and Keras's have."""

    def __init__(self, shape):
        super().__init__()
        self.shape, self.time_first = list(shape), shape.index(WINDOW) < shape.index(2)
        self.layers = nn.Sequential(nn.Conv1d(2, 4, 5), nn.ReLU(), *head())

    def forward(self, x):
        assert torch.jit.is_tracing() or list(x.shape[1:]) == self.shape
        x = x.flatten(1, 2) if self.shape[0] == 1 else x.flatten(2)
        return self.layers(x.transpose(1, 2) if self.time_first else x)


@pytest.mark.parametrize("engine", ["auto", "torchscript", "onnx file"])
@pytest.mark.parametrize("shape", [(1, 2, WINDOW), (WINDOW, 2), (2, WINDOW, 1), (WINDOW, 2, 1)])
def test_other_layouts_of_a_window(tmp_path, shape, engine):
    network, samples, example = Takes(shape), noise(600), torch.randn(1, *shape)
    network(example)
    if engine == "onnx file":
        engine, path = "auto", tmp_path / "theirs.onnx"
        torch.onnx.export(network.eval(), (example,), path, dynamo=False)
    else:
        torch.jit.script(network.eval()).save(path := tmp_path / "theirs.pt")
    opened = open_engine(load_model(path, labels=LABELS, window=WINDOW), Options(engine))
    assert opened.name != "torch" or opened.shares
    assert_same_scores(opened.scores(samples), window_by_window(network.layers, samples, WINDOW, 1))


def test_the_command_runs_a_model_of_radiomls_shape(cli, tmp_path):
    network, example, samples = Takes((1, 2, WINDOW)), torch.randn(1, 1, 2, WINDOW), noise(600)
    network(example)
    torch.onnx.export(network.eval(), (example,), tmp_path / "m.onnx", dynamo=False)
    check_output(tmp_path / "m.onnx", ONNX)  # an export may replace an export
    samples.tofile(tmp_path / "x_250k.cf32")
    options = f"-m m.onnx --labels a,b,c --window {WINDOW} --windows w.npy"
    cli("classify", "x_250k.cf32", *options.split(), cwd=tmp_path)
    expected = window_by_window(network.layers, samples, WINDOW, 1).argmax(1)
    assert np.array_equal(np.load(tmp_path / "w.npy"), expected)


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.dense = nn.LSTM(2, 8, batch_first=True), nn.Linear(8, len(LABELS))

    def forward(self, x):
        return self.dense(self.lstm(x)[0][:, -1])


@pytest.mark.parametrize("engine", ["auto", "onnx"])
def test_a_recurrent_network_takes_time_first(tmp_path, engine):
    network, samples, path = Recurrent().eval(), noise(200), tmp_path / "theirs.pt"
    torch.jit.script(network).save(path)
    opened = open_engine(load_model(path, labels=LABELS, window=WINDOW), Options(engine))
    expected = window_by_window(lambda iq: network(iq.transpose(1, 2)), samples, WINDOW, 1)
    assert_same_scores(opened.scores(samples), expected)
