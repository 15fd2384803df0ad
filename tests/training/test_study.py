import csv
import json
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.models.variants import Variant
from gnuradio.rfclass.pipeline import cluster
from gnuradio.rfclass.recordings import Labelled, Recording
from gnuradio.rfclass.training.config import TrainConfig
from gnuradio.rfclass.training.study.config import GRID, StudyConfig, part_of_grid
from gnuradio.rfclass.training.study.job import SHUFFLED_NOISE, Job, run_job
from gnuradio.rfclass.training.study.results import Estimate
from gnuradio.rfclass.training.study.run import study
from gnuradio.rfclass.training.study.splits import cut_splits

from support.bursts import RATE, noise, tone, write_training_set

distributed = pytest.importorskip("distributed")

TRAINING = TrainConfig("cvnn", epochs=1, partitions=2, transmissions=2, random_phase=False)
SMALL = StudyConfig(TRAINING, variants=part_of_grid(["cvnn", "rvnn"], ["IQ"], ["none"]))


@pytest.fixture(scope="module")
def tones(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tones")
    write_training_set(folder)
    return folder


@pytest.fixture(scope="module")
def local(cli, tones, tmp_path_factory):
    """The folder of SMALL, as the command runs it on local workers."""
    folder = tmp_path_factory.mktemp("local")
    options = "--epochs 1 --partitions 2 --transmissions 2 --arch cvnn --arch rvnn --input IQ"
    options += " --ablation none --workers 1 --json"
    assert (
        len(json.loads(cli("study", tones, "-o", folder, *options.split()).stdout)["results"]) == 4
    )
    return folder


def test_the_grid_and_the_presets_are_the_papers():
    assert len(set(GRID)) == 3 * 6 + 12 * 2
    for preset, expected in (("osu", (25, 1, 50)), ("northeastern", (20, 3, 50))):
        config = StudyConfig(preset=preset).settled()
        assert (
            config.devices,
            config.training.transmissions,
            config.training.partitions,
        ) == expected


def test_a_split_joins_the_same_partition_of_the_same_transmission_of_every_device():
    def frequency(windows):
        return round(np.angle(np.vdot(windows.samples[:-1], windows.samples[1:])) / np.pi / 2 * 100)

    def stepping(first):  # a tone that rises by 1% of the rate in each sixth
        return np.concatenate([tone((first + n) * RATE / 100, 6000) for n in range(6)])

    labelled = [
        Labelled(Recording.from_array(stepping(20 * device + 6 * m + 1), RATE), str(device))
        for device in range(2)
        for m in range(3)
    ]
    splits = cut_splits(labelled, SMALL.settled()).splits
    places = [(split.number, split.transmission, split.partition) for split in splits]
    assert places == [(1, 1, 1), (2, 1, 2), (3, 2, 1), (4, 2, 2)]
    for split, step in zip(splits, (3, 4, 9, 10), strict=True):
        assert [frequency(windows) for windows in split.partitions] == [step, step + 20]
        assert [frequency(windows) for windows in split.unseen] == [step + 6, step + 26]


def test_shuffling_scores_far_above_chance_on_pure_noise_and_time_order_does_not():
    random = np.random.default_rng(0)
    labelled = [Labelled(Recording.from_array(noise(9000, random), RATE), n) for n in "abcde"]
    split = cut_splits(labelled, SMALL.settled()).splits[0]
    job = Job(split, Variant("rvnn-mixed"), "protocol", replace(TRAINING, epochs=12))
    assert max(run_job(job).values()) < 0.35
    assert run_job(replace(job, procedure=SHUFFLED_NOISE))[SHUFFLED_NOISE] > 0.6


def test_the_interval_is_students():
    estimate = Estimate.of([0.1, 0.2, 0.3, 0.4])
    assert (estimate.mean, estimate.margin) == pytest.approx((0.25, 0.20543), abs=1e-5)
    assert Estimate.of([0.5]).margin is None


def test_the_results_are_a_tidy_table_and_one_page(local):
    rows = list(csv.DictReader((local / "results.csv").read_text().splitlines()))
    keys = {(row["architecture"], row["split"], row["test_set"]) for row in rows}
    assert len(rows) == len(keys) == 2 * 4 * 2
    assert np.mean([float(row["accuracy"]) for row in rows]) > 0.8
    page = (local / "report.html").read_text()
    assert "Figure 4" in page and "CVNN - RVNN" in page
    assert page.count("src=") == page.count('src="data:') > 0


def test_a_finished_study_trains_nothing_and_other_settings_are_refused(tones, local):
    before = (local / "results.csv").read_bytes()
    study(tones, local, replace(SMALL, scheduler="not an address, as none is needed"))
    for change in ({"epochs": 2}, {"seed": 1}, {"partitions": 3}):
        with pytest.raises(RfclassError, match=f"different settings .*{next(iter(change))}"):
            study(tones, local, replace(SMALL, training=replace(TRAINING, **change)))
    assert (local / "results.csv").read_bytes() == before


def test_other_recordings_are_refused(tones, local, tmp_path):
    other = shutil.copytree(tones, tmp_path / "other")
    (other / "low" / "take0_250k.cf32").unlink()
    with pytest.raises(RfclassError, match=r"different settings \(signal\)"):
        study(other, local, SMALL)


def test_a_cluster_resumes_to_the_local_table_though_a_worker_is_killed(tones, local, tmp_path):
    folder = shutil.copytree(local, tmp_path / "resumed")
    kept, *lost = sorted((folder / "finished").iterdir())
    for file in (*lost, folder / "results.csv"):
        file.unlink()
    written = kept.stat().st_mtime_ns

    with ExitStack() as stack:
        client, workers = start_cluster(stack, tmp_path)
        killed = threading.Event()

        def kill_a_busy_worker(event):
            if not killed.is_set():
                killed.set()
                workers[event[1]].kill()

        client.subscribe_topic("busy", kill_a_busy_worker)
        client.register_plugin(announcer())
        study(tones, folder, replace(SMALL, scheduler=client.scheduler.address))
        assert killed.is_set() and len(client.nthreads()) == 1

    assert (folder / "results.csv").read_bytes() == (local / "results.csv").read_bytes()
    assert kept.stat().st_mtime_ns == written


def announcer():
    """A plugin by which a worker gives its name when it starts on a job."""

    class Announcer(distributed.WorkerPlugin):
        def setup(self, worker):
            self.worker = worker

        def transition(self, key, start, finish, **_):
            if finish == "executing":
                self.worker.log_event("busy", self.worker.name)

    return Announcer()


def start_cluster(stack, folder):
    def start(*arguments):
        command = [Path(sys.executable).with_name("dask"), *arguments, "--host", "127.0.0.1"]
        command += ["--scheduler-file", address, "--dashboard-address", "127.0.0.1:0"]
        process = stack.enter_context(
            subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=folder)
        )
        stack.callback(process.kill)
        return process

    address = folder / "scheduler.json"
    start("scheduler", "--port", "0", "--no-dashboard")
    options = ("--nthreads", "1", "--no-nanny", "--no-dashboard")
    workers = {name: start("worker", "--name", name, *options) for name in ("one", "two")}
    client = stack.enter_context(distributed.Client(scheduler_file=address, set_as_default=False))
    client.wait_for_workers(2)
    return client, workers


def test_an_absent_scheduler_is_refused(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(RfclassError, match="no Dask scheduler"), cluster.dask_client(address):
            pass
