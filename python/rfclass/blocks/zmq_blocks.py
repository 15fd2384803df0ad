"""The Label ZMQ Sink and Label ZMQ Source blocks."""

import logging
import threading
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import pmt
from gnuradio import gr

from ..errors import RfclassError
from ..outputs.zmq import DEFAULT_ENDPOINT, KeyFile, Publisher, Subscriber
from .bridge import IN_USE, POLL_S, STOP_S
from .messages import EVENTS, from_pmt, to_pmt

log = logging.getLogger(__name__)


class LabelZmqSink(gr.basic_block):
    """Publishes the events that reach its port `events`.

    `format` is "json" for [topic, JSON], or "pmt" for GNU Radio's ZMQ SUB Message Source.
    """

    def __init__(
        self,
        endpoint: str = DEFAULT_ENDPOINT,
        *,
        format: str = "json",
        key: KeyFile = None,
        clients: KeyFile = None,
    ) -> None:
        if format not in ("json", "pmt"):
            raise RfclassError(f"{format!r} is no format; choose json or pmt")
        gr.basic_block.__init__(self, "rfclass_label_zmq_sink", None, None)
        self._format, self._keys = format, (key, clients)
        # Bound now, so that subscribers can join before the first event.
        self._publisher: Publisher | None = Publisher(endpoint, key, clients)
        self.endpoint = self._publisher.endpoint
        self._unfinished: set[str] = set()  # sources whose final status is still to come
        self.message_port_register_in(EVENTS)
        self.set_msg_handler(EVENTS, self.handle_event)
        IN_USE.add(self)

    def last_endpoint(self) -> str:
        """The endpoint as bound, with the port that `:0` was given."""
        return self.endpoint

    def start(self) -> bool:
        self._publisher = self._publisher or Publisher(self.endpoint, *self._keys)
        IN_USE.add(self)
        return True

    def handle_event(self, message: Any) -> None:
        try:
            event = from_pmt(message)
        except ValueError as error:
            log.warning("%s: ignored a message: %s", self.name(), error)
            return
        (self._unfinished.discard if event.final else self._unfinished.add)(event.source)
        assert self._publisher
        if self._format == "json":
            self._publisher.add(event)
        else:
            self._publisher.send([pmt.serialize_str(message)])

    def stop(self) -> bool:
        """All blocks stop at once, so wait for the classifiers to flush their last events."""
        deadline = time.monotonic() + 2 * STOP_S
        while self.nmsgs(EVENTS) or (self._unfinished and time.monotonic() < deadline):
            if self.nmsgs(EVENTS):
                self.handle_event(self.delete_head_nowait(EVENTS))
            else:
                time.sleep(0.002)
        self._unfinished.clear()
        if self._publisher:
            self._publisher.close()
        self._publisher = None
        IN_USE.discard(self)
        return True


class LabelZmqSource(gr.basic_block):
    """Brings the events of one sensor, or several, into a flowgraph, on its port `events`."""

    def __init__(
        self,
        endpoint: str | Sequence[str] = DEFAULT_ENDPOINT,
        *,
        topics: Sequence[str] = (),
        server_key: KeyFile = None,
        key: KeyFile = None,
    ) -> None:
        gr.basic_block.__init__(self, "rfclass_label_zmq_source", None, None)
        endpoints = endpoint.split() if isinstance(endpoint, str) else endpoint
        self._subscribe = partial(Subscriber, endpoints, topics, server_key, key)
        self.subscriber = self._subscribe()  # now, so that it has joined by the first event
        self._stopping = threading.Event()
        self.message_port_register_out(EVENTS)
        IN_USE.add(self)

    def start(self) -> bool:
        if self._stopping.is_set():
            self.subscriber = self._subscribe()
        self._stopping.clear()
        self._thread = threading.Thread(target=self._relay, daemon=True)
        self._thread.start()
        return True

    def stop(self) -> bool:
        self._stopping.set()
        self._thread.join()
        self.subscriber.close()
        return True

    def _relay(self) -> None:
        while not self._stopping.is_set():
            for event in self.subscriber.receive(POLL_S):
                self.message_port_pub(EVENTS, to_pmt(event))
