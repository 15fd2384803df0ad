"""Pass a driver's samples on only when their frequency is sure, and tag them with the truth.

A driver tags a retune on the next sample that it delivers, which may have been taken long
before. So the gate shuts before each retune, and opens at the first sample that was taken after
the radio had settled.
"""

import math
import threading
import time
from collections import deque

import numpy as np
import pmt
from gnuradio import gr

from .clock import BANDWIDTH_KEY, HOST_TIMED, RADIO_TIMED, RETUNE_KEY, SILENCE_S

BUFFER_S, LEAST_BUFFER, MOST_BUFFER = 0.25, 1 << 17, 1 << 21  # to last through a retune
ROOM = 1 << 15  # samples of output, in each call
TIMING_S = 0.1  # of arrivals, to time a stream by
LAG_SECONDS = 3
CATCHING_UP_S = 0.001


class HostClock:
    """When samples were taken, by the host's monotonic clock: from those that came soonest."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._lags: deque[float] = deque([math.inf], maxlen=LAG_SECONDS)  # the least in each
        self._second_ends = self._last_arrival = 0.0
        self.catching_up = True  # on a backlog, whose samples are older than they seem

    @property
    def is_stale(self) -> bool:
        """Before the first samples, and after a silence in which some may have been lost."""
        return time.monotonic() - self._last_arrival > SILENCE_S

    def arrived(self, position: int) -> None:
        now = self._last_arrival = time.monotonic()
        lag = now - position / self._rate
        self.catching_up = lag < min(self._lags) - CATCHING_UP_S
        if now > self._second_ends:
            self._lags.append(lag)
            self._second_ends = now + 1
        self._lags[-1] = min(self._lags[-1], lag)

    def time_of(self, position: int) -> float:
        return min(self._lags) + position / self._rate


class Gate(gr.basic_block):
    def __init__(self, rate: float, frequency: float, usable: float, has_clock: bool) -> None:
        gr.basic_block.__init__(self, "rfclass_radio_gate", [np.complex64], [np.complex64])
        self.set_tag_propagation_policy(gr.TPP_DONT)
        # Else the scheduler calls `forecast` 16 times whenever the input is empty.
        self.set_output_multiple(ROOM)
        self.set_max_noutput_items(ROOM)
        self.buffer_size = min(max(round(BUFFER_S * rate), LEAST_BUFFER), MOST_BUFFER)
        self.flowing = threading.Event()
        self._rate, self._frequency, self._usable = rate, frequency, usable
        self._host = None if has_clock else HostClock(rate)
        self._lock = threading.Lock()
        self._opens_at = -math.inf
        self._stamp: tuple[int, int, float] | None = None  # a sample, and its time in two parts
        self._unbroken_to: int | None = None  # just past the last sample that was passed on
        self._tags_due = True

    def shut(self) -> None:
        with self._lock:
            self._opens_at = math.inf
            self.flowing.clear()

    def open_at(self, settled: float, frequency: float, usable: float) -> None:
        with self._lock:
            self._opens_at, self._frequency, self._usable = settled, frequency, usable

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [1]

    def general_work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        samples, out, first = input_items[0], output_items[0], self.nitems_read(0)
        stop = first + len(samples)
        tags = self.get_tags_in_range(0, first, stop)
        count = min((tag.offset for tag in tags if tag.offset > first), default=stop) - first
        with self._lock:
            self._read_tags([tag for tag in tags if tag.offset == first], first)
            if self._host:
                self._host.arrived(stop)
            if not self.flowing.is_set() and (unsettled := self._unsettled(first, count)):
                self.consume(0, unsettled)
                return 0
            if self._tags_due or not self.flowing.is_set():
                self._tag(first)
                self.flowing.set()
            count = min(count, len(out))
            self._unbroken_to = first + count
        out[:count] = samples[:count]
        self.consume(0, count)
        return count

    def _read_tags(self, tags: list[gr.tag_t], position: int) -> None:
        if not self._host:
            for tag in tags:
                if str(tag.key) == "rx_time":
                    whole, fraction = pmt.to_python(tag.value)
                    self._stamp, self._tags_due = (position, whole, fraction), True
        elif self._host.is_stale or (tags and self.flowing.is_set()):  # such tags mean an overflow
            self._host, self._stamp, self._unbroken_to = HostClock(self._rate), None, None
            self._opens_at = max(self._opens_at, time.monotonic() + TIMING_S)
            self.flowing.clear()

    def _unsettled(self, first: int, count: int) -> int:
        """How many of these samples were taken too early."""
        if self._host and self._host.catching_up:
            return count
        taken = self._host.time_of(first) if self._host else sum(self._stamped(first))
        return math.ceil(min(max((self._opens_at - taken) * self._rate, 0), count))

    def _stamped(self, position: int) -> tuple[int, float]:
        stamped, whole, fraction = self._stamp or (0, 0, 0.0)
        more, fraction = divmod(fraction + (position - stamped) / self._rate, 1)
        return whole + int(more), fraction

    def _tag(self, position: int) -> None:
        if self._host and not self._stamp:
            self._stamp = position, 0, self._host.time_of(position) + time.time() - time.monotonic()
        whole, fraction = self._stamped(position)
        values = {
            "rx_time": pmt.make_tuple(pmt.from_uint64(whole), pmt.from_double(fraction)),
            "rx_rate": pmt.from_double(self._rate),
            "rx_freq": pmt.from_double(self._frequency),
            BANDWIDTH_KEY: pmt.from_double(self._usable * self._rate),
        }
        if self._unbroken_to is not None and not self.flowing.is_set():
            values[RETUNE_KEY] = pmt.from_double((position - self._unbroken_to) / self._rate)
        signature = pmt.intern(HOST_TIMED if self._host else RADIO_TIMED)
        for key, value in values.items():
            self.add_item_tag(0, self.nitems_written(0), pmt.intern(key), value, signature)
        self._tags_due = False
