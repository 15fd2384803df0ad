"""What the two classifier blocks share: the pipeline, run on a backlog's pieces."""

import gc
import logging
import socket
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy.typing as npt
import pmt

from ..errors import RfclassError
from ..models.file import Model, ModelSource, load_model
from ..outputs.sigmf import Saver
from ..pipeline.events import Event
from ..pipeline.pipeline import SKIPPED, Pipeline, Stream
from ..pipeline.within import Within
from .backlog import Change, Data, Gap, Piece, Skip, Tag
from .bridge import Bridge, Reader
from .clock import SILENCE_S
from .messages import TAG_KEY, from_pmt, to_pmt
from .ports import Port

log = logging.getLogger(__name__)

STATUS_EVERY_S = 1.0


class LabellingBridge(Bridge):
    def __init__(
        self,
        name: str,
        pipeline: Pipeline,
        reader: Reader,
        item_type: npt.DTypeLike,
        threshold: float | None,
        more_ports: Sequence[Port] = (),
    ) -> None:
        super().__init__(name, reader, item_type, [Port(item_type), *more_ports])
        self.add_events_port()
        gc.collect()  # after the imports one is due, and it would stall the first labels by 40 ms
        self.pipeline = pipeline
        self.listeners: list[Callable[[Event], None]] = []  # called in the block's own thread
        self.saver: Saver | None = None
        self.within: Within | None = None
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
                self._emit(pipeline.change(**piece.fields))

    def _classify(self, data: Data) -> None:
        self._last_data = time.monotonic()
        if self.within:
            for tag in data.tags:
                if pmt.eq(tag.key, TAG_KEY):
                    self.within.add_upstream(from_pmt(tag.value))
        if self.saver:
            rate = self.pipeline.stream.sample_rate
            self.saver.add_samples(self.pipeline.position, data.samples, rate)
        self.ports[0].add(data.items, data.tags)
        self._emit(self.pipeline.push(data.samples))

    def _cut(self) -> None:
        self._emit(self.pipeline.flush())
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
        port = self.ports[0]
        for event in self.within.filter(events) if self.within else events:
            message = to_pmt(event)
            if event.type == "start":
                back = (self.pipeline.received_to - 1 - event.decided_at) // self.samples_an_item()
                port.tag(Tag(port.added - 1 - back, TAG_KEY, message, pmt.PMT_F))
            self.publish(message)
            if self.saver:
                self.saver.add_event(event, self.pipeline.stream)
            for listener in self.listeners:
                listener(event)


def stream_of(
    model: Model, sample_rate: float | None, frequency: float | None, source: str
) -> Stream:
    if (rate := model.card.sample_rate if sample_rate is None else sample_rate) is None:
        raise RfclassError("the sample rate is not known; give the block its sample_rate")
    return Stream(float(rate), frequency, source or socket.gethostname())
