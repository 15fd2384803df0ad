"""Run a radio's driver in a process of its own.

On a dead link UHD holds the interpreter lock, and then aborts the process as it closes the
device. Out here it can be killed and started again while the flowgraph goes on. Samples and
tags cross on a private ZMQ socket; commands and answers are JSON lines on a pipe.
"""

import contextlib
import json
import os
import select
import subprocess
import sys
import threading
from collections import deque
from dataclasses import asdict
from typing import Any

from ..errors import RfclassError
from .radios import Radio, RadioSettings, explain

OPEN_S = 120.0  # a B210 on USB 2 takes most of a minute to load its FPGA
ANSWER_S = 3.0
SAMPLES_S = 0.5  # a start or a retune is answered when its samples flow, or after this long
POLL_MS = 300  # over the time between any driver's buffers: a source that gives nothing is rested


class RadioProcess:
    """The flowgraph's end of it."""

    def __init__(self, settings: RadioSettings, endpoint: str) -> None:
        self._args = settings.args
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, json.dumps(asdict(settings)), endpoint],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            env=os.environ | {"UHD_LOG_FASTPATH_DISABLE": "1"},
            start_new_session=True,  # Ctrl-C is for the flowgraph, which then closes the radio
        )
        self._log: deque[bytes] = deque(maxlen=100)
        self._logger = threading.Thread(
            target=self._log.extend, args=[self._process.stderr], daemon=True
        )
        self._logger.start()

    def wait_until_open(self) -> dict[str, Any]:
        return self._answer(OPEN_S)

    def ask(self, command: str, *arguments: float) -> dict[str, Any]:
        """Returns the radio's actual settings. If it fails, the process is gone."""
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):  # the missing answer will tell
            self._process.stdin.write(json.dumps([command, *arguments]).encode() + b"\n")
        return self._answer(ANSWER_S)

    def close(self, patience_s: float = ANSWER_S) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(patience_s)
        self._process.kill()
        self._process.wait()

    def _answer(self, timeout_s: float) -> dict[str, Any]:
        pipe = self._process.stdout
        answer: dict[str, Any] = {"error": f"the driver did not answer in {timeout_s:g} s"}
        if pipe and select.select([pipe], [], [], timeout_s)[0]:
            answer = json.loads(pipe.readline() or '{"error": ""}')
        if "error" not in answer:
            return answer
        self.close(patience_s=0)
        self._logger.join(ANSWER_S)
        driver_log = b"".join(self._log).decode(errors="replace")
        raise RfclassError(f"radio {self._args!r}: {explain(answer['error'], driver_log)}")


class _Server:
    """The radio's end. Its public methods are the commands."""

    def __init__(self, settings: RadioSettings, endpoint: str) -> None:
        from gnuradio import gr, zeromq

        from .radio_gate import Gate

        self._sink = zeromq.push_sink(gr.sizeof_gr_complex, 1, endpoint, POLL_MS, True)
        self._radio = radio = _open(settings)
        actual = radio.actual()
        self._gate = Gate(
            actual["sample_rate"], actual["frequency"], settings.usable, radio.has_clock
        )
        self._flowgraph, self._started = gr.top_block(), False
        self._flowgraph.connect(*radio.chain, self._gate, self._sink)
        for block in (*radio.chain, self._gate):
            block.set_min_output_buffer(self._gate.buffer_size)

    def start(self) -> None:
        self._flowgraph.start()
        self._started = True
        self._gate.flowing.wait(SAMPLES_S)

    def restart(self) -> None:
        self._radio.restart()

    def set_gain(self, gain: float) -> None:
        self._radio.set_gain(gain)

    def tune(self, frequency: float, usable: float) -> None:
        self._gate.shut()
        settled = self._radio.tune(frequency)
        self._gate.open_at(settled, self._radio.actual()["frequency"], usable)
        self._gate.flowing.wait(SAMPLES_S if self._started else 0)

    def stop(self) -> None:
        self._flowgraph.stop()
        self._flowgraph.wait()

    def state(self) -> dict[str, Any]:
        return self._radio.actual() | {
            "serial": self._radio.serial,
            "warnings": self._radio.warnings,
        }


def _open(settings: RadioSettings) -> Radio:
    if "driver=" in settings.args:
        from .soapy_radio import SoapyRadio

        return SoapyRadio(settings)
    from .uhd_radio import UhdRadio

    return UhdRadio(settings)


def _serve(settings: RadioSettings, endpoint: str) -> None:
    """Runs until its standard input closes."""
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # drivers print too
    try:
        server = _Server(settings, endpoint)
        print(json.dumps(server.state()), file=answers)
        for line in sys.stdin:
            command, *arguments = json.loads(line)
            getattr(server, command)(*arguments)
            print(json.dumps(server.state()), file=answers)
        server.stop()
    except Exception as error:
        print(json.dumps({"error": str(error)}), file=answers)


if __name__ == "__main__":
    _serve(RadioSettings(**json.loads(sys.argv[1])), sys.argv[2])
