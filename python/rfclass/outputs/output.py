"""The one interface of outputs."""

import logging
import queue
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import ExitStack
from typing import TypeVar

from ..errors import RfclassError
from ..pipeline.events import Event

log = logging.getLogger(__name__)

MOST_WAITING, MOST_WAITING_BYTES = 100_000, 1 << 27
FLUSH_S = 0.25
CLOSE_S = 2.5

AnyOutput = TypeVar("AnyOutput", bound="Output")


class Output(ABC):
    """Takes every event, in order, and picks those that it needs."""

    @abstractmethod
    def add(self, event: Event) -> None: ...

    def flush(self) -> None:  # noqa: B027
        """Make what was added so far last."""

    def close(self) -> None:
        self.flush()

    def __enter__(self: AnyOutput) -> AnyOutput:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Outputs(Output):
    """Several as one."""

    def __init__(self, outputs: Iterable[Output] = ()) -> None:
        self.outputs = list(outputs)

    def add(self, event: Event) -> None:
        for output in self.outputs:
            output.add(event)

    def flush(self) -> None:
        for output in self.outputs:
            output.flush()

    def close(self) -> None:
        with ExitStack() as stack:
            for output in self.outputs:
                stack.callback(output.close)


class Queued(Output):
    """Runs an output in a thread, so that a slow or failing one costs events but no samples."""

    def __init__(self, output: Output, name: str) -> None:
        self._output, self._name = output, name
        self._waiting: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self._bytes_in = self._bytes_out = 0  # each is written by one thread only
        self._closing = threading.Event()
        self._last_error = ""
        self.dropped = 0
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def add(self, event: Event) -> None:
        held = self._bytes_in - self._bytes_out
        if self._waiting.qsize() >= MOST_WAITING or held > MOST_WAITING_BYTES:
            self.dropped += 1
        else:
            self._bytes_in += _sample_bytes(event)
            self._waiting.put(event)

    def close(self) -> None:
        self._closing.set()
        self._thread.join(CLOSE_S)
        if missed := self.dropped + self._waiting.qsize():
            log.warning("%s was too slow, and missed %d events", self._name, missed)
        elif self._thread.is_alive():
            log.warning("%s did not finish in time; it may lack the last events", self._name)

    def _run(self) -> None:
        closing = False
        while not closing:
            closing = self._closing.wait(FLUSH_S)
            for _ in range(self._waiting.qsize()):
                event = self._waiting.get()
                self._bytes_out += _sample_bytes(event)
                try:
                    self._output.add(event)
                except (RfclassError, OSError) as error:
                    self._complain(error)
            try:
                self._output.close() if closing else self._output.flush()
            except (RfclassError, OSError) as error:
                self._complain(error)

    def _complain(self, error: Exception) -> None:
        if str(error) != self._last_error:
            log.warning("%s", error)
        self._last_error = str(error)


def _sample_bytes(event: Event) -> int:
    return event.signal.samples.nbytes if event.signal else 0
