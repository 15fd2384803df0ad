import json
from dataclasses import replace

import numpy as np
import pytest
import scipy.io
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.models.file import load_model
from gnuradio.rfclass.recordings import Labelled, Recording, find_labelled
from gnuradio.rfclass.training import window_model
from gnuradio.rfclass.training.config import TrainConfig
from gnuradio.rfclass.training.evaluation import evaluate
from gnuradio.rfclass.training.train import train

from support.bursts import BURST, LEVEL, PAUSE, RATE, TONES, noise, stream_of, tone
from support.bursts import write_training_set as write_tones
from support.formats import write_raw, write_sigmf

QUICK = TrainConfig("cvnn", epochs=1, partitions=4)


@pytest.fixture(scope="module")
def tones(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tones")
    write_tones(folder)
    return folder


def test_train_prints_one_object_and_evaluate_agrees(cli, tones, tmp_path):
    model = tmp_path / "new" / "tones.pt"
    options = ("--arch", "cvnn", "--epochs", 1, "--partitions", 4, "--threads", 1, "--json")
    report = json.loads(cli("train", tones, "-o", model, *options).stdout)
    assert report["accuracy"] > 0.97 and report["protocol_accuracy"] > 0.97
    assert report["by_transmission"]["right"] == 12 and report["better_than_chance"]
    assert report["training"]["training_windows"] == 3 * 2 * 4 * 1000
    saved = load_model(model)
    assert saved.compiled and saved.card.figures["accuracy"] == report["accuracy"]
    assert (saved.card.name, saved.card.sample_rate) == ("tones", RATE)

    judged = cli("evaluate", model, tones, "-o", tmp_path / "report").stdout
    assert "36 of 36 transmissions right" in judged
    assert (tmp_path / "report" / "report.html").exists()


def test_held_out_recordings_do_not_touch_the_model(tmp_path):
    def trained(last):
        for label in ("low", "high"):
            for take, sent in enumerate((label, last or label)):
                write_raw(
                    tmp_path / "set" / label / f"{take}_250k.cf32", burst_of(sent, label, take)
                )
        return train(tmp_path / "set", tmp_path / "m.pt", QUICK), load_model(tmp_path / "m.pt")

    def burst_of(sent, label, take):
        return stream_of([sent] * 2, seed=take + 10 * len(label))[0]

    (honest, first), (spoilt, second) = trained(None), trained("low")
    assert honest["accuracy"] > 0.95 and spoilt["accuracy"] == pytest.approx(0.5, abs=0.03)
    assert all(np.array_equal(first.weights[name], second.weights[name]) for name in first.weights)


def test_bursts_of_pure_noise_are_no_better_than_chance(tmp_path):
    random = np.random.default_rng(0)
    for device in range(25):
        samples = noise(5 * 6000 + 4000, random)
        for start in range(4000, len(samples), 6000):
            samples[start : start + 2000] += noise(2000, random, LEVEL)
        write_raw(tmp_path / f"device{device}" / "a_250k.cf32", samples)
    report = train(tmp_path, tmp_path / "m.pt", replace(QUICK, partitions=1))
    assert report["accuracy"] == pytest.approx(0.04, abs=0.02)
    assert "no better than chance" in report["verdict"]


def test_continuous_noise_like_signals_train_with_no_burst_detection(tmp_path):
    random = np.random.default_rng(0)
    for label, sign in (("low", 1), ("high", -1)):
        samples = np.convolve(noise(30_000, random), [1, sign])
        write_raw(tmp_path / label / "a_250k.cf32", samples.astype(np.complex64))
    report = train(tmp_path, tmp_path / "m.pt", replace(QUICK, epochs=2))
    assert report["accuracy"] > 0.9 and "No bursts stand out" in report["notes"][0]
    assert not load_model(tmp_path / "m.pt").card.conditioning.find_bursts


def test_carrier_phase_names_no_device():
    def bursts(label, phase, seed):
        samples = noise(BURST + 2 * PAUSE, np.random.default_rng(seed))
        samples[PAUSE:-PAUSE] += LEVEL * tone(RATE / 4 * (label == "b"), BURST, phase=phase)
        return Labelled(Recording.from_array(samples, RATE), label)

    model, _ = window_model.fit([bursts("a", 0, 0), bursts("b", 0, 1)], replace(QUICK, epochs=3))
    turned = [bursts(label, phase, 2) for label in "ab" for phase in (0.8, 2, 3.1, 4.5)]
    assert evaluate(model, turned)["accuracy"] > 0.97


def test_annotations_label_the_bursts_of_one_recording(tmp_path):
    sent = ["low", "high"] * 5
    samples, starts = stream_of(sent)
    annotations = [
        {"core:sample_start": start, "core:sample_count": BURST, "core:label": label}
        for start, label in zip(starts, sent, strict=True)
    ]
    meta = write_sigmf(tmp_path / "a", samples, annotations=annotations)
    assert train(meta, tmp_path / "m.pt", QUICK)["by_transmission"]["right"] == 2
    assert load_model(tmp_path / "m.pt").card.conditioning.find_bursts


def test_the_ewine_network_trains_on_its_own_kind_of_file(tmp_path):
    random, classes = np.random.default_rng(0), np.arange(120) % 3
    frequencies = np.array(list(TONES.values()))[classes]
    rows = np.array([tone(f, 500, phase=random.uniform(0, 7)) for f in frequencies])
    rows += noise(rows.size, random, 0.1).reshape(rows.shape)
    arrays = {"X_combined": np.hstack((rows.real, rows.imag)), "X_combined_label": classes + 1}
    scipy.io.savemat(tmp_path / "set.mat", arrays)
    config = TrainConfig("ewine", epochs=12, learning_rate=1e-3, rate=RATE)
    report = train(tmp_path / "set.mat", tmp_path / "m.pt", config)
    assert (report["training"]["training_windows"], report["by_window"]["count"]) == (84, 36)
    assert report["accuracy"] > 0.9
    card = load_model(tmp_path / "m.pt").card
    assert (card.window, card.stride) == (500, 500)


def test_mixed_rates_meet_at_the_lowest_and_what_is_kept_is_capped():
    labelled = [
        Labelled(Recording.from_array(stream_of([label] * 3, seed, rate)[0], rate), label)
        for label, rate in (("low", RATE), ("high", 2 * RATE))
        for seed in range(3)
    ]
    model, _ = window_model.fit(labelled, replace(QUICK, max_samples=2 * 2 * 1398))
    assert model.card.sample_rate == RATE and model.card.figures["training_windows"] == 4000
    assert "--max-samples" in model.card.figures["notes"][-1]


def test_a_big_snapshot_set_is_thinned():
    rows = {label: tone(TONES[label], 500 * 3000).reshape(-1, 500) for label in ("low", "high")}
    labelled = [Labelled(Recording.from_array(rows[label], RATE), label) for label in rows]
    model, _ = window_model.fit(labelled, TrainConfig("ewine", epochs=1, max_samples=20_000))
    assert model.card.figures["training_windows"] == 40
    assert "--max-samples" in model.card.figures["notes"][-1]


def test_an_interrupted_training_leaves_the_earlier_model(tones, toy_model, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / "m.pt").write_bytes(earlier := toy_model.read_bytes())
    monkeypatch.setattr(window_model, "window_accuracy", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(tones, tmp_path / "m.pt", replace(QUICK, partitions=1))
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [earlier]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"architecture": "resnet"}, "no architecture"),
        ({"architecture": "rvnn", "ablation": "L1_C_IM"}, "use cvnn"),
        ({"architecture": "fingerprint", "partitions": 3}, "--partitions means nothing"),
        ({"input": "X"}, "no input"),
        ({"architecture": "fingerprint", "isolate": True}, "--isolate means nothing"),
        ({"window": 20}, "--window must be"),
        ({"learning_rate": float("nan")}, "--learning-rate"),
        ({"device": "cuda:99"}, "--device"),
    ],
)
def test_bad_options_are_refused_before_any_recording_is_read(tmp_path, settings, cause):
    with pytest.raises(RfclassError, match=cause):
        train(tmp_path / "absent", tmp_path / "m.pt", TrainConfig(**settings))


def test_an_option_of_the_paper_implies_its_network():
    assert TrainConfig().architecture == "fingerprint"
    assert TrainConfig(partitions=5).architecture == TrainConfig(input="RT").architecture == "cvnn"


def test_bad_places_and_sets_are_refused(tones, tmp_path):
    recording = next(tones.glob("low/*"))
    write_raw(tmp_path / "set" / "low" / "a_250k.cf32", stream_of(["low"])[0])
    write_raw(tmp_path / "set" / "high" / "a_250k.cf32", stream_of(["high"])[0])
    write_raw(tmp_path / "set" / "idle" / "a_250k.cf32", noise(50_000, np.random.default_rng(5)))
    write_raw(tmp_path / "one" / "low" / "a_250k.cf32", stream_of(["low"])[0])
    for folder, output, cause in (
        (tmp_path / "absent", tmp_path, "not a file"),
        (tmp_path / "absent", recording / "m.pt", "cannot be written"),
        (tones, recording, "not an rfclass model"),
        (tmp_path / "one", tmp_path / "m.pt", "only the label 'low'"),
        (tmp_path / "set", tmp_path / "m.pt", "no carrier found to train 'idle'"),
    ):
        with pytest.raises(RfclassError, match=cause):
            train(folder, output, QUICK)


def test_real_tyre_sensors_are_named_at_any_level(real_recordings, tmp_path):
    train(real_recordings / "tyres" / "train", tmp_path / "m.pt", TrainConfig("cvnn", epochs=2))
    loud = find_labelled(real_recordings / "tyres" / "test")
    quiet = [
        replace(item, recording=Recording.from_array(item.recording.read(0, 10**7) / 10, RATE))
        for item in loud
    ]
    for labelled in (loud, quiet):
        assert evaluate(load_model(tmp_path / "m.pt"), labelled)["by_recording"]["right"] == 7
