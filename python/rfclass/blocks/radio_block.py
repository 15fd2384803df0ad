"""The Radio Source block: a radio with a watchdog, on one frequency or sweeping."""

import logging
import math
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from gnuradio import blocks, gr, zeromq

from ..errors import RfclassError
from .bridge import IN_USE
from .radio_process import POLL_MS, RadioProcess
from .radios import RadioSettings
from .sweep import DWELL_S, Plan, Sweep, Tuning

log = logging.getLogger(__name__)

HEARTBEAT_S = 0.1
RESTART_AFTER_S = 0.8
REOPEN_AFTER_S = 3.0
NOTEWORTHY = {"sample_rate": 1e-3, "frequency": 10.0, "gain": 1.0}  # off from what was asked


class RadioSource(gr.hier_block2):
    """Complex samples from UHD or, if `args` has `driver=`, from SoapySDR.

    `frequency` is a centre, a list of centres, or text such as "902M:928M". A sweep stays
    `dwell` seconds at each step, and a little longer while `on_air()` is true.

    `sample_rate`, `frequency` and `gain` are what the radio gave. A radio that falls silent
    is restarted, and then reopened for as long as it takes.
    """

    sample_rate: float
    frequency: float
    gain: float
    serial: str | None

    def __init__(
        self,
        args: str,
        frequency: Tuning,
        sample_rate: float,
        gain: float | None = None,
        antenna: str = "",
        clock_source: str = "",
        lo_offset: float = 0.0,
        dwell: float = DWELL_S,
        on_air: Callable[[], bool] | None = None,
    ) -> None:
        size = gr.sizeof_gr_complex
        signatures = gr.io_signature(0, 0, 0), gr.io_signature(1, 1, size)
        gr.hier_block2.__init__(self, "rfclass_radio_source", *signatures)
        plan = Plan.of(frequency, sample_rate)
        self.sweep = Sweep(self._tune, plan, dwell, on_air)
        self._settings = RadioSettings(
            args,
            plan.centres[0],
            sample_rate,
            _checked(gain),
            antenna,
            clock_source,
            lo_offset,
            plan.usable,
        )
        self._folder = tempfile.TemporaryDirectory(prefix="rfclass-")
        self._endpoint = f"ipc://{self._folder.name}/samples"
        self._lock = threading.Lock()  # one command at a time
        self._said: set[str] = set()
        self._receiver = zeromq.pull_source(size, 1, self._endpoint, POLL_MS, True)
        self._open()
        if Plan.of(frequency, self.sample_rate) != plan:  # the radio gave another rate
            self.set_frequency(frequency)
        self._thinner = blocks.keep_one_in_n(size, max(round(HEARTBEAT_S * self.sample_rate), 1))
        self._thinner.set_tag_propagation_policy(gr.TPP_DONT)
        self.watchdog = _Watchdog(self)
        self.connect(self._receiver, self._thinner, self.watchdog)
        self.connect(self._receiver, self)
        IN_USE.add(self)

    def set_frequency(self, frequency: Tuning) -> None:
        self.sweep.follow(Plan.of(frequency, self.sample_rate))

    def set_gain(self, gain: float) -> None:
        self._settings = replace(self._settings, gain=_checked(gain))
        self.command("set_gain", gain, gain=gain)

    def command(self, name: str, *arguments: float, **asked: float) -> bool:
        """A setting that the radio misses is applied when it is reopened."""
        with self._lock:
            try:
                self._adopt(self._process.ask(name, *arguments), asked)
            except RfclassError as error:
                log.debug("%s", error)
                return False
        return True

    def reopen(self) -> bool:
        self._process.close(patience_s=0)
        try:
            self._open()
        except RfclassError as error:
            log.debug("%s", error)
            return False
        return self.command("start")

    def close(self, patience_s: float = 2.0) -> None:
        self._process.close(patience_s)

    def _tune(self, frequency: float, usable: float) -> None:
        self._settings = replace(self._settings, frequency=frequency, usable=usable)
        self.command("tune", frequency, usable, frequency=frequency)

    def _open(self) -> None:
        with self._lock:
            settings = self._settings
            self._process = RadioProcess(settings, self._endpoint)
            self._adopt(self._process.wait_until_open(), asdict(settings))

    def _adopt(self, state: dict[str, Any], asked: dict[str, Any]) -> None:
        """Take over what the radio gave, and say once where that is not what was asked."""
        self.serial, warnings = state["serial"], state["warnings"]
        for name, tolerance in NOTEWORTHY.items():
            wanted, value = asked.get(name), state[name]
            setattr(self, name, value)
            if wanted is not None and abs(value - wanted) > tolerance:
                what = name.replace("_", " ")
                warnings.append(f"The radio gave a {what} of {value:.10g}, not {wanted:.10g}")
        for warning in warnings:
            if warning not in self._said:
                log.warning("%s", warning)
        self._said.update(warnings)


def _checked(gain: float | None) -> float | None:
    if gain is not None and not math.isfinite(gain):
        raise RfclassError(f"the gain is {gain}; give it in dB, such as 30")
    return gain


class _Watchdog(gr.sync_block):
    """Hears a sample ten times a second. Its start and stop are the radio's."""

    def __init__(self, radio: RadioSource) -> None:
        gr.sync_block.__init__(self, "rfclass_watchdog", [np.complex64], None)
        self._radio, self._stopping = radio, threading.Event()
        self._heard, self._silent = time.monotonic(), False

    def start(self) -> bool:
        self._stopping.clear()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()
        return True

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        if self._silent:
            log.warning("The radio is back")
        self._heard, self._silent = time.monotonic(), False
        return len(input_items[0])

    def stop(self) -> bool:
        self._stopping.set()
        while self._thread.is_alive():  # closing cuts short an attempt to reopen
            self._radio.close(patience_s=0 if self._silent else 2.0)
            self._thread.join(HEARTBEAT_S)
        self._radio.close()
        return True

    def _watch(self) -> None:
        working = self._radio.command("start")
        self._heard = time.monotonic()
        self._radio.sweep.start(self._stopping)
        while not self._stopping.wait(HEARTBEAT_S):
            silence = time.monotonic() - self._heard
            if not working or silence > REOPEN_AFTER_S:
                log.warning("The radio is silent; reopening it")
                self._silent = True
                while not (self._stopping.is_set() or self._radio.reopen()):
                    self._stopping.wait(HEARTBEAT_S)
                working, self._heard = True, time.monotonic()
            elif silence > RESTART_AFTER_S and not self._silent:
                log.warning("The radio is silent; restarting its stream")
                self._silent = True
                working = self._radio.command("restart")
