"""The Label Display block: the stream's side of the Qt widget."""

import contextlib
from collections import deque
from typing import Any

import numpy as np
from gnuradio import gr

from ..errors import RfclassError
from ..outputs.waterfall import Waterfall
from ..pipeline.events import Event
from .backlog import Data, Gap, Piece, Skip
from .bridge import Bridge
from .messages import EVENTS, from_pmt
from .stream_reader import StreamReader

MOST_UNSHOWN = 200  # drawing more between two refreshes would starve the classifier


class LabelDisplay(Bridge):
    """Give it the classifier's input stream and its `events`; put `widget` in a layout."""

    def __init__(
        self, sample_rate: float, frequency: float | None = None, seconds: float = 5.0
    ) -> None:
        try:
            from .display_widget import DisplayWidget
        except ImportError as error:
            raise RfclassError(f"the display needs {error.name}; install pyqtgraph") from error
        reader = StreamReader(sample_rate, frequency, live=True)  # a picture holds nothing up
        super().__init__("rfclass_label_display", reader, np.complex64)
        self.sample_rate, self.frequency, self._seconds = sample_rate, frequency, seconds
        self.waterfall = Waterfall(sample_rate, seconds)
        self._position = 0
        self._inbox = _Inbox()
        self.message_port_register_hier_in("events")
        self.msg_connect(self, "events", self._inbox, "events")
        self.widget = DisplayWidget(self)

    def new_events(self) -> list[Event]:
        return [self._inbox.events.popleft() for _ in range(len(self._inbox.events))]

    def handle(self, piece: Piece) -> None:
        if isinstance(piece, Data):
            self.waterfall.push(piece.samples)
            self._position += len(piece.samples)
        elif isinstance(piece, Gap | Skip):
            self.waterfall.skip(piece.count)
            self._position += piece.count
        elif piece.cut:
            self.sample_rate = piece.fields.get("sample_rate", self.sample_rate)
            self.frequency = piece.fields.get("frequency", self.frequency)
            self.waterfall = Waterfall(self.sample_rate, self._seconds)
            self.waterfall.skip(self._position)


class _Inbox(gr.basic_block):
    def __init__(self) -> None:
        gr.basic_block.__init__(self, "rfclass_display_inbox", None, None)
        self.events: deque[Event] = deque(maxlen=MOST_UNSHOWN)
        self.message_port_register_in(EVENTS)
        self.set_msg_handler(EVENTS, self.handle_event)

    def handle_event(self, message: Any) -> None:
        with contextlib.suppress(ValueError):
            self.events.append(from_pmt(message))
