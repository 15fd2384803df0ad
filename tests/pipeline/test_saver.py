import numpy as np
from gnuradio import rfclass
from gnuradio.rfclass.outputs.sigmf import Saver
from gnuradio.rfclass.pipeline.events import Event
from gnuradio.rfclass.pipeline.pipeline import Stream

from support.bursts import RATE, tone

QUOTA, LENGTH = 400_000, 25_000  # room for three of the 120 kB that each saved burst takes


def save_bursts(folder, count, began):
    saver, stream = Saver(folder, [], QUOTA), Stream(RATE)
    for start in range(0, count * LENGTH, LENGTH):
        saver.add_samples(start, tone(10e3, LENGTH).astype(np.complex64), RATE)
        time = began + start / RATE
        saver.add_event(Event("transmission", start + 9000, 5000, label="a", time=time), stream)
    saver.cut()
    return saver.files.saved, saver.files.unsaved


def test_the_quota_holds_across_runs_and_nothing_is_deleted(tmp_path, caplog):
    assert save_bursts(tmp_path, 2, began=1e9) == (2, 0)
    assert save_bursts(tmp_path, 5, began=2e9) == (1, 4)
    assert ["reached its quota" in line for line in caplog.messages] == [True]
    assert sum(path.stat().st_size for path in tmp_path.rglob("*.sigmf-*")) <= QUOTA
    kept = map(rfclass.open_recording, tmp_path.rglob("*.sigmf-meta"))
    assert [recording.sample_count for recording in kept] == [15_000] * 3
