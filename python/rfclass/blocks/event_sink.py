"""What the blocks that publish events share."""

import logging
import time
from typing import Any

from gnuradio import gr

from ..outputs import Output
from .bridge import IN_USE, STOP_S
from .messages import EVENTS, from_pmt

log = logging.getLogger(__name__)


class EventSink(gr.basic_block):
    """Hands the events that reach its port `events` to an output, which is open while it runs."""

    def __init__(self, name: str) -> None:
        gr.basic_block.__init__(self, name, None, None)
        self.output: Output | None = None
        self._unfinished: set[str] = set()  # sources whose final status is still to come
        self.message_port_register_in(EVENTS)
        self.set_msg_handler(EVENTS, self.handle_event)
        IN_USE.add(self)

    def open_output(self) -> Output:
        raise NotImplementedError

    def start(self) -> bool:
        self.output = self.output or self.open_output()
        IN_USE.add(self)
        return True

    def handle_event(self, message: Any) -> None:
        try:
            event = from_pmt(message)
        except ValueError as error:
            log.warning("%s: ignored a message: %s", self.name(), error)
            return
        (self._unfinished.discard if event.final else self._unfinished.add)(event.source)
        assert self.output
        self.output.add(event)

    def stop(self) -> bool:
        """All blocks stop at once, so wait for the classifiers to flush their last events."""
        deadline = time.monotonic() + 2 * STOP_S
        while self.nmsgs(EVENTS) or (self._unfinished and time.monotonic() < deadline):
            if self.nmsgs(EVENTS):
                self.handle_event(self.delete_head_nowait(EVENTS))
            else:
                time.sleep(0.002)
        self._unfinished.clear()
        if self.output:
            self.output.close()
        self.output = None
        IN_USE.discard(self)
        return True
