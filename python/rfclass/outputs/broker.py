"""An MQTT broker's address, and one connection to it that never holds its user up."""

import logging
import os
import ssl
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from ..errors import RfclassError, blaming
from ..text import printable

log = logging.getLogger(__name__)

PASSWORD_VARIABLE = "RFCLASS_MQTT_PASSWORD"
PORTS = {"mqtt": 1883, "mqtts": 8883}
SETTINGS = ("ca", "password_file", "discovery")
ONLINE, OFFLINE = "online", "offline"
MOST_WAITING, MOST_IN_FLIGHT = 10_000, 1000
KEEPALIVE_S, LONGEST_RETRY_S = 15, 8


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    prefix: str
    discovery: str  # Home Assistant's prefix; empty for no discovery
    tls: ssl.SSLContext | None
    user: str | None
    password: str | None = field(repr=False)

    def __str__(self) -> str:
        return f"MQTT broker {printable(self.host)}:{self.port}"

    @classmethod
    def from_url(cls, url: str) -> "Broker":
        """No refusal repeats the URL, as someone may have put a password in it."""
        if not find_spec("paho") or not find_spec("paho.mqtt.enums"):
            raise RfclassError("MQTT needs paho-mqtt 2 or later; pip install 'paho-mqtt>=2'")
        try:
            parts = urlsplit(url)
            host, port = parts.hostname or "", parts.port or PORTS[parts.scheme]
            if parts.scheme not in PORTS or not host.encode("idna") or parts.fragment:
                raise ValueError
        except (ValueError, KeyError):
            raise RfclassError(
                "that is no MQTT URL; give mqtt://[USER@]HOST[:PORT][/PREFIX], or mqtts:// for TLS"
            ) from None
        settings = dict(parse_qsl(parts.query, keep_blank_values=True))
        if parts.password is not None or "password" in settings or "@" in parts.path:
            raise RfclassError(
                "other users can read a password in a URL; "
                f"put it in {PASSWORD_VARIABLE}, or add ?password_file=FILE"
            )
        if settings.keys() - set(SETTINGS):
            raise RfclassError(f"an MQTT URL takes only these settings: {', '.join(SETTINGS)}")
        prefix = unquote(parts.path).strip("/") or "rfclass"
        discovery = settings.get("discovery", "homeassistant").strip("/")
        if set(prefix + discovery) & set("+#$") or not (prefix + discovery).isprintable():
            raise RfclassError("an MQTT prefix can't hold +, # or $; choose a plain one")
        user = parts.username and unquote(parts.username)
        tls = _tls(parts.scheme, settings.get("ca"))
        return cls(host, port, prefix, discovery, tls, user, _password(user, settings))


def _tls(scheme: str, authority: str | None) -> ssl.SSLContext | None:
    if scheme == "mqtts":
        with blaming(authority):
            return ssl.create_default_context(cafile=authority)
    if authority:
        raise RfclassError("mqtt:// has no TLS, so it needs no ca; use mqtts://")
    return None


def _password(user: str | None, settings: dict[str, str]) -> str | None:
    if not (file := settings.get("password_file")):
        return os.environ.get(PASSWORD_VARIABLE)
    if not user:
        raise RfclassError("a password needs a user; give mqtts://USER@HOST")
    with blaming("the MQTT password_file"):
        return Path(file).read_text("utf-8", "replace").rstrip("\r\n")


class Connection:
    """Connects, and reconnects, in its own thread. Its last will marks `availability` offline."""

    def __init__(self, broker: Broker, availability: str) -> None:
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion

        self._broker, self._availability = broker, availability
        self.sessions = 0  # how often it has connected: a broker that restarts may forget all
        self._waiting: deque[tuple[str, str]] = deque(maxlen=MOST_WAITING)
        self._unconfirmed: set[int] = set()
        self._confirmed: deque[int] = deque()  # filled by the client's thread
        self._overflowed = 0
        self._tried, self._trouble, self._closing = False, "", False
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        client.max_inflight_messages_set(MOST_IN_FLIGHT)
        client.reconnect_delay_set(1, LONGEST_RETRY_S)
        client.will_set(availability, OFFLINE, qos=1, retain=True)
        if broker.user:
            client.username_pw_set(broker.user, broker.password)
        if broker.tls:
            client.tls_set_context(broker.tls)
        client.on_connect = lambda _client, _data, _flags, reason, _more: self._answered(reason)
        client.on_connect_fail = lambda *_: self._complain(str(sys.exc_info()[1]))
        client.on_disconnect = lambda *_: self._complain(self._trouble or "the connection broke")
        client.on_publish = lambda _client, _data, number, *_: self._confirmed.append(number)
        client.connect_async(broker.host, broker.port, KEEPALIVE_S)
        client.loop_start()

    @property
    def undelivered(self) -> int:
        return self._overflowed + len(self._waiting) + len(self._unconfirmed)

    @property
    def full(self) -> bool:
        return len(self._waiting) == MOST_WAITING

    @property
    def busy(self) -> bool:
        """True while waiting a little longer is likely to deliver more."""
        pending = self._waiting or self._unconfirmed
        return not self._tried or bool(pending and self._client.is_connected())

    def send(self, topic: str, payload: str) -> None:
        """At least once. While the broker is away, the newest MOST_WAITING messages wait."""
        self._overflowed += self.full
        self._waiting.append((topic, payload))
        self.deliver()

    def retain(self, topic: str, payload: str) -> None:
        """Never waits for a later session, in which it would be stale: send it again then."""
        if self._client.is_connected():
            self._client.publish(topic, payload, retain=True)

    def deliver(self) -> None:
        while self._confirmed:
            self._unconfirmed.discard(self._confirmed.popleft())
        while (
            self._waiting
            and len(self._unconfirmed) < MOST_IN_FLIGHT
            and self._client.is_connected()
        ):
            self._unconfirmed.add(self._client.publish(*self._waiting.popleft(), qos=1).mid)

    def close(self, deadline: float) -> None:
        self._closing, connected = True, self._client.is_connected()
        self.retain(self._availability, OFFLINE)
        self._client.disconnect()
        # Stopping waits for a connection attempt, which can take seconds to fail.
        stopping = threading.Thread(target=self._client.loop_stop, daemon=True)
        stopping.start()
        stopping.join(connected * max(deadline - time.monotonic(), 0))

    def _answered(self, reason: Any) -> None:
        if reason.is_failure:
            self._complain(f"{reason}; check the user and {PASSWORD_VARIABLE}")
            return
        if self._trouble:
            log.warning("%s: connected", self._broker)
        self.sessions += 1
        self._tried, self._trouble = True, ""

    def _complain(self, trouble: str) -> None:
        if trouble != self._trouble and not self._closing:
            log.warning("%s: %s (it will be tried again)", self._broker, printable(trouble))
        self._tried, self._trouble = True, trouble
