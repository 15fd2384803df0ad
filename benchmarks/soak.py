"""`./run python -m benchmarks.soak [MINUTES]`: does a sensor's memory stay flat?

`rfclass live` runs the shipped model on the software N210, which goes wrong every few
seconds, while its one subscriber reads nothing.
"""

import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from itertools import groupby
from pathlib import Path

import numpy as np
import psutil
import zmq
from gnuradio.rfclass.pipeline.events import Event
from gnuradio.rfclass.signals import random_scene
from tests.support.fake_n210 import FakeN210
from tests.support.sensor import free_endpoint, live

RATE, MOST_GROWTH = 1e6, 0.05
FAULTS = [("drop", 3), ("drop", 16), ("overflow", 0.02), ("halt",), ("mute", 0.7), ("unplug", 3)]


def main(minutes: float) -> bool:
    samples = random_scene(0, RATE, 8, 24).samples
    endpoint, rng, faults, memory = free_endpoint(), np.random.default_rng(0), Counter(), []
    with tempfile.TemporaryDirectory() as folder, zmq.Context().socket(zmq.SUB) as stalled:
        (samples / np.abs(samples).max()).tofile(file := Path(folder, "air.cf32"))
        stalled.subscribe("")
        stalled.connect(endpoint)
        with (
            FakeN210(file, loop=True, addr="127.0.0.3", seconds=60 * minutes + 60) as radio,
            live(radio, RATE, "--zmq", endpoint) as sensor,
        ):
            sensor.next("status")
            reader = threading.Thread(target=sensor.end)
            reader.start()
            process, began = psutil.Process(sensor.process.pid), time.monotonic()
            while (elapsed := time.monotonic() - began) < 60 * minutes:
                name, *amount = FAULTS[faults.total() % len(FAULTS)]
                getattr(radio, name)(*amount)
                faults[name] += 1
                time.sleep(rng.uniform(2, 5) + 6 * (name == "unplug"))
                memory.append((elapsed, process.memory_info().rss / 1e6))
            sensor.process.send_signal(signal.SIGTERM)
            stopped = time.time()
            reader.join()
    by_minute = groupby(memory, key=lambda reading: reading[0] // 60)
    peaks = [round(max(size for _, size in readings), 1) for _, readings in by_minute]
    growth = max(peaks) / peaks[0] - 1
    totals = sensor.events[-1]
    accounted_s = (totals["classified"] + totals["skipped"] + totals["lost"]) / RATE
    print(f"faults: {dict(faults)}\nevents: {dict(Counter(e['type'] for e in sensor.events))}")
    ran_s = stopped - Event.from_fields(totals).time + totals["sample_start"] / RATE
    print(f"accounted for {accounted_s:.3f} s of {ran_s:.3f} s; {totals['skipped']} skipped")
    print(f"memory: {growth:+.1%} after the first minute; MB by minute: {peaks}")
    return growth < MOST_GROWTH and sensor.process.returncode == 0


sys.exit(not main(float(sys.argv[1]) if len(sys.argv) > 1 else 20))
