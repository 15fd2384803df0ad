"""Events as people read them: a line each."""

from ..pipeline.events import Event, iso_time
from ..text import printable

HEADINGS = ("time", "label", "confidence", "length", "centre", "band", "SNR")


def frequency_text(hertz: float) -> str:
    return f"{hertz / 1e6:.4f} MHz" if abs(hertz) >= 1e7 else f"{hertz / 1e3:+.1f} kHz"


def columns(event: Event, rate: float | None) -> list[str]:
    """A transmission, under `HEADINGS`."""
    return [
        _when(event, rate),
        printable(event.label),
        f"{event.confidence:.0%}",
        f"{1e3 * event.sample_count / rate:.1f} ms" if rate else f"{event.sample_count} S",
        frequency_text((event.freq_lower_edge + event.freq_upper_edge) / 2),
        f"{(event.freq_upper_edge - event.freq_lower_edge) / 1e3:.1f} kHz",
        f"{event.snr_db:.0f} dB",
    ]


def line(event: Event, rate: float | None) -> str | None:
    if event.type == "transmission":
        return "{:>12}  {:<14} {:>4} {:>11} {:>14} {:>10} {:>6}".format(*columns(event, rate))
    if event.type == "gap":
        about = "about " if event.estimated else ""
        cause = printable(event.cause)
        return f"{_when(event, rate):>12}  gap of {about}{event.sample_count} samples ({cause})"
    return None


def _when(event: Event, rate: float | None) -> str:
    if event.time is not None:
        return iso_time(event.time)[:-4] + "Z"
    return f"{event.sample_start / rate:.4f} s" if rate else str(event.sample_start)


def status(event: Event) -> str:
    state = "" if event.sample_count or event.final else "THE RADIO IS SILENT. "
    return (
        f"{state}{event.rate / 1e6:.4g} MS/s, load {event.load:.0%}; samples: "
        f"{event.classified} classified, {event.skipped} skipped, {event.lost} lost"
    )
