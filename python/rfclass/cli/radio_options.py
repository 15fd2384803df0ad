"""What the commands that use a radio share."""

import math
import signal
import threading
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import RfclassError
from .options import hertz, positive_hertz

if TYPE_CHECKING:
    from ..blocks.bridge import Bridge

FIRST_SAMPLE_S = 3.0

Args = Annotated[
    str,
    typer.Option(
        "--args", help="The radio: type=b200 or addr=IP for UHD, driver=rtlsdr for SoapySDR."
    ),
]
Frequency = Annotated[
    float, typer.Option("--freq", parser=hertz, metavar="HZ", help="Centre, such as 868.1M.")
]
Rate = Annotated[
    float, typer.Option("--rate", parser=positive_hertz, metavar="HZ", help="Such as 1M.")
]
Gain = Annotated[float | None, typer.Option(metavar="DB", help="Default: the middle of the range.")]
Antenna = Annotated[str, typer.Option(help="Such as RX2 or TX/RX.")]
ClockSource = Annotated[str, typer.Option(help="Such as internal, external or gpsdo.")]
LoOffset = Annotated[
    float | None,
    typer.Option(parser=hertz, metavar="HZ", help="Move the DC spike this far from the centre."),
]
Seconds = Annotated[float | None, typer.Option(min=0, help="Stop after this long.")]


def require_gnuradio() -> None:
    if not find_spec("gnuradio.gr"):
        raise RfclassError(
            "a radio needs GNU Radio, which this Python lacks; "
            "install gr-rfclass beside GNU Radio 3.10, or use ./run"
        )


def run_until_done(
    flowgraph: Any, block: "Bridge", seconds: float | None, refresh: Callable[[], None]
) -> None:
    """Run until `block` ends, time is up, or Ctrl-C or SIGTERM comes; then let it flush."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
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
