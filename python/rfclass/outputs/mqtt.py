"""Events over MQTT, by topic, with availability and Home Assistant's discovery."""

import hashlib
import logging
import math
import time
from collections import Counter
from dataclasses import replace
from urllib.parse import quote

from ..models.card import MAX_CLASSES, UNKNOWN
from ..pipeline.events import Event
from .broker import OFFLINE, ONLINE, Broker, Connection
from .home_assistant import discovery_messages, state_message
from .output import FLUSH_S, Output

log = logging.getLogger(__name__)

MOST_SENSORS = 64
LONGEST_LEVEL = 200
SILENCE_S = 10.0  # a live sensor sends a status each second
DRAIN_S, PATIENCE_S, GOODBYE_S = 1.5, 3.0, 0.3


class MqttPublisher(Output):
    """Each source gets its own connection, and so its own last will.

    Recordings are the exception. They all go under the name `files`, and as they come faster than
    real time, they wait for a broker for as long as it keeps taking messages.
    """

    def __init__(self, url: str, files: str | None = None) -> None:
        self._broker, self._files, self._patient = Broker.from_url(url), files, bool(files)
        self._sensors: dict[str, _Sensor] = {}
        self._flushed_at = 0.0
        self.undelivered = 0  # complete once it is closed

    def add(self, event: Event) -> None:
        name = self._files or event.source
        if name not in self._sensors:
            if len(self._sensors) >= MOST_SENSORS:
                self.undelivered += 1
                return
            self._sensors[name] = _Sensor(self._broker, name, watched=not self._files)
        self._sensors[name].add(event)
        if self._patient and self._sensors[name].connection.full:
            self._drain()
        if time.monotonic() - self._flushed_at > FLUSH_S:
            self.flush()

    def flush(self) -> None:
        self._flushed_at = time.monotonic()
        for sensor in self._sensors.values():
            sensor.flush()

    def close(self) -> None:
        self._drain()
        self.flush()
        connections = [sensor.connection for sensor in self._sensors.values()]
        deadline = time.monotonic() + GOODBYE_S
        for connection in connections:
            connection.close(deadline)
        self._sensors = {}
        self.undelivered += sum(each.undelivered for each in connections)
        if self.undelivered:
            log.warning("%d events were not delivered to the %s", self.undelivered, self._broker)

    def _drain(self) -> None:
        connections = [sensor.connection for sensor in self._sensors.values()]
        deadline, least = time.monotonic() + DRAIN_S, math.inf
        while any(each.busy for each in connections):
            left = sum(each.undelivered for each in connections)
            if self._patient and left < least:
                deadline, least = time.monotonic() + PATIENCE_S, left
            if time.monotonic() > deadline:
                self._patient = False
                return
            time.sleep(0.005)
            self.flush()


class _Sensor:
    """What is retained goes out in `flush`: only the latest, and all again in a new session."""

    def __init__(self, broker: Broker, name: str, watched: bool) -> None:
        self._name, self._discovery, self._watched = name, broker.discovery, watched
        self._root = f"{broker.prefix}/{topic_level(name)}"
        self._availability = f"{self._root}/availability"
        self.connection = Connection(broker, self._availability)
        self._counts, self._last = Counter[str](), dict[str, Event]()
        self._changed, self._announced = set[str](), set[str]()
        self._session, self._said = 0, ""
        self._online_until = math.inf

    def add(self, event: Event) -> None:
        topic = f"{self._root}/{event.type}"
        self.connection.send(
            f"{topic}/{topic_level(event.label)}" if event.label else topic, event.to_json()
        )
        if event.type == "status" and self._watched:
            self._online_until = 0 if event.final else time.monotonic() + SILENCE_S
        elif event.type == "transmission":
            for label in {event.label, event.technology or UNKNOWN} - {UNKNOWN}:
                if label in self._last or len(self._last) < MAX_CLASSES:
                    self._counts[label] += 1
                    self._last[label] = replace(event, signal=None) if event.signal else event
                    self._changed.add(label)

    def flush(self) -> None:
        connection = self.connection
        connection.deliver()
        if self._session != connection.sessions:
            self._session, self._said = connection.sessions, ""
            self._changed, self._announced = set(self._last), set()
        state = ONLINE if time.monotonic() < self._online_until else OFFLINE
        if state != self._said:
            connection.retain(self._availability, state)
            self._said = state
        while self._changed:
            self._update(self._changed.pop())

    def _update(self, label: str) -> None:
        topic = f"{self._root}/state/{topic_level(label)}"
        if self._discovery and label not in self._announced:
            self._announced.add(label)
            names = self._discovery, label, self._name, topic, self._availability
            for message in discovery_messages(*names):
                self.connection.retain(*message)
        self.connection.retain(topic, state_message(self._last[label], self._counts[label]))


def topic_level(text: str) -> str:
    """One level, with no wildcard: all but letters, digits and `_.-` is percent-encoded."""
    level = "".join(
        c if c.isalnum() or c in "_.-" else quote(c, safe="", errors="surrogatepass") for c in text
    ).replace("~", "%7E")  # which Home Assistant expands
    if len(level) > LONGEST_LEVEL:
        return f"{level[: LONGEST_LEVEL - 12]}{hashlib.sha256(level.encode()).hexdigest()[:12]}"
    return level or "%00"
