"""The Label ZMQ Sink and Label ZMQ Source blocks."""

import threading
from collections.abc import Sequence
from functools import partial

import pmt
from gnuradio import gr

from ..errors import RfclassError
from ..outputs.zmq import DEFAULT_ENDPOINT, KeyFile, Publisher, Subscriber
from ..pipeline.events import Event
from .bridge import IN_USE, POLL_S
from .event_sink import EventSink
from .messages import EVENTS, to_pmt


class _PmtPublisher(Publisher):
    def add(self, event: Event) -> None:
        self.send([pmt.serialize_str(to_pmt(event))])


class LabelZmqSink(EventSink):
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
        super().__init__("rfclass_label_zmq_sink")
        self._kind, self._keys = _PmtPublisher if format == "pmt" else Publisher, (key, clients)
        self.endpoint = endpoint
        # Bound now, so that subscribers can join before the first event.
        self.output = publisher = self.open_output()
        self.endpoint = publisher.endpoint

    def last_endpoint(self) -> str:
        """The endpoint as bound, with the port that `:0` was given."""
        return self.endpoint

    def open_output(self) -> Publisher:
        return self._kind(self.endpoint, *self._keys)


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
