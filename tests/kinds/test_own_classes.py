"""`train --arch technology`: a model of a user's own classes, and of no others."""

import numpy as np
import pytest
from gnuradio import rfclass
from gnuradio.rfclass.recordings import Labelled, Recording
from gnuradio.rfclass.signals import FOREIGN, random_scene
from gnuradio.rfclass.signals.lora import lora
from gnuradio.rfclass.signals.waveform import white_noise
from gnuradio.rfclass.training.technology import fit

from support.kinds import RATE, labels_of, scene_with, write_kinds
from support.technology import air_with, events_in

CLASSES = ("doorbell", "meter", "tyre", "link", "sun")


def labelled(scene, label):
    return Labelled(Recording.from_array(scene.samples, scene.sample_rate), label)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    write_kinds(folder / "set", CLASSES, range(4))
    report = rfclass.train(folder / "set", folder / "own.pt", architecture="technology")
    assert report["accuracy"] == 1
    return rfclass.load_model(folder / "own.pt")


@pytest.mark.parametrize("label", CLASSES)
def test_new_transmissions_get_their_class(trained, label):
    assert [labels_of(trained, label, seed) for seed in range(10, 14)] == [[label]] * 4


def test_what_is_like_no_class_is_unknown(trained):
    assert labels_of(trained, "lo7") == labels_of(trained, "gate") == ["unknown"]
    scene = random_scene(0, 500e3, 3, 16, kinds=[kind for kind in FOREIGN if kind != "tone"])
    assert {event.label for event in events_in(scene, trained)} == {"unknown"}


def test_a_class_may_hold_several_kinds():
    kinds = {"doorbell": "house", "meter": "house", "tyre": "car"}
    model, _ = fit([labelled(scene_with(kind, 0), label) for kind, label in kinds.items()])
    assert [labels_of(model, kind) for kind in kinds] == [["house"], ["house"], ["car"]]


def test_a_class_of_any_ook_or_any_fsk_takes_new_rates_but_no_other_modulation():
    def scene(kind, seed):
        signal = FOREIGN[kind](np.random.default_rng(seed), 500e3)
        return air_with(signal, 0, 25, rate=500e3, lead=0.05, seed=seed).received()

    classes = "ook", "gfsk"
    model, _ = fit([labelled(scene(kind, seed), kind) for kind in classes for seed in range(6)])
    for kind, label in ("ook", "ook"), ("gfsk", "gfsk"), ("ofdm", "unknown"):
        assert [e.label for seed in (7, 8, 9) for e in events_in(scene(kind, seed), model)] == [
            label
        ] * 3


def test_two_variants_of_one_protocol_can_be_two_classes():
    def scene(bandwidth, seed):
        return air_with(lora(1e6, bytes([seed] * 4), 7, bandwidth), lead=0.05, seed=seed).received()

    classes = {"narrow": 125e3, "wide": 250e3}
    model, _ = fit([labelled(scene(width, 0), label) for label, width in classes.items()])
    assert [events_in(scene(width, 1), model)[0].label for width in classes.values()] == [*classes]


def test_a_class_without_a_transmission_is_refused():
    noise = Recording.from_array(white_noise(np.random.default_rng(0), 50_000), RATE, name="quiet")
    with pytest.raises(rfclass.RfclassError, match="quiet: no transmission found for 'meter'"):
        fit([Labelled(noise, "meter")])
