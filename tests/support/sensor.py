"""Drive `rfclass live` and `rfclass record` against the software N210."""

import json
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

RFCLASS = Path(sys.executable).with_name("rfclass")
PACKET = 363  # samples in one of the N210's packets


def free_endpoint():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


class Running:
    """A command that prints JSON lines."""

    def __init__(self, process):
        self.process, self.events = process, []

    def until(self, wanted, within_statuses=30):
        """Read on to the first event that `wanted` accepts."""
        for line in self.process.stdout:
            self.events.append(event := json.loads(line))
            if wanted(event):
                return event
            within_statuses -= event["type"] == "status"
            assert within_statuses > 0, self.events[-20:]
        raise AssertionError(f"it ended: {self.process.stderr.read()}")

    def next(self, kind):
        return self.until(lambda event: event["type"] == kind)

    def end(self, signal_number=None):
        """Returns what it wrote to stderr."""
        if signal_number:
            self.process.send_signal(signal_number)
        self.events += map(json.loads, self.process.stdout)
        errors = self.process.stderr.read()
        assert self.process.wait(20) == 0 and "Traceback" not in errors, errors
        return errors


@contextmanager
def running(*arguments, inside=()):
    pipe = subprocess.PIPE
    command = [*inside, RFCLASS, *map(str, arguments)]
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            yield Running(process)
        finally:
            process.kill()


def live(radio, rate, *options, frequency=433.92e6):
    tuning = ["--args", radio.args, "--freq", frequency, "--rate", rate]
    return running("live", *tuning, "--json", *options)
