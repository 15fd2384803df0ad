"""A real Mosquitto broker on loopback, and a subscriber to all of it."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

PATH = os.pathsep.join([f"{sys.prefix}/sbin", os.environ["PATH"], "/usr/sbin"])
MOSQUITTO = shutil.which("mosquitto", path=PATH)


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


class Mosquitto:
    """It keeps nothing over a restart."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url, self.process = f"mqtt://127.0.0.1:{self.port}", None
        self._config = folder / "mosquitto.conf"

    def start(self, *settings):
        lines = [f"user {getpass.getuser()}", f"listener {self.port} 127.0.0.1"]
        self._config.write_text("\n".join([*lines, *(settings or ["allow_anonymous true"]), ""]))
        self.process = subprocess.Popen([MOSQUITTO, "-c", self._config], stderr=subprocess.DEVNULL)
        until(self._answers)

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    @contextmanager
    def subscribed(self):
        """Yields a list that fills with (topic, payload)."""
        messages, ready, client = [], [], Client(CallbackAPIVersion.VERSION2)
        client.on_message = lambda *args: messages.append((args[2].topic, args[2].payload.decode()))
        client.on_subscribe = lambda *_: ready.append(True)
        client.connect("127.0.0.1", self.port)
        client.subscribe("#")
        client.loop_start()
        try:
            until(lambda: ready)
            yield messages
        finally:
            client.disconnect()
            client.loop_stop()

    def _answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
