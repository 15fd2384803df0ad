"""Time and memory of `rfclass report` on a big store, beside reading its rows and doing nothing.

    python -m benchmarks.big_survey FOLDER [--events N] [--days D]

The store has 40 channels, 200 devices and unknown signals. A second run reuses it.
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import time
from collections import deque
from contextlib import closing
from pathlib import Path

import numpy as np
from gnuradio.rfclass.outputs.sqlite import BURST_COLUMNS, SPAN_COLUMNS, connect

BEGAN, BATCH = 1798884000.0, 50_000
CHANNELS, DEVICES = 40, 200


def write_store(path: Path, count: int, seconds: float) -> None:
    rng = np.random.default_rng(0)
    labels = [(f"node{n}", f"lora_sf{7 + n % 6}", f"node{n}", "css") for n in range(DEVICES)]
    labels += [("unknown", "unknown", "unknown", "fsk")] * (DEVICES // 4)
    with closing(connect(path, create=True)) as db, db:
        db.execute("BEGIN")
        db.execute("INSERT INTO sources (name, dated) VALUES ('roof', 1)")
        db.executemany("INSERT INTO labels VALUES (NULL, ?, ?, ?, ?, 'fleet')", labels)
        spans = [(t, t + 59) for t in np.arange(BEGAN, BEGAN + seconds, 60).tolist()]
        db.executemany(f"INSERT INTO spans ({SPAN_COLUMNS}) VALUES (0,1,?,?,866.5e6,8e6,0)", spans)
        for first in range(0, count, BATCH):
            seq = np.arange(first, min(first + BATCH, count))
            size = len(seq)
            columns = (
                rng.integers(1, len(labels) + 1, size),
                BEGAN + (seq + rng.random(size)) * seconds / count,
                seq,
                rng.uniform(0.002, 0.02, size),
                863.1e6 + 170e3 * rng.integers(CHANNELS, size=size) + rng.normal(0, 3e3, size),
                rng.uniform(100e3, 150e3, size),
                rng.normal(15, 5, size),
                rng.choice([4800, 38400], size) * rng.uniform(0.98, 1.02, size),
            )
            rows = zip(*(column.tolist() for column in columns), strict=True)
            db.executemany(f"INSERT INTO bursts ({BURST_COLUMNS}) VALUES (0,1{',?' * 8},1)", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--events", type=int, default=10_000_000)
    parser.add_argument("--days", type=float, default=30)
    arguments = parser.parse_args()
    store = arguments.folder / f"site_{arguments.events}_{arguments.days:g}.db"
    if not store.exists():
        write_store(store, arguments.events, arguments.days * 86400)
    command = [Path(sys.executable).with_name("rfclass"), "report", store, "--region", "eu868"]
    report = subprocess.Popen([*command, "-o", store.with_suffix(".html")], stdout=subprocess.PIPE)
    assert report.stdout and f"{arguments.events:,} transmissions" in report.stdout.read().decode()
    usage = os.wait4(report.pid, 0)[2]
    began = time.process_time()
    with closing(sqlite3.connect(store)) as db:
        deque(db.execute("SELECT * FROM bursts"), maxlen=0)
    reading_s, report_s = time.process_time() - began, usage.ru_utime + usage.ru_stime
    print(f"store: {store.stat().st_size / arguments.events:.0f} bytes an event")
    print(f"report: {report_s:.1f} s of CPU and {usage.ru_maxrss / 1024:.0f} MB")
    print(
        f"sqlite3 alone: {reading_s:.1f} s, so the report takes {report_s / reading_s:.2f} times it"
    )


if __name__ == "__main__":
    main()
