"""Models that a release has written open in every later one. Never regenerate tests/stored."""

import zipfile
from pathlib import Path

import pytest
import torch
from gnuradio import rfclass
from gnuradio.rfclass.models.file import save_model
from gnuradio.rfclass.signals import Fleet, random_scene

from support import kinds
from support.bursts import RATE, TONES, stream_of

STORED = Path(__file__).resolve().parents[1] / "stored"


def labels_from(name, samples, rate, **options):
    return [event.label for event in rfclass.classify(samples, STORED / name, rate, **options)]


@pytest.mark.parametrize("engine", ["native", "torch", "torchscript"])
def test_a_cvnn_of_version_1(engine):
    samples, _ = stream_of(list(TONES))
    assert labels_from("cvnn-v1.pt", samples, RATE, engine=engine) == list(TONES)


def test_fingerprints_of_version_1_with_an_enrolment():
    fleet = Fleet(seed=7)
    heard = [fleet.record(unit, day=1, packets=1).samples for unit in range(5)]
    labels = [labels_from("fingerprint-v1.pt", samples, fleet.rate) for samples in heard]
    assert labels == [["unit_00"], ["unit_01"], ["unit_02"], ["unit_03"], ["unknown"]]


def test_a_technology_model_of_version_1():
    scene = random_scene(1, 1e6, 0.6, 2, kinds=["lora_sf7", "ieee802154g"])
    labels = labels_from("technology-v1.pt", scene.samples, scene.sample_rate)
    assert sorted(labels) == sorted(box.label for box in scene.boxes) != []


@pytest.mark.parametrize("kind", kinds.CLASSES)
def test_a_technology_model_of_version_1_with_a_users_own_classes(kind):
    """Release 0.2.0 trained it on seeds 0 to 5, and named each of these."""
    for seed in range(10, 13):
        samples = kinds.scene_with(kind, seed).samples
        assert labels_from("technology-own-v1.pt", samples, kinds.RATE) == [kind]


def test_taught_kinds_of_version_2():
    for kind, label in {
        "gate": "gate",
        "meter": "meter",
        "lo7": "lora_sf7",
        "tyre": "unknown",
    }.items():
        assert labels_from("taught-v2.pt", kinds.scene_with(kind, 10).samples, kinds.RATE) == [
            label
        ]


def test_plain_torch_opens_a_model_which_names_no_path(toy_model):
    assert torch.jit.load(toy_model)(torch.ones(4, 2, 100)).shape == (4, len(TONES))
    for path in (toy_model, *STORED.glob("*.pt")):
        with zipfile.ZipFile(path) as archive:
            assert not any(b"/rfclass/" in archive.read(name) for name in archive.namelist())


def test_a_save_that_fails_leaves_the_earlier_file_whole(toy_model, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (earlier := tmp_path / "model.pt").write_bytes(toy_model.read_bytes())
    monkeypatch.setattr(zipfile.ZipFile, "writestr", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save_model(earlier, rfclass.load_model(toy_model), torch.nn.ReLU())
    assert earlier.read_bytes() == toy_model.read_bytes() and len(list(tmp_path.iterdir())) == 1
