"""What a run's transmissions add up to, band by band and label by label."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

from ..pipeline.events import Event
from ..text import aligned, printable

Band = tuple[float | None, float]  # its centre and its sample rate


@dataclass
class _Totals:
    count: int = 0
    airtime_s: float = 0.0
    busy_s: float = 0.0  # time in which several are on the air counts only once


class _Busy:
    """The latest stretches of time in which a label was on the air."""

    def __init__(self) -> None:
        self._spans: deque[tuple[float, float]] = deque(maxlen=1000)

    def add(self, start: float, stop: float) -> float:
        """The time that it adds. Transmissions come about in the order of their ends."""
        later, known = [], 0.0
        while self._spans and self._spans[-1][1] > start:
            span = self._spans.pop()
            if span[0] > stop:
                later.append(span)
            else:
                known += span[1] - span[0]
                start, stop = min(start, span[0]), max(stop, span[1])
        self._spans += [(start, stop), *reversed(later)]
        return stop - start - known


@dataclass
class _Run:
    """One recording or sensor. Its transmissions wait for the status that names their band."""

    waiting: dict[str, _Totals] = field(default_factory=lambda: defaultdict(_Totals))
    busy: dict[str, _Busy] = field(default_factory=lambda: defaultdict(_Busy))
    status: Event = field(default=Event("status", 0, 0))


class Summary:
    """Count, airtime and duty cycle for each label in each band, and what was not heard."""

    HEADINGS = ("label", "count", "airtime", "duty cycle")

    def __init__(self) -> None:
        self._runs: dict[str, _Run] = defaultdict(_Run)
        self._totals: dict[tuple[Band, str], _Totals] = defaultdict(_Totals)
        self._heard_s: dict[Band, float] = defaultdict(float)
        self._missed, self._missed_s = Counter[str](), defaultdict[str, float](float)

    def add(self, event: Event, rate: float) -> None:
        if event.type == "transmission":
            run, start = self._runs[event.source], event.sample_start / rate
            totals, duration = run.waiting[event.label], event.sample_count / rate
            totals.count += 1
            totals.airtime_s += duration
            totals.busy_s += run.busy[event.label].add(start, start + duration)
        elif event.type == "status":
            self._add_status(event, event.rate or rate)

    def _add_status(self, status: Event, rate: float) -> None:
        run, band = self._runs[status.source], (status.frequency, rate)
        self._heard_s[band] += (status.classified - run.status.classified) / rate
        for name in ("skipped", "lost", "dropped"):
            more = getattr(status, name) - getattr(run.status, name)
            self._missed[name] += more
            self._missed_s[name] += more / rate
        for label, waiting in run.waiting.items():
            totals = self._totals[band, label]
            totals.count += waiting.count
            totals.airtime_s += waiting.airtime_s
            totals.busy_s += waiting.busy_s
        run.waiting.clear()
        run.status = status
        if status.final:
            del self._runs[status.source]

    def rows(self) -> list[tuple[str, ...]]:
        """The busiest first. With several bands, each label has its band after it."""
        several = len(self._heard_s) > 1
        return [
            (
                printable(label) + several * f" at {self._band_text(band)}",
                str(totals.count),
                f"{totals.airtime_s:.3f} s",
                f"{totals.busy_s / self._heard_s[band]:.2%}" if self._heard_s[band] else "",
            )
            for (band, label), totals in sorted(
                self._totals.items(), key=lambda item: -item[1].airtime_s
            )
        ]

    def notes(self) -> list[str]:
        """Why the totals may be too low."""
        counts, seconds = self._missed, self._missed_s
        notes = {
            "dropped": f"{counts['dropped']} bursts or candidates were dropped for lack of time.",
            "skipped": f"{counts['skipped']} samples ({seconds['skipped']:.3g} s) were skipped "
            "for lack of time.",
            "lost": f"{counts['lost']} samples ({seconds['lost']:.3g} s) never arrived.",
        }
        return [note for name, note in notes.items() if counts[name]]

    def text(self) -> str:
        if self._totals:
            totals = aligned([self.HEADINGS, *self.rows()])
        else:
            totals = f"No transmission in {sum(self._heard_s.values()):.3g} s."
        return "\n".join([totals, *self.notes()])

    def _band_text(self, band: Band) -> str:
        centre, rate = band
        text = "an unknown centre" if centre is None else f"{centre / 1e6:.7g} MHz"
        shared = sum(other[0] == centre for other in self._heard_s) > 1
        return text + shared * f", {rate / 1e6:.6g} MS/s"
