"""What the two classifier blocks share: the pipeline, run on a backlog's pieces."""

import gc
import logging
import socket
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy.typing as npt
import pmt

from ..errors import RfclassError
from ..models.engines.memory import keep_freed_memory
from ..models.file import Model, ModelSource, load_model
from ..outputs.sigmf import Saver
from ..pipeline.events import Event
from ..pipeline.pipeline import SKIPPED, Pipeline, Stream
from ..pipeline.within import Within
from .backlog import Change, Data, Gap, Piece, Skip, Tag
from .bridge import Bridge, Reader
from .clock import SILENCE_S
from .messages import BURSTS, EVENTS, SHORT_TAG_KEYS, TAG_KEY, from_pmt, to_pdu, to_pmt
from .ports import Port

log = logging.getLogger(__name__)

STATUS_EVERY_S = 1.0
TAG_STYLES = ("event", "short", "both")
# A short tag lies on a burst's first or last sample, so the output waits for the burst's label.
SHORT_TAG_DELAY_S, MOST_DELAYED = 1.5, 1 << 24


class LabellingBridge(Bridge):
    def __init__(
        self,
        name: str,
        pipeline: Pipeline,
        reader: Reader,
        item_type: npt.DTypeLike,
        threshold: float | None,
        more_ports: Sequence[Port] = (),
        tags: str = "event",
    ) -> None:
        if tags not in TAG_STYLES:
            raise RfclassError(f"{tags!r} is no style of tags; choose from {', '.join(TAG_STYLES)}")
        super().__init__(name, reader, item_type, [Port(item_type), *more_ports])
        self.add_message_port(EVENTS)
        self.add_message_port(BURSTS)
        keep_freed_memory()  # else each copy of the stream faults its pages in anew
        gc.collect()  # after the imports one is due, and it would stall the first labels by 40 ms
        self.pipeline = pipeline
        self.listeners: list[Callable[[Event], None]] = []  # called in the block's own thread
        self.saver: Saver | None = None
        self.within: Within | None = None
        self.burst_rate: float | None = None  # of the PDUs; None leaves each at its own
        self._tags, self._sends_events, self._sends_bursts = tags, False, False
        self._last_data = self._last_status = time.monotonic()
        self.set_threshold(threshold)

    def set_threshold(self, threshold: float | None) -> None:
        """Below this confidence a label is `unknown`. None, or under 0, is the model's own."""
        if threshold is not None and not threshold <= 1:
            raise RfclassError(f"a threshold of {threshold} is too high; give one from 0 to 1")
        self._threshold = None if threshold is None or threshold < 0 else threshold

    def set_model(self, model: ModelSource) -> bool:
        """Go on with another model. One that doesn't fit is refused, and the old one stays."""
        try:
            loaded = self.fitted(load_model(model))
            self.pipeline.check(loaded)
        except RfclassError as error:
            log.error("%s: %s", self.name(), error)
            return False
        self.backlog.put(Change({"model": loaded}))
        return True

    def fitted(self, model: Model) -> Model:
        return model

    def keep_signals(self) -> None:
        """Before the start: make `transmission` events carry their isolated samples."""
        pipeline = self.pipeline
        if not pipeline.options.keep_signals:
            pipeline.options = replace(pipeline.options, keep_signals=True)
            pipeline.change(pipeline.model)

    def begin(self) -> None:
        self._sends_events, self._sends_bursts = map(self.is_connected, (EVENTS, BURSTS))
        if self._sends_bursts:
            self.keep_signals()

    def handle(self, piece: Piece) -> None:
        pipeline, port = self.pipeline, self.ports[0]
        own = pipeline.model.card.unknown_threshold
        pipeline.labeller.threshold = own if self._threshold is None else self._threshold
        match piece:
            case Data():
                self._classify(piece)
            case Skip():
                self._cut()
                self._emit(pipeline.gap(piece.count, SKIPPED))
                port.add_zeros(piece.item_count, piece.tags)  # so that no later item moves
            case Gap():
                self._cut()
                self._emit(pipeline.gap(piece.count, piece.cause, piece.estimated))
            case Change():
                if piece.cut:
                    self._cut()
                events = pipeline.change(**piece.fields)
                self._emit(events)
                if any(event.type == "status" for event in events):
                    self._last_status = time.monotonic()  # an empty one would say "silent"

    def _classify(self, data: Data) -> None:
        self._last_data = time.monotonic()
        rate = self.pipeline.stream.sample_rate
        if self.within:
            for tag in data.tags:
                if pmt.eq(tag.key, TAG_KEY):
                    self.within.add_upstream(from_pmt(tag.value), rate)
        if self.saver:
            self.saver.add_samples(self.pipeline.position, data.samples, rate)
        if self._tags != "event":
            self.ports[0].delay = min(round(SHORT_TAG_DELAY_S * rate), MOST_DELAYED)
        self.ports[0].add(data.items, data.tags)
        self.pipeline.hurried = self.backlog.deep
        self._emit(self.pipeline.push(data.samples))

    def _cut(self) -> None:
        self._emit(self.pipeline.flush())
        self.ports[0].release(but=1)
        if self.saver:
            self.saver.cut()

    def tick(self) -> None:
        if not self.backlog.live:
            return
        now = time.monotonic()
        if now - self._last_data > SILENCE_S and not self.backlog.count:
            self._cut()
        if now - self._last_status >= STATUS_EVERY_S:
            self._last_status = now - (now - self._last_status) % STATUS_EVERY_S
            self._emit([self.pipeline.status(**self._queue_fields())])

    def conclude(self) -> None:
        self._cut()
        self._emit(self.pipeline.finish(**self._queue_fields()))

    def samples_an_item(self) -> int:
        return 1

    def _queue_fields(self) -> dict[str, Any]:
        return {"queue": self.backlog.count, "queue_peak": self.backlog.peak}

    def _emit(self, events: list[Event]) -> None:
        rate = self.pipeline.stream.sample_rate
        for event in self.within.filter(events, rate) if self.within else events:
            self._send(event)
            if self.saver:
                self.saver.add_event(event, self.pipeline.stream)
            for listener in self.listeners:
                listener(event)

    def _send(self, event: Event) -> None:
        tagged = event.type == "start" and self._tags != "short"
        message = to_pmt(event) if tagged or self._sends_events else None
        if tagged:
            self._tag(event.decided_at, TAG_KEY, message)
        if self._tags != "event" and event.type in SHORT_TAG_KEYS:
            length = event.sample_count - 1 if event.type == "transmission" else 0
            label = pmt.intern(event.label)
            self._tag(event.sample_start + length, SHORT_TAG_KEYS[event.type], label)
        if self._sends_events:
            self.publish(EVENTS, message)
        if self._sends_bursts and (signal := event.signal):
            if rate := self.burst_rate:
                signal = signal.channel(
                    signal.centre, 0.8 * min(rate, signal.rate), rate, skirt=0.25
                )
            self.publish(BURSTS, to_pdu(event, signal))

    def _tag(self, sample: int, key: Any, value: Any) -> None:
        back = (self.pipeline.received_to - 1 - sample) // self.samples_an_item()
        port = self.ports[0]
        port.tag(Tag(port.added - 1 - max(back, 0), key, value, pmt.PMT_F))


def stream_of(
    model: Model, sample_rate: float | None, frequency: float | None, source: str
) -> Stream:
    trained_at = None if model.card.settings.get("isolate") else model.card.sample_rate
    if (rate := trained_at if sample_rate is None else sample_rate) is None:
        raise RfclassError("the sample rate is not known; give the block its sample_rate")
    return Stream(float(rate), frequency, source or socket.gethostname())
