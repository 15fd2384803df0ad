"""Events as people read them: a line each, and a summary."""

from collections import defaultdict, deque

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


class _Tally:
    """Airtime is a sum; time in which several are on the air is busy only once."""

    def __init__(self) -> None:
        self.count, self.airtime_s, self.busy_s = 0, 0.0, 0.0
        self._spans: deque[tuple[float, float]] = deque(maxlen=1000)  # the latest busy ones

    def add(self, start: float, stop: float) -> None:
        """Transmissions come about in the order of their ends."""
        self.count += 1
        self.airtime_s += stop - start
        later = []
        while self._spans and self._spans[-1][1] > start:
            span = self._spans.pop()
            if span[0] > stop:
                later.append(span)
            else:
                self.busy_s -= span[1] - span[0]
                start, stop = min(start, span[0]), max(stop, span[1])
        self.busy_s += stop - start
        self._spans += [(start, stop), *reversed(later)]


class Summary:
    """Count, airtime and duty cycle for each label."""

    HEADINGS = ("label", "count", "airtime", "duty cycle")

    def __init__(self) -> None:
        self._tallies: dict[str, _Tally] = defaultdict(_Tally)
        self._heard_s, self._classified = 0.0, 0
        self._origin_s = 0.0  # of the present recording, when several are laid end to end

    def add(self, event: Event, rate: float) -> None:
        if event.type == "transmission":
            start = self._origin_s + event.sample_start / rate
            self._tallies[event.label].add(start, start + event.sample_count / rate)
        elif event.type == "status":
            self._heard_s += (event.classified - self._classified) / rate
            self._classified = 0 if event.final else event.classified
            self._origin_s += event.final * (event.sample_start + event.sample_count) / rate

    def rows(self) -> list[tuple[str, ...]]:
        return [
            (
                printable(label),
                str(tally.count),
                f"{tally.airtime_s:.3f} s",
                f"{tally.busy_s / self._heard_s:.2%}" if self._heard_s else "",
            )
            for label, tally in sorted(self._tallies.items(), key=lambda item: -item[1].airtime_s)
        ]

    def text(self) -> str:
        if not self._tallies:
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
