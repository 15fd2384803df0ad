import json
import os
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from gnuradio import rfclass
from gnuradio.rfclass.outputs import Output, Queued, output
from gnuradio.rfclass.outputs.sqlite import Store
from gnuradio.rfclass.recordings import SigmfWriter

from support.bursts import BURST, RATE, TONES, stream_of
from support.site import DAY_ONE, RESIDENTS, events, stored, transmissions

SENT = ["low", "high", "low", "low"]
RFCLASS = Path(sys.executable).with_name("rfclass")


def query(path, sql):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(sql).fetchall()


def totals(path):
    count = "(SELECT count(*) FROM transmissions)"
    return query(path, f"SELECT {count}, round(total(duration), 4) FROM listening")[0]


def test_samples_become_a_report_and_a_file_counts_once(cli, tmp_path):
    samples, store = stream_of(SENT)[0], tmp_path / "site.db"
    seconds = len(samples) / RATE
    samples.tofile(take := tmp_path / "take_868.3M_250k.cf32")
    samples.tofile(copy := tmp_path / "copy_868.3M_250k.cf32")
    began = datetime.fromtimestamp(DAY_ONE, timezone.utc)
    with SigmfWriter(tmp_path / "dated", RATE, 433.92e6, start_time=began) as writer:
        writer.write(samples)
        writer.new_segment(lost=50_000)
        writer.write(samples)
        writer.new_segment(frequency=915e6)
        writer.write(samples)
    cli("classify", take, "--freq", "686.3M", "--store", store)  # a slip, mended by the next run
    summary = cli("classify", take, copy, writer.metadata_path, "--store", store).stdout
    assert [f"at {band} MHz" in summary for band in (433.92, 868.3, 915)] == [True] * 3
    assert "50000 samples (0.2 s) never arrived." in summary
    assert totals(store) == (16, pytest.approx(4 * seconds))
    cli("classify", writer.metadata_path, take, "--store", store)
    assert totals(store) == (16, pytest.approx(4 * seconds))

    channels = json.loads(cli("report", store, "--json").stdout)["channels"]
    expected = [
        (centre + TONES[name], times * SENT.count(name), SENT.count(name) * BURST / len(samples))
        for centre, times in ((433.92e6, 2), (868.3e6, 1), (915e6, 1))
        for name in ("low", "high")
    ]
    for channel, (frequency, count, duty_cycle) in zip(channels, expected, strict=True):
        assert channel["frequency"] == pytest.approx(frequency, abs=4e3)
        assert channel["count"] == count
        assert channel["duty_cycle"] == pytest.approx(duty_cycle, rel=0.05)


def test_a_store_is_read_while_written_and_survives_a_kill(cli, tmp_path):
    store, samples = tmp_path / "site.db", stream_of(SENT, tail=int(RATE))[0].tobytes()
    command = [RFCLASS, "classify", "-", "--rate", "250k", "--format", "cf32", "--store", store]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as writer:
        seen = (0, 0)
        while seen[0] < len(SENT) or not seen[1]:
            writer.stdin.write(samples)
            time.sleep(0.3)
            seen = totals(store)
        assert json.loads(cli("report", store, "--json").stdout)["count"] >= seen[0]
        writer.send_signal(signal.SIGKILL)
    assert totals(store) >= seen
    assert query(store, "PRAGMA integrity_check") == [("ok",)]


def test_a_full_disk_loses_nothing_once_there_is_room(tmp_path):
    sent = transmissions(RESIDENTS, 3600, 0)
    run, path = events(sent, 3600), tmp_path / "site.db"
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with Store(path) as store:
        for event in run[:500]:
            store.add(event)
        store.flush()
        committed = totals(path)
        resource.setrlimit(resource.RLIMIT_FSIZE, (Path(f"{path}-wal").stat().st_size, limits[1]))
        try:
            with pytest.raises(rfclass.RfclassError, match=r"site\.db: .* has room"):
                for event in (waiting := iter(run[500:])):
                    store.add(event)
                store.flush()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert totals(path) == committed
        for event in waiting:
            store.add(event)
    assert totals(path) == (len(sent), 3600)
    assert query(path, "SELECT count(DISTINCT technology) FROM transmissions") == [(6,)]


def test_events_heard_twice_are_kept_once_and_damaged_ones_are_counted(tmp_path, caplog):
    run = events(sent := transmissions(RESIDENTS, 100, 0), 100, source=os.fsdecode(b"m\xe2t"))
    good = next(each for each in run if each.type == "transmission")
    damaged = [replace(good, seq=1 << 70), replace(good, time=np.nan), replace(good, snr_db=np.inf)]
    path = stored(tmp_path / "site.db", run, damaged, run)
    assert totals(path) == (len(sent), 100)
    assert caplog.messages == ["3 transmissions were not stored"]


def test_sensors_that_start_together_share_a_store(tmp_path):
    sent = transmissions(RESIDENTS, 30, 0)
    runs = [events(sent, 30, source=name) for name in "abcd"]
    with ThreadPoolExecutor(len(runs)) as pool:
        for path in (tmp_path / f"{trial}.db" for trial in range(10)):
            list(pool.map(partial(stored, path), runs))
            assert totals(path) == (4 * len(sent), 4 * 30)


def test_only_a_store_of_a_known_version_is_written_to(tmp_path):
    query(other := tmp_path / "other.db", "CREATE TABLE mine (x)")
    with pytest.raises(rfclass.RfclassError, match="not a survey store"):
        Store(other)
    query(newer := stored(tmp_path / "newer.db"), "PRAGMA user_version = 2")
    with pytest.raises(rfclass.RfclassError, match="upgrade"):
        Store(newer)


def test_a_stalled_output_holds_nothing_up(monkeypatch, caplog):
    class Stalled(Output):
        def add(self, event):
            time.sleep(60)

    monkeypatch.setattr(output, "MOST_WAITING", 10)
    monkeypatch.setattr(output, "CLOSE_S", 0.3)
    with Queued(Stalled(), "disk") as queued:
        for event in events([], 50):
            queued.add(event)
    assert caplog.messages == ["disk was too slow, and missed 49 events"]
