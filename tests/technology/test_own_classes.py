"""Training the architecture on a user's classes, and on simulated scenes."""

import numpy as np
import pytest
import torch
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.models.technology import probabilities
from gnuradio.rfclass.pipeline.technology.features import FEATURES
from gnuradio.rfclass.recordings import Labelled, Recording
from gnuradio.rfclass.signals import random_scene
from gnuradio.rfclass.signals.fsk import fsk
from gnuradio.rfclass.signals.ofdm import ofdm
from gnuradio.rfclass.signals.ook import ook
from gnuradio.rfclass.signals.waveform import random_bits, white_noise
from gnuradio.rfclass.training.config import TrainConfig
from gnuradio.rfclass.training.technology import fit
from gnuradio.rfclass.training.technology.subghz import examples_in

from support.technology import air_with, events_in, waveform

RATE = 250e3
CLASSES = {
    "doorbell": lambda rng: ook(RATE, random_bits(rng, 40), 2e3, "width"),
    "meter": lambda rng: fsk(RATE, random_bits(rng, 300), 20e3, 20e3),
    "tyre": lambda rng: fsk(RATE, random_bits(rng, 150), 10e3, 25e3),
    "link": lambda rng: ofdm(rng, RATE, 26, 2.5e3, 40),
}


def scene_of(signal, rng):
    place = rng.uniform(-50e3, 50e3), rng.uniform(12, 30)
    return air_with(signal, *place, rate=RATE, lead=0.05, seed=rng.integers(1 << 30)).received()


@pytest.fixture(scope="module")
def trained():
    rng = np.random.default_rng(0)
    labelled = [
        Labelled(Recording.from_array(scene_of(make(rng), rng).samples, RATE), label)
        for label, make in CLASSES.items()
        for _ in range(6)
    ]
    return fit(labelled, TrainConfig("technology"))


def test_new_transmissions_get_their_class(trained):
    rng = np.random.default_rng(1)
    for label, make in CLASSES.items():
        for _ in range(4):
            assert [each.label for each in events_in(scene_of(make(rng), rng), trained[0])] == [
                label
            ]


def test_what_is_like_no_class_is_unknown(trained):
    scene = scene_of(waveform("sf7", RATE), np.random.default_rng(2))
    assert [event.label for event in events_in(scene, trained[0])] == ["unknown"]


def test_numpy_runs_the_same_network_as_torch(trained):
    model, network = trained
    features = 2 * torch.randn(20, FEATURES, generator=torch.Generator().manual_seed(0))
    expected = network(features).softmax(1).detach().numpy()
    np.testing.assert_allclose(probabilities(model.weights, features.numpy()), expected, atol=1e-5)


def test_a_class_without_a_transmission_is_refused():
    noise = Recording.from_array(white_noise(np.random.default_rng(0), 50_000), RATE, name="quiet")
    with pytest.raises(RfclassError, match="quiet: no transmission found for 'meter'"):
        fit([Labelled(noise, "meter")], TrainConfig("technology"))


def test_examples_from_a_scene_carry_its_true_labels():
    scene = random_scene(3, 1e6, 1, 3, kinds=("lora_sf8", "ieee802154g", "ook"))
    assert sorted(each.label for each in examples_in(scene)) == sorted(
        box.label for box in scene.boxes
    )
