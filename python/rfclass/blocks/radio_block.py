"""The Radio Source block: a radio with a watchdog."""

import logging
import tempfile
import threading
import time
from dataclasses import replace

import numpy as np
import pmt
from gnuradio import blocks, gr, zeromq

from ..errors import RfclassError
from .bridge import IN_USE
from .radio_process import POLL_MS, RadioProcess
from .radios import RadioSettings, is_soapy

log = logging.getLogger(__name__)

HEARTBEAT_S = 0.1
RESTART_AFTER_S = 0.8
REOPEN_AFTER_S = 3.0
NOTEWORTHY = {"sample_rate": 1e-3, "frequency": 10.0, "gain": 1.0}  # off from what was asked


class RadioSource(gr.hier_block2):
    """Complex samples from UHD or, if `args` has `driver=`, from SoapySDR.

    `sample_rate`, `frequency` and `gain` are what the radio gave. A radio that falls silent
    is restarted, and then reopened for as long as it takes.
    """

    sample_rate: float
    frequency: float
    gain: float

    def __init__(
        self,
        args: str,
        frequency: float,
        sample_rate: float,
        gain: float | None = None,
        antenna: str = "",
        clock_source: str = "",
        lo_offset: float = 0.0,
    ) -> None:
        size = gr.sizeof_gr_complex
        signatures = gr.io_signature(0, 0, 0), gr.io_signature(1, 1, size)
        gr.hier_block2.__init__(self, "rfclass_radio_source", *signatures)
        self._settings = RadioSettings(
            args, frequency, sample_rate, gain, antenna, clock_source, lo_offset
        )
        self._folder = tempfile.TemporaryDirectory(prefix="rfclass-")
        self._endpoint = f"ipc://{self._folder.name}/samples"
        self._lock = threading.Lock()  # one command at a time
        self._receiver = zeromq.pull_source(size, 1, self._endpoint, POLL_MS, True)
        self._open()
        self._thinner = blocks.keep_one_in_n(size, max(round(HEARTBEAT_S * self.sample_rate), 1))
        self._thinner.set_tag_propagation_policy(gr.TPP_DONT)
        self.watchdog = _Watchdog(self)
        self.connect(self._receiver, self._thinner, self.watchdog)
        self._tagger = _Tagger(self) if is_soapy(args) else None
        self.connect(*filter(None, (self._receiver, self._tagger, self)))
        IN_USE.add(self)

    def set_frequency(self, frequency: float) -> None:
        self._settings = replace(self._settings, frequency=frequency)
        self.command("tune", frequency)

    def set_gain(self, gain: float) -> None:
        self._settings = replace(self._settings, gain=gain)
        self.command("set_gain", gain)

    def command(self, name: str, *arguments: float) -> bool:
        """A setting that the radio misses is applied when it is reopened."""
        with self._lock:
            try:
                self._adopt(self._process.ask(name, *arguments))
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

    def _open(self) -> None:
        with self._lock:
            self._process = RadioProcess(self._settings, self._endpoint)
            self._adopt(self._process.wait_until_open())

    def _adopt(self, actual: dict[str, float]) -> None:
        for name, value in actual.items():
            asked = getattr(self._settings, name)
            news = value != self.__dict__.get(name)
            if news and asked is not None and abs(value - asked) > NOTEWORTHY[name]:
                what = name.replace("_", " ")
                log.warning("The radio gave a %s of %.10g, not %.10g", what, value, asked)
            setattr(self, name, value)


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


class _Tagger(gr.sync_block):
    """Gives a Soapy radio the rx_rate and rx_freq tags that a USRP has."""

    def __init__(self, radio: RadioSource) -> None:
        gr.sync_block.__init__(self, "rfclass_radio_tagger", [np.complex64], [np.complex64])
        self._radio, self._told = radio, dict[str, float]()

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        now = {"rx_rate": self._radio.sample_rate, "rx_freq": self._radio.frequency}
        for key, value in now.items() - self._told.items():
            tag = pmt.intern(key), pmt.from_double(value), pmt.intern("rfclass_radio_source")
            self.add_item_tag(0, self.nitems_written(0), *tag)
        self._told = now
        output_items[0][:] = input_items[0]
        return len(output_items[0])
