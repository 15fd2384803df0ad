"""Events over ZMQ, as two frames: the topic, then JSON. None of this needs GNU Radio."""

import ipaddress
import json
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import zmq
import zmq.auth
from zmq.auth.thread import ThreadAuthenticator
from zmq.utils.monitor import recv_monitor_message

from ..errors import RfclassError
from ..pipeline.events import Event
from .output import Output

log = logging.getLogger(__name__)

DEFAULT_ENDPOINT = "tcp://127.0.0.1:5555"
HIGH_WATER = 2000  # events kept for a subscriber that has fallen behind; later ones are dropped
LINGER_MS = 1000
JOIN_S = 0.25  # a subscriber that was started first tries to connect every 0.1 to 0.2 s
MAX_FRAME_BYTES = 1 << 16
MORE = int(zmq.SNDMORE)
# A sensor that loses power closes no connection, so a subscriber has to ask whether it is there.
HEARTBEAT_MS, ANSWER_MS = 1000, 3000
MOST_WAITING, MOST_READ = 10_000, 100_000  # of one sensor's events: kept, and looked at, in a call

KeyFile = str | Path | None


class Publisher(Output):
    """Never blocks on a subscriber. With `key` it encrypts; with `clients` it admits only those."""

    def __init__(
        self, endpoint: str = DEFAULT_ENDPOINT, key: KeyFile = None, clients: KeyFile = None
    ) -> None:
        if clients and not (key and Path(clients).is_dir()):
            raise RfclassError(f"{clients}: give a folder of clients' .key files, and a server key")
        keys = _read_keys(key, secret=True) if key else None
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.PUB)
        self._socket.sndhwm, self._socket.linger = HIGH_WATER, LINGER_MS
        self._socket.maxmsgsize = MAX_FRAME_BYTES
        self._authenticator = ThreadAuthenticator(self._context) if clients else None
        if self._authenticator:
            self._authenticator.start()
            self._authenticator.configure_curve(location=str(clients))
        if keys:
            self._socket.curve_publickey, self._socket.curve_secretkey = keys
            self._socket.curve_server = True
        try:
            self._socket.bind(endpoint)
        except zmq.ZMQError as error:
            self.close()
            raise RfclassError(
                f"cannot publish on {endpoint}: {error.strerror}; "
                f"give a free endpoint such as {DEFAULT_ENDPOINT}"
            ) from error
        self.endpoint = self._socket.getsockopt_string(zmq.LAST_ENDPOINT)
        self._joined_at = time.monotonic() + JOIN_S
        if not key and not is_local(self.endpoint):
            log.warning("%s is open to the network, unencrypted; see `rfclass keys`", endpoint)

    def add(self, event: Event) -> None:
        self.send([event.topic.encode(), event.to_json().encode()])

    def send(self, frames: Sequence[bytes]) -> None:
        if (early := self._joined_at - time.monotonic()) > 0:
            time.sleep(early)
        for frame in frames[:-1]:  # send_multipart takes three times as long
            self._socket.send(frame, MORE)
        self._socket.send(frames[-1])

    def close(self) -> None:
        if self._authenticator:
            self._authenticator.stop()
        self._context.destroy()


@dataclass
class _Link:
    """Says when the connection to a sensor breaks, and when it is back."""

    endpoint: str
    connected: bool = False
    complained: bool = False

    def follow(self, connected: bool) -> None:
        if connected and self.complained:
            log.warning("Reconnected to %s", self.endpoint)
        elif not connected and self.connected:
            log.warning("Lost the connection to %s; trying again until it is back", self.endpoint)
        elif not connected and not self.complained:
            log.warning("%s does not admit this subscriber; check the port and keys", self.endpoint)
        self.connected, self.complained = connected, not connected


class Subscriber:
    """Merges several sensors, and counts the events that their sequence numbers show as lost."""

    def __init__(
        self,
        endpoints: Sequence[str],
        topics: Sequence[str] = (),
        server_key: KeyFile = None,
        key: KeyFile = None,
    ) -> None:
        self.lost = 0
        self._expected: dict[tuple[zmq.Socket, str, str], int] = {}
        self._links: dict[zmq.Socket, _Link] = {}  # by the socket that monitors it
        self._context, self._poller = zmq.Context(), zmq.Poller()
        self._sockets = [self._context.socket(zmq.SUB) for _ in endpoints]
        for socket, endpoint in zip(self._sockets, endpoints, strict=True):
            socket.linger, socket.maxmsgsize = 0, MAX_FRAME_BYTES
            socket.rcvhwm = 0  # libzmq aborts if a heartbeat finds the queue full; see `_waiting`
            socket.heartbeat_ivl = HEARTBEAT_MS
            socket.heartbeat_timeout = socket.connect_timeout = socket.handshake_ivl = ANSWER_MS
            monitor = socket.get_monitor_socket(
                zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED
            )
            self._links[monitor] = _Link(endpoint)
            self._poller.register(monitor, zmq.POLLIN)
            if server_key:
                socket.curve_serverkey = _read_keys(server_key, secret=False)[0]
                own = _read_keys(key, secret=True) if key else zmq.curve_keypair()
                socket.curve_publickey, socket.curve_secretkey = own
            for topic in topics or [""]:
                socket.subscribe(topic)
            try:
                socket.connect(endpoint)
            except zmq.ZMQError as error:
                self.close()
                raise RfclassError(
                    f"{endpoint} is no ZMQ endpoint; give one such as {DEFAULT_ENDPOINT}"
                ) from error
            self._poller.register(socket, zmq.POLLIN)

    def receive(self, timeout_s: float) -> list[Event]:
        """The events that wait, or the first to come. Call it often, as they pile up until then."""
        events, deadline = list[Event](), time.monotonic() + timeout_s
        while ready := self._poller.poll(max(round(1000 * (deadline - time.monotonic())), 0)):
            for socket, _ in ready:
                if link := self._links.get(socket):
                    link.follow(recv_monitor_message(socket)["event"] != zmq.EVENT_DISCONNECTED)
                else:
                    events += filter(None, (self._read(socket, body) for body in _waiting(socket)))
            if events or time.monotonic() > deadline:
                break
        return events

    def close(self) -> None:
        for socket in self._sockets:
            socket.disable_monitor()  # else ZMQ's thread may wait for good to tell a closed one
        self._context.destroy(linger=0)

    def _read(self, socket: zmq.Socket, body: bytes) -> Event | None:
        try:
            event = Event.from_fields(json.loads(body))
        except (ValueError, RecursionError):
            log.warning("Ignored a message that is not an rfclass event in JSON")
            return None
        series = (socket, event.source, event.topic)
        if (missing := event.topic_seq - self._expected.get(series, event.topic_seq)) > 0:
            self.lost += missing
            log.warning("Missed %d events on %r from %r", missing, event.topic, event.source)
        self._expected[series] = event.topic_seq + 1
        return event


def _waiting(socket: zmq.Socket) -> list[bytes]:
    """Empties the socket's queue. What is past the limit is dropped, and then counted as lost."""
    bodies = list[bytes]()
    with suppress(zmq.Again):
        for _ in range(MOST_READ):
            body = socket.recv_multipart(zmq.NOBLOCK)[-1]
            if len(bodies) < MOST_WAITING:
                bodies.append(body)
    return bodies


def is_local(bound_endpoint: str) -> bool:
    parts = urlsplit(bound_endpoint)
    return parts.scheme != "tcp" or ipaddress.ip_address(parts.hostname or "").is_loopback


def _read_keys(path: str | Path, secret: bool) -> tuple[bytes, bytes]:
    try:
        public_key, secret_key = zmq.auth.load_certificate(path)
    except (OSError, ValueError) as error:
        raise RfclassError(f"{path}: not a CURVE key file; make one with `rfclass keys`") from error
    if secret and not secret_key:
        raise RfclassError(f"{path} holds no secret key; give the .key_secret file")
    return public_key, secret_key or b""
