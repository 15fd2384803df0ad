import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import torch
from gnuradio import rfclass

from support.bursts import RATE, labels_of, of_type, stream_of

SENT = ["low", "high", "middle", "high"]


@pytest.fixture
def capture(tmp_path):
    stream_of(SENT)[0].tofile(path := tmp_path / "take_433.92M_250k.cf32")
    return path


def events_in(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_json_lines_have_the_documented_fields(cli, capture, toy_model):
    events = events_in(cli("classify", capture, "--model", toy_model, "--json"))
    assert [event["type"] for event in events] == ["start", "transmission"] * 4 + ["status"]
    first = of_type(events)[0]
    assert first.keys() >= {"seq", "confidence", "sample_start", "sample_count", "time", "snr_db"}
    assert (first["schema"], first["source"], first["model"]) == (1, str(capture), "toy")
    assert first["freq_lower_edge"] < 433.86e6 < first["freq_upper_edge"]


def test_the_terminal_ends_with_a_summary(cli, capture, toy_model):
    lines = cli("classify", capture, "--model", toy_model).stdout.splitlines()
    assert [line.split()[2] for line in lines[:4]] == SENT
    *counted, duty_cycle = lines[-3].split()
    assert counted == ["high", "2", "0.048", "s"]
    assert float(duty_cycle.rstrip("%")) == pytest.approx(100 * 12_000 / 69_000, abs=0.1)


def test_all_engines_give_the_same_windows(cli, capture, toy_model, tmp_path):
    classes = []
    for engine in ("native", "torch", "torchscript"):
        out = tmp_path / f"{engine}.npy"
        cli("classify", capture, "--model", toy_model, "--windows", out, "--engine", engine)
        classes.append(np.load(out))
    assert classes[0].shape == (capture.stat().st_size // 8 - 99,)
    assert min(np.mean(classes[0] == other) for other in classes[1:]) > 0.9999


def test_annotations_and_a_plot(cli, capture, toy_model, tmp_path):
    cli("classify", capture, "--model", toy_model, "--annotate", "--plot", tmp_path / "out.png")
    notes = json.loads(capture.with_suffix(".sigmf-meta").read_text())["annotations"]
    assert [note["core:label"] for note in notes] == SENT
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_many_files_keep_their_order_and_one_bad_file_costs_only_itself(cli, toy_model, tmp_path):
    files = [tmp_path / f"{number}_250k.cf32" for number in range(len(SENT))]
    for label, file in zip(SENT, files, strict=True):
        stream_of([label], tail=1 << 21)[0].tofile(file)
    files.insert(2, tmp_path / "absent_250k.cf32")
    result = cli("classify", *files, "--model", toy_model, "--json", "--threads", 2, fails=True)
    assert labels_of(events_in(result)) == SENT
    assert len(result.stderr.splitlines()) == 1 and "absent" in result.stderr


def test_a_dask_cluster_gives_the_same_events(cli, capture, toy_model):
    distributed = pytest.importorskip("distributed")
    arguments = ["classify", capture, capture, "--model", toy_model]
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        remote = cli(*arguments, "--scheduler", cluster.scheduler_address)
    assert remote.stdout == cli(*arguments).stdout


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("no model", "no such model file"),
        ("cut model", "damaged"),
        ("newer model", "upgrade"),
        ("no card", "give its labels"),
        ("no rate", "--rate"),
        ("narrow", "trained at"),
        ("bad option", "--rate"),
        ("output is input", "it is an input"),
    ],
)
def test_a_refusal_is_one_line(fault, cause, cli, capture, toy_model, tmp_path):
    model, options = tmp_path / "model.pt", []
    if fault == "cut model":
        model.write_bytes(toy_model.read_bytes()[:50_000])
    elif fault == "newer model":
        with zipfile.ZipFile(model, "w") as archive:
            archive.writestr("m/extra/card.json", '{"format_version": 99}')
    elif fault == "no card":
        torch.jit.script(torch.nn.ReLU()).save(model)
    elif fault != "no model":
        model = toy_model
        capture = capture.rename(tmp_path / "take.cf32") if fault == "no rate" else capture
        options = {
            "narrow": ["--freq", "1M", "--rate", "100k"],
            "bad option": ["--rate", "fast"],
            "output is input": ["--windows", capture],
        }.get(fault, [])
        if fault == "narrow":
            capture = capture.rename(tmp_path / "take.cf32")
    result = cli("classify", capture, "--model", model, *options, fails=True)
    [line] = result.stderr.splitlines()
    assert cause in line and not result.stdout


def test_classifying_imports_neither_torch_nor_gnu_radio(capture, toy_model):
    code = (
        "import sys; from gnuradio import rfclass\n"
        f"for model in None, {str(toy_model)!r}: rfclass.classify({str(capture)!r}, model)\n"
        "print(sorted({'torch', 'gnuradio.gr', 'scipy.signal', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_the_api_refuses_real_samples_and_a_missing_rate(toy_model):
    with pytest.raises(rfclass.RfclassError, match="real"):
        rfclass.classify(np.zeros(1000), toy_model, RATE)
    with pytest.raises(rfclass.RfclassError, match="sample_rate"):
        rfclass.classify(np.zeros(1000, complex), toy_model)


def test_doctor_finds_this_installation_sound(cli):
    report = cli("doctor").stdout
    assert all(part in report for part in ("Python", "GNU Radio", "UHD", "SIMD", "sees the blocks"))
