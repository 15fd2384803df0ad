"""Events as people read them: a line each, and a summary."""

from collections import Counter

from ..text import printable
from .events import Event, iso_time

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


class Summary:
    """Count, airtime and duty cycle for each label."""

    HEADINGS = ("label", "count", "airtime", "duty cycle")

    def __init__(self) -> None:
        self._counts, self._airtime_s = Counter[str](), dict[str, float]()
        self._heard_s, self._classified = 0.0, 0

    def add(self, event: Event, rate: float) -> None:
        if event.type == "transmission":
            self._counts[event.label] += 1
            before = self._airtime_s.get(event.label, 0.0)
            self._airtime_s[event.label] = before + event.sample_count / rate
        elif event.type == "status":
            self._heard_s += (event.classified - self._classified) / rate
            self._classified = 0 if event.final else event.classified

    def rows(self) -> list[tuple[str, ...]]:
        return [
            (
                printable(label),
                str(self._counts[label]),
                f"{airtime:.3f} s",
                f"{airtime / self._heard_s:.2%}" if self._heard_s else "",
            )
            for label, airtime in sorted(self._airtime_s.items(), key=lambda item: -item[1])
        ]

    def text(self) -> str:
        if not self._counts:
            return f"No transmission in {self._heard_s:.3g} s."
        rows = [self.HEADINGS, *self.rows()]
        width = max(len(row[0]) for row in rows)
        return "\n".join(f"{a:<{width}} {b:>7} {c:>11} {d:>11}" for a, b, c, d in rows)


def status(event: Event) -> str:
    state = "" if event.sample_count or event.final else "THE RADIO IS SILENT. "
    return (
        f"{state}{event.rate / 1e6:.4g} MS/s, load {event.load:.0%}; samples: "
        f"{event.classified} classified, {event.skipped} skipped, {event.lost} lost"
    )
