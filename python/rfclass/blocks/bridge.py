"""The shape of every block here that takes a stream: a sink, a backlog and a source.

A plain GNU Radio block is stopped without notice when its input ends, too late to send
anything more. Here the sink's end is just the backlog's end, so the source can still deliver
the last event. And since the work is done in the source's thread, the sink never holds a
radio up.
"""

import logging
import threading
import time
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import numpy.typing as npt
import pmt
from gnuradio import blocks, gr

from ..errors import RfclassError
from .backlog import Backlog, Piece, Tag
from .ports import Port

log = logging.getLogger(__name__)

POLL_S = 0.05  # the longest that a thread stays out of the scheduler's reach
STOP_S = 1.0
BUFFER_BYTES = 1 << 22  # GNU Radio's usual 64 kB would mean a Python call every 4096 samples
LEAST_PIECE_BYTES = 1 << 19
BATCH_S, LEAST_BATCH, MOST_BATCH = 0.1, 1 << 10, 1 << 19
# The scheduler rests a source that gave nothing for 250 ms, so ours always gives one of these.
PULSE = np.dtype(np.uint8)
WORK_DONE, WORK_CALLED_PRODUCE = -1, -2

# GNU Radio does not keep Python blocks alive, and crashes on one that has been collected.
IN_USE: set[object] = set()


class Reader(Protocol):
    """Turns what arrives into pieces for the backlog."""

    live: bool

    def read(self, items: np.ndarray, tags: list[Tag]) -> list[Piece]: ...

    def finish(self) -> list[Piece]: ...


class Bridge(gr.hier_block2):
    """Subclasses do their work in `handle`, `tick` and `conclude`, and write to `ports`."""

    def __init__(
        self, name: str, reader: Reader, input_type: npt.DTypeLike, ports: Sequence[Port] = ()
    ) -> None:
        sizes = [port.dtype.itemsize for port in ports]
        gr.hier_block2.__init__(
            self,
            name,
            gr.io_signature(1, 1, np.dtype(input_type).itemsize),
            gr.io_signature.makev(len(sizes), len(sizes), sizes or [0]),
        )
        self.reader, self.backlog = reader, Backlog()
        self.ports = list(ports)
        self.batch = LEAST_BATCH  # the samples that it handles in about BATCH_S
        self.error: Exception | None = None  # what ended the run, if anything did
        self.concluded = threading.Event()
        self._intake = _Intake(self, name, np.dtype(input_type))
        self._outlet = _Outlet(self, name)
        self.connect(self, self._intake)
        # With these, each output may be left unconnected.
        self._drains = [blocks.null_sink(size) for size in [*sizes, PULSE.itemsize]]
        for index, drain in enumerate(self._drains):
            self.connect((self._outlet, index), drain)
            if index < len(ports):
                self.connect((self._outlet, index), (self, index))
        IN_USE.add(self)

    def begin(self) -> None:
        """The flowgraph is starting."""

    def handle(self, piece: Piece) -> None:
        raise NotImplementedError

    def tick(self) -> None:
        """Called after each piece, and 20 times a second while there is none."""

    def conclude(self) -> None:
        """The stream has ended, or the flowgraph is stopping."""

    def finish(self) -> None:
        """End the stream here, as the end of a file would."""
        self.backlog.end(self.reader.finish)

    def add_message_port(self, port: Any) -> None:
        self._outlet.message_port_register_out(port)
        self.message_port_register_hier_out(str(port))
        self.msg_connect(self._outlet, str(port), self, str(port))

    def is_connected(self, port: Any) -> bool:
        """Known once the flowgraph has started."""
        return not pmt.is_null(self._outlet.message_subscribers(port))

    def publish(self, port: Any, message: Any) -> None:
        self._outlet.message_port_pub(port, message)

    def fail(self, error: Exception) -> None:
        """GNU Radio would hang on an exception, so we end the run ourselves."""
        self.error = self.error or error
        log.error("%s: %s", self.name(), error, exc_info=not isinstance(error, RfclassError))


class _Intake(gr.sync_block):
    def __init__(self, bridge: Bridge, name: str, dtype: np.dtype) -> None:
        gr.sync_block.__init__(self, f"{name}_intake", [dtype], None)
        self._bridge = bridge
        self._most = max(BUFFER_BYTES // 2 // dtype.itemsize, 1)
        # The scheduler sizes the buffer before this block by it; start() takes it back.
        self.set_relative_rate(1, self._most)
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self.set_max_noutput_items(self._most)  # a flowgraph's own small limit costs us a call each

    def start(self) -> bool:
        self.set_relative_rate(1, 1)
        self._backlog = self._bridge.backlog  # this run's
        return True

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        bridge, items = self._bridge, input_items[0][: self._most]
        wanted_bytes = max(bridge.batch * gr.sizeof_gr_complex, LEAST_PIECE_BYTES)
        items = items[: max(wanted_bytes // items[0].nbytes, 1)]
        if not self._backlog.has_room(POLL_S):
            return 0
        if self._backlog.ended:
            return WORK_DONE
        first = self.nitems_read(0)
        tags = [
            Tag(tag.offset - first, tag.key, tag.value, tag.srcid)
            for tag in self.get_tags_in_range(0, first, first + len(items))
        ]
        try:
            pieces = bridge.reader.read(items.copy(), sorted(tags, key=lambda tag: tag.offset))
        except Exception as error:
            bridge.fail(error)
            return WORK_DONE
        self._backlog.live = bridge.reader.live
        self._backlog.put(*pieces)
        return len(items)

    def stop(self) -> bool:
        self._backlog.end(self._bridge.reader.finish)
        return True


class _Outlet(gr.basic_block):
    def __init__(self, bridge: Bridge, name: str) -> None:
        gr.basic_block.__init__(self, name, None, [*(port.dtype for port in bridge.ports), PULSE])
        self._bridge, self._concluded = bridge, bridge.concluded
        self.set_max_noutput_items(MOST_BATCH)
        # The shortest buffer, counted in items, limits what one call may write to all of them.
        widest = max([port.dtype.itemsize for port in bridge.ports], default=BUFFER_BYTES)
        for index in range(len(bridge.ports) + 1):
            self.set_min_output_buffer(index, max(BUFFER_BYTES // widest, 2))

    def start(self) -> bool:
        self._concluded.clear()
        IN_USE.add(self._bridge)
        self._bridge.begin()
        return True

    def general_work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        ports = self._bridge.ports
        if not self._concluded.is_set() and not any(port.ready for port in ports):
            self._step()
        if self._concluded.is_set():
            for port in ports:
                port.release()
            if not any(port.ready for port in ports):
                return WORK_DONE
        for index, (port, out) in enumerate(zip(ports, output_items, strict=False)):
            skew = self.nitems_written(index) - port.sent  # a new buffer counts from 0 again
            count, tags = port.send(out)
            for tag in tags:
                self.add_item_tag(index, tag.offset + skew, tag.key, tag.value, tag.srcid)
            self.produce(index, count)
        self.produce(len(ports), 1)
        return WORK_CALLED_PRODUCE

    def stop(self) -> bool:
        """On a stop from outside, work off what has been taken in, and flush."""
        bridge, deadline = self._bridge, time.monotonic() + STOP_S
        bridge.finish()
        while not self._concluded.is_set():
            if time.monotonic() > deadline:
                bridge.backlog.give_up()
            self._step()
            for port in bridge.ports:
                port.clear()
        bridge.backlog = Backlog()  # for a restart
        IN_USE.discard(bridge)
        return True

    def _step(self) -> None:
        bridge = self._bridge
        try:
            if bridge.backlog.exhausted:
                bridge.conclude()
                self._concluded.set()
                return
            if piece := bridge.backlog.take(bridge.batch, POLL_S):
                began = time.monotonic()
                bridge.handle(piece)
                slow = time.monotonic() - began > BATCH_S
                batch = bridge.batch // 4 if slow else bridge.batch * 2
                bridge.batch = min(max(batch, LEAST_BATCH), MOST_BATCH)
            bridge.tick()
        except Exception as error:
            bridge.fail(error)
            bridge.finish()
            self._concluded.set()
