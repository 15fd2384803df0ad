import copy

import numpy as np
import pytest
import torch
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.models.card import Card
from gnuradio.rfclass.models.complex_layers import ComplexBatchNorm, ComplexFilters
from gnuradio.rfclass.models.ewine import EwineNetwork
from gnuradio.rfclass.models.file import Model, load_model, save_model
from gnuradio.rfclass.models.networks import build_network, load_network
from gnuradio.rfclass.models.paper import PaperNetwork, Representation
from gnuradio.rfclass.models.variants import ABLATIONS, INPUTS, PAPER_ARCHITECTURES, Variant
from hypothesis import given
from hypothesis import strategies as st


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def trained_a_little(network, window=100):
    optimiser = torch.optim.AdamW(network.parameters(), 0.01)
    for _ in range(3):
        scores = network(torch.randn(8, 2, window) + 0.3)
        torch.nn.functional.cross_entropy(scores, torch.arange(8) % 2).backward()
        optimiser.step()
    return network.eval()


@pytest.mark.parametrize(
    ("architecture", "weights"), [("cvnn", 54_400), ("rvnn", 54_400), ("rvnn-mixed", 54_450)]
)
def test_the_networks_have_the_papers_number_of_weights(architecture, weights):
    parameters = PaperNetwork(Variant(architecture), 20).named_parameters()
    assert sum(p.numel() for name, p in parameters if "filters" in name) == weights


def test_the_ewine_network_has_the_size_of_its_table_and_ignores_level():
    network, snapshots = EwineNetwork(8).eval(), torch.randn(3, 2, 500)
    assert sum(p.numel() for p in network.parameters()) == 3_976_044
    torch.testing.assert_close(network(snapshots * 1e-4), network(snapshots))
    assert network(torch.zeros(1, 2, 500)).isfinite().all()


@pytest.mark.parametrize(("length", "dilation"), [(21, 1), (21, 3), (70, 1), (71, 1), (72, 1)])
@given(
    ins=st.integers(1, 3), outs=st.integers(1, 3), taps=st.integers(1, 7), stride=st.integers(1, 4)
)
def test_complex_filters_agree_with_torchs_own(length, dilation, ins, outs, taps, stride):
    filters = ComplexFilters(ins, outs, taps)
    signal = torch.randn(2, ins, length, dtype=torch.cfloat)
    expected = torch.nn.functional.conv1d(signal, filters.taps(), None, stride, 0, dilation)
    found = filters(torch.cat((signal.real, signal.imag), 1), stride, dilation)
    torch.testing.assert_close(torch.complex(*found.chunk(2, 1)), expected)


def test_complex_batch_norm_makes_a_skewed_signal_circular_with_unit_power():
    real, other = torch.randn(2, 16, 3, 200)
    signal = torch.cat((3 * real + 5, 2 * real + 0.5 * other - 1), 1)
    norm = ComplexBatchNorm(3)
    norm.momentum = 1.0
    output = norm(signal)
    z = torch.complex(*output.detach().chunk(2, 1))
    np.testing.assert_allclose(z.mean((0, 2)), 0, atol=1e-4)
    np.testing.assert_allclose((z * z.conj()).mean((0, 2)), 1, atol=1e-3)
    np.testing.assert_allclose((z * z).mean((0, 2)), 0, atol=1e-3)
    torch.testing.assert_close(norm.eval()(signal), output, atol=1e-4, rtol=0)


@pytest.mark.parametrize("architecture", PAPER_ARCHITECTURES)
def test_folding_batch_norm_changes_neither_scores_nor_gradients(architecture):
    folded, windows = PaperNetwork(Variant(architecture), 3), torch.randn(40, 2, 100) + 0.5
    plain = copy.deepcopy(folded)
    assert folded.first.folds_in_training
    plain.first.folds_in_training = False
    for network in (folded, plain):
        network(windows)[::2, 0].mean().backward()
    for ours, theirs in zip(folded.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, atol=1e-4, rtol=1e-3)
    torch.testing.assert_close(folded.eval()(windows), plain.eval()(windows), atol=1e-3, rtol=0)


@given(st.sampled_from(PAPER_ARCHITECTURES), st.integers(82, 130), st.integers(1, 20))
def test_a_stream_scores_as_its_windows_do(architecture, window, step):
    network = trained_a_little(PaperNetwork(Variant(architecture), 3, window), window)
    stream = torch.randn(1, 2, 170)
    windows = stream[0].unfold(1, window, step).transpose(0, 1)
    torch.testing.assert_close(network.stream(stream, step)[0], network(windows))


def test_the_rvnn_is_the_papers_two_dimensional_network():
    network, windows = trained_a_little(PaperNetwork(Variant("rvnn"), 4)), torch.randn(5, 2, 100)
    image = windows[:, None]
    for layer in (network.first, network.second):
        image = torch.nn.functional.conv2d(image, layer.taps()[:, :, None], stride=(1, 3))
        image = layer.norm(image.flatten(2)).view_as(image).relu()
    assert image.shape == (5, 4, 2, 3)
    torch.testing.assert_close(network(windows), image.mean((2, 3)))


@pytest.mark.parametrize("name", INPUTS)
def test_an_unused_input_is_zeroed(name):
    angle = np.arctan2(4, 3)
    expected = {"I": (3, 0), "Q": (0, 4), "IQ": (3, 4), "R": (5, 0), "T": (0, angle)}
    found = Representation(Variant(input=name))(torch.tensor([[[3.0], [4.0]]]))
    np.testing.assert_allclose(found.flatten(), expected.get(name, (5, angle)), rtol=1e-6)


@pytest.mark.parametrize("ablation", ABLATIONS)
def test_just_the_ablated_part_stays_zero_through_training(ablation):
    network = trained_a_little(PaperNetwork(Variant(ablation=ablation), 4))
    layers, component, part = ablation.split("_")
    for training in (False, True):
        signal, zero = torch.randn(8, 2, 100), set()
        for number, layer in zip("12", (network.first, network.second), strict=True):
            signal = layer.train(training)(signal, 3, 1)
            pieces = [*layer.filters.weight, *signal.chunk(2, 1)]
            names = [f"{number}_{c}_{p}" for c in "CO" for p in ("RE", "IM")]
            zero |= {name for name, piece in zip(names, pieces, strict=True) if not piece.any()}
        assert zero == {f"{number}_{component}_{part}" for number in layers[1:]}


def test_batch_norm_does_not_bring_an_ablated_output_back_in_the_other_part():
    norm, (real, first, second) = ComplexBatchNorm(2, (1.0, 0.0)), torch.randn(3, 4, 2, 50)
    torch.nn.init.normal_(norm.weight)
    outputs = [norm(torch.cat((real, real + imaginary), 1)) for imaginary in (first, second)]
    torch.testing.assert_close(*outputs)


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        ("cvnn", {"input": "RT", "ablation": "L12_O_IM"}),
        ("rvnn", {"input": "Q"}),
        ("rvnn-mixed", {}),
        ("ewine", {}),
    ],
)
def test_the_file_runs_in_plain_torchscript_and_rebuilt(tmp_path, architecture, settings):
    card = Card("window", architecture, ("a", "b"), settings=settings)
    network, windows = trained_a_little(build_network(card)), torch.randn(4, 2, 100)
    save_model(tmp_path / "m.pt", Model.of(card, network), network)
    for loaded in (torch.jit.load(tmp_path / "m.pt"), load_network(load_model(tmp_path / "m.pt"))):
        torch.testing.assert_close(loaded(windows), network(windows))


def test_weights_that_do_not_fit_the_card_are_refused():
    other = build_network(Card("window", "cvnn", ("a", "b", "c")))
    with pytest.raises(RfclassError, match="don't fit"):
        load_network(Model.of(Card("window", "cvnn", ("a", "b")), other))
