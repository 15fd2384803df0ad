"""What a run's transmissions add up to, label by label."""

from collections import defaultdict, deque

from ..pipeline.events import Event
from ..text import printable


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
