"""`rfclass record`"""

import logging
import time
from datetime import datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..text import file_name, printable
from . import radio_options as radio
from .radio_run import require_gnuradio, run_until_done

if TYPE_CHECKING:
    from ..blocks.recorder_block import Meter

log = logging.getLogger(__name__)

METER_EVERY_S, METER_RANGE_DB, METER_WIDTH = 0.25, 80, 30


def record(
    label: Annotated[str, typer.Option(help="What is being recorded; it names the folder.")],
    args: radio.Args,
    freq: radio.Frequency,
    rate: radio.Rate,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The set to add to.")
    ] = Path("recordings"),
    seconds: radio.Seconds = None,
    gain: radio.Gain = None,
    antenna: radio.Antenna = "",
    clock_source: radio.ClockSource = "",
    lo_offset: radio.LoOffset = 0.0,
    format: Annotated[str, typer.Option(help="cf32, or cs16 for half the size.")] = "cf32",
) -> None:
    """Record a radio to DIR/LABEL/, as SigMF that `train` reads."""
    require_gnuradio()
    from gnuradio import gr
    from rich.console import Console
    from rich.live import Live

    from ..blocks.radio_block import RadioSource
    from ..blocks.recorder_block import Recorder
    from ..recordings import SigmfWriter
    from .unblocked import unblocked

    source = RadioSource(args, freq, rate, gain, antenna, clock_source, lo_offset)
    stem = output / file_name(label) / f"{datetime.now(timezone.utc):%Y%m%dT%H%M%S_%fZ}"
    hardware = f"{args}, gain {source.gain:g} dB"
    with (
        unblocked(),
        SigmfWriter(
            stem,
            source.sample_rate,
            source.frequency,
            format=format,
            hardware=hardware,
            serial=source.serial,
        ) as writer,
        Live(console=Console(stderr=True), auto_refresh=False, transient=True) as screen,
    ):
        most = None if seconds is None else round(seconds * source.sample_rate)
        recorder, shown = Recorder(writer, source.frequency, most), time.monotonic()

        def refresh() -> None:
            nonlocal shown
            if time.monotonic() - shown > METER_EVERY_S:
                shown, length_s = time.monotonic(), writer.sample_count / writer.sample_rate
                screen.update(_meter_text(recorder.take_meter(), length_s), refresh=True)

        flowgraph = gr.top_block("rfclass record")
        flowgraph.connect(source, recorder)
        run_until_done(flowgraph, recorder, None, refresh)

    recorder.take_meter()
    log.info("Recorded %d samples; %d were lost", writer.sample_count, recorder.lost)
    if recorder.clipped:
        log.warning("The signal clipped %d times; lower --gain and record again", recorder.clipped)
    print(printable(str(writer.metadata_path)))


def _meter_text(meter: "Meter", length_s: float) -> str:
    filled = min(max(round(METER_WIDTH * (1 + meter.peak_db / METER_RANGE_DB)), 0), METER_WIDTH)
    level = f"peak {meter.peak_db:4.0f}, mean {meter.mean_db:4.0f} dBFS"
    warning = " [red]CLIPPING[/red]" if meter.clipped else ""
    return f"{length_s:7.1f} s |{'#' * filled:<{METER_WIDTH}}| {level}{warning}"
