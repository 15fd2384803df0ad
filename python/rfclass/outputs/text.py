"""Events as people read them: a line each."""

from ..models.card import UNKNOWN
from ..pipeline.events import Event, iso_time
from ..pipeline.pipeline import RETUNE
from ..text import printable

HEADINGS = ("time", "label", "signal", "confidence", "length", "centre", "band", "SNR")


def frequency_text(hertz: float) -> str:
    return f"{hertz / 1e6:.4f} MHz" if abs(hertz) >= 1e7 else f"{hertz / 1e3:+.1f} kHz"


def modulation_text(modulation: str | None, symbol_rate: float | None) -> str:
    """Such as `OOK 2.0 kBd`."""
    name = modulation or ""
    name = name if name in ("tone", "other") else name.upper()
    if not symbol_rate:
        return name
    if symbol_rate < 999.5:
        return f"{name} {symbol_rate:.0f} Bd"
    scale, unit = (1e3, "kBd") if symbol_rate < 999_500 else (1e6, "MBd")
    return f"{name} {symbol_rate / scale:.{int(symbol_rate / scale < 99.95)}f} {unit}"


def signal_text(event: Event) -> str:
    """What the label leaves unsaid: a device's technology, or else the modulation."""
    if event.technology and event.technology not in (UNKNOWN, event.label):
        return event.technology
    return modulation_text(event.modulation, event.symbol_rate)


def columns(event: Event, rate: float | None = None) -> list[str]:
    """A transmission, under `HEADINGS`."""
    duration = event.duration or (rate and event.sample_count / rate)
    return [
        _when(event, rate),
        printable(event.label),
        printable(signal_text(event)),
        "" if event.label == UNKNOWN else f"{event.confidence:.0%}",
        f"{1e3 * duration:.1f} ms" if duration else f"{event.sample_count} S",
        frequency_text((event.freq_lower_edge + event.freq_upper_edge) / 2),
        f"{(event.freq_upper_edge - event.freq_lower_edge) / 1e3:.1f} kHz",
        f"{event.snr_db:.0f} dB",
    ]


def line(event: Event, rate: float | None = None) -> str | None:
    if event.type == "transmission":
        when, label, signal, *rest = columns(event, rate)
        what = f"{label}  {signal}"
        return "{:>12}  {:<26} {:>4} {:>10} {:>14} {:>10} {:>6}".format(when, what, *rest)
    if event.type == "gap" and event.cause != RETUNE:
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
    dropped = f"; {event.dropped} bursts dropped" if event.dropped else ""
    ppm = "" if event.ppm is None else f"; receiver {event.ppm:+.1f} ppm"
    return (
        f"{state}{event.rate / 1e6:.4g} MS/s, load {event.load:.0%}; samples: "
        f"{event.classified} classified, {event.skipped} skipped, {event.lost} lost{dropped}{ppm}"
    )
