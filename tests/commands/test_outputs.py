"""No command destroys a user's file, leaves its own behind, or loses another run's work."""

import json
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from gnuradio.rfclass import files
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.models.file import load_model
from gnuradio.rfclass.recordings import open_recording

from support import bursts
from support.formats import WRITERS, noise, write_raw, write_sigmf

RFCLASS = Path(sys.executable).with_name("rfclass")
DEVICES = Path(__file__).parents[1] / "stored" / "fingerprint-v1.pt"
KINDS = [files.MODEL, files.ONNX, files.PAGE, files.PICTURE, files.WINDOW_LABELS, files.RECORDING]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def work(tmp_path, toy_model):
    """A user's folder."""
    samples, _ = bursts.stream_of(["low", "high"])
    write_sigmf(tmp_path / "a", samples)
    for name in ("b_1000k.cf32", "c_1000k.cf32", "d.png", "d.onnx", "out/kinds.png"):
        write_raw(tmp_path / name, samples / 2)
    np.save(tmp_path / "e.npy", samples)
    for name in ("set.csv", "out/results.csv"):
        (tmp_path / name).write_text(
            f"path,label\n{tmp_path}/a,low\n{tmp_path}/b_1000k.cf32,high\n"
        )
    (tmp_path / "m.pt").write_bytes(toy_model.read_bytes())
    (tmp_path / "devices.pt").write_bytes(DEVICES.read_bytes())
    (tmp_path / "k.key").write_text("precious")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "classify -m m.pt --windows a.sigmf-data a.sigmf-meta",
        "classify -m m.pt --windows b_1000k.cf32 c_1000k.cf32",
        "classify -m m.pt --windows e.npy a.sigmf-meta",
        "classify --plot d.png a.sigmf-meta",
        "classify --store b_1000k.cf32 c_1000k.cf32",
        "enroll set.csv -m devices.pt -o b_1000k.cf32",
        "teach set.csv -o set.csv",
        "discover a.sigmf-meta -o out",
        "report site.db -o a.sigmf-meta",
        "synth scene a --seconds 0.1",
        "train set.csv -o set.csv",
        "evaluate m.pt set.csv -o out",
        "study set.csv -o out",
        "export m.pt -o d.onnx",
        "keys k",
    ],
)
def test_a_slip_of_the_shell_destroys_nothing(command, cli, work):
    before = contents(work)
    refusal = cli(*command.split(), cwd=work, fails=True).stderr
    assert refusal.endswith("give the output another name\n")
    assert contents(work) == before


def test_no_recording_is_taken_for_an_output(tmp_path):
    for number, write in enumerate(WRITERS.values()):
        (tmp_path / str(number)).mkdir()
        write(tmp_path / str(number), noise(1000))
    for path in contents(tmp_path):
        for kind in KINDS:
            with pytest.raises(RfclassError, match="exists already"):
                files.check_output(path, kind)


def test_an_output_replaces_its_own_kind_but_not_an_input_by_any_name(cli, work):
    (work / "w.npy").touch()
    for _ in range(2):
        cli("classify", "-m", "m.pt", "--windows", "w.npy", "a", cwd=work)
    assert np.load(work / "w.npy").size
    os.link(work / "m.pt", work / "link.pt")
    files.check_output(work / "link.pt", files.MODEL)
    with pytest.raises(RfclassError, match="it is an input"):
        files.check_output(work / "link.pt", files.MODEL, [work / "m.pt"])


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    with pytest.raises(RfclassError), files.replacing(tmp_path / "x", files.PAGE) as scratch:
        scratch.write_text("<!doctype html>")
        (tmp_path / "x").write_text("precious")
    assert list(contents(tmp_path).values()) == [b"precious"]


def test_updates_under_the_lock_lose_nothing(tmp_path):
    path, kind = tmp_path / "count", files.FileKind.beginning("a count", rb"\d")
    path.write_text("0")

    def add_ten():
        for _ in range(10):
            with files.locked(path), files.replacing(path, kind) as scratch:
                count = int(path.read_text())
                time.sleep(0.001)
                scratch.write_text(str(count + 1))

    threads = [threading.Thread(target=add_ten) for _ in range(3)]
    for action in (threading.Thread.start, threading.Thread.join):
        list(map(action, threads))
    assert path.read_text() == "30"


def test_two_enroll_runs_on_one_model_both_count(tmp_path):
    (model := tmp_path / "m.pt").write_bytes(DEVICES.read_bytes())
    first, second, *others = load_model(model).card.labels
    command = [RFCLASS, "enroll", "-m", model, "-o", model, "--remove"]
    runs = [subprocess.Popen([*command, label]) for label in (first, second)]
    assert [run.wait() for run in runs] == [0, 0]
    assert list(load_model(model).card.labels) == others


def test_a_full_disk_names_its_file(cli, work):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    archive, before = WRITERS["SigMF compressed archive"](work, noise(9999)), contents(work)
    for command, name in (
        (["classify", "-m", "m.pt", "--windows", "w.npy", "a"], "w.npy"),
        (["info", archive], "signal.sigmf"),
    ):
        refusal = cli(*command, cwd=work, preexec_fn=small_disk, fails=True).stderr
        assert f"{name}: cannot be written (File too large)" in refusal
    assert contents(work) == before
    with Path("/dev/full").open("w") as full:
        run = subprocess.run([RFCLASS, "info", work / "a"], stdout=full, stderr=subprocess.PIPE)
    assert run.stderr.startswith(b"rfclass: standard output: No space left")


def test_sigterm_leaves_no_unpacked_archive(tmp_path):
    archive = WRITERS["SigMF compressed archive"](tmp_path, noise(9999))
    (scratch := tmp_path / "scratch").mkdir()
    os.mkfifo(silent := tmp_path / "silent_250k.cu8")
    command, environment = [RFCLASS, "info", archive, silent], os.environ | {"TMPDIR": str(scratch)}
    with (
        subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as run,
        silent.open("wb"),  # which waits until the command has come to the pipe
    ):
        assert contents(scratch)
        run.terminate()
        assert run.wait() == 128 + signal.SIGTERM
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    "name, correction",
    [
        ("x.cf32", ["--rate", bursts.RATE]),
        (f"x_{bursts.RATE:.0f}sps.cf32", []),
        ("x.sigmf-data", []),
    ],
)
def test_annotating_again_corrects_a_wrong_rate(name, correction, cli, toy_model, tmp_path):
    samples, starts = bursts.stream_of(["low", "high"])
    path = write_raw(tmp_path / name, samples)
    if name == "x.sigmf-data":
        write_sigmf(tmp_path / "x", samples, header={"core:sample_rate": bursts.RATE})
    cli("classify", path, "-m", toy_model, "--annotate", "--rate", 1.1 * bursts.RATE)
    assert open_recording(path).details.annotations
    metadata = path.with_suffix(".sigmf-meta")
    document = json.loads(metadata.read_text())
    document["annotations"].append({"core:sample_start": 0, "core:label": "mine"})
    metadata.write_text(json.dumps(document))
    cli("classify", path, "-m", toy_model, "--annotate", *correction)
    assert json.loads(metadata.read_text())["global"]["core:sample_rate"] == bursts.RATE
    found = open_recording(path).details.annotations
    assert [annotation.label for annotation in found] == ["mine", "low", "high"]
    assert [annotation.start for annotation in found[1:]] == pytest.approx(starts, abs=200)


def test_an_ascii_locale_escapes_a_label(cli, tmp_path):
    write_sigmf(tmp_path / "x", noise(999), annotations=[{"core:label": "Café"}])
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "Caf\\xe9" in cli("info", tmp_path, env=ascii_only).stdout
