"""Run a command's flowgraph on a radio."""

import math
import signal
import threading
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import typer

from ..errors import RfclassError

if TYPE_CHECKING:
    from ..blocks.bridge import Bridge

FIRST_SAMPLE_S = 3.0


def require_gnuradio() -> None:
    if not find_spec("gnuradio.gr"):
        raise RfclassError(
            "a radio needs GNU Radio, which this Python lacks; "
            "install gr-rfclass beside GNU Radio 3.10, or use ./run"
        )


def stop_on_signals() -> threading.Event:
    """From now on Ctrl-C and SIGTERM only set this, so that the run can end in order."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    return stopping


def run_until_done(
    flowgraph: Any, block: "Bridge", seconds: float | None, refresh: Callable[[], None]
) -> None:
    """Run until `block` ends, time is up, or Ctrl-C or SIGTERM comes; then let it flush."""
    stopping = stop_on_signals()
    length_s = math.inf if seconds is None else seconds
    deadline = time.monotonic() + length_s + FIRST_SAMPLE_S
    flowgraph.start()
    try:
        while not (stopping.is_set() or block.concluded.wait(0.02)):
            if block.backlog.peak:  # time counts from the first sample
                deadline = min(deadline, time.monotonic() + length_s)
            if time.monotonic() >= deadline:
                break
            refresh()
    finally:
        block.finish()
        block.concluded.wait()
        flowgraph.stop()
        flowgraph.wait()
    refresh()
    if block.error:
        raise typer.Exit(1)  # the block has logged it
