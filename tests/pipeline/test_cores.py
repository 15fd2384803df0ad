import os
import signal
import subprocess
import sys

import pytest
from gnuradio.rfclass.errors import RfclassError
from gnuradio.rfclass.pipeline.workers import in_processes

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

SLEEPERS = """
import time
from gnuradio.rfclass.pipeline.workers import in_processes
try:
    for _ in in_processes(time.sleep, [0.2, 0.2, 200, 200], 2):
        print(flush=True)
except KeyboardInterrupt:
    pass
"""


def test_results_keep_their_order():
    assert list(in_processes(abs, range(0, -50, -1), 2)) == list(range(50))


def test_a_worker_that_dies_is_a_refusal():
    with pytest.raises(RfclassError, match="worker was killed"):
        list(in_processes(os._exit, [1, 1], 2))


@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGINT)]
)
def test_workers_end_quietly_with_their_parent(send, number):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    parent = subprocess.Popen([sys.executable, "-c", SLEEPERS], start_new_session=True, **pipes)
    assert parent.stdout.read(2) == b"\n\n"
    send(parent.pid, number)
    assert parent.communicate(timeout=20)[1] == b""  # a worker that lived on would hold the pipes
