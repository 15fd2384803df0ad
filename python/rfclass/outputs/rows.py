"""Turn one source's events into rows: its transmissions, and when it listened to which band."""

from collections import deque
from typing import NamedTuple

from ..pipeline.events import Event

MOST_HELD = 500_000
SEAM_S = 1e-4  # spans that meet this nearly are one; times are rounded to microseconds
LARGEST = 1e15  # of any number: what is beyond, or NaN, is damage
LATEST_S, LONGEST_S = 1e10, 1e8  # of a time, and of one event


class BurstRow(NamedTuple):
    label: tuple[str, str | None, str | None, str | None, str]
    start: float
    seq: int
    duration: float
    frequency: float
    bandwidth: float
    snr_db: float
    symbol_rate: float | None
    confidence: float


class SpanRow(NamedTuple):
    start: float
    stop: float
    frequency: float
    bandwidth: float
    dropped: int


class SourceRows:
    """`bursts` and `spans` wait here until they have been written."""

    def __init__(self, name: str, dated: bool, rate: float | None = None) -> None:
        self.name, self.dated, self._rate = name, dated, rate
        self.id: int | None = None
        self.bursts: list[BurstRow] = []
        self.spans: dict[float, SpanRow] = {}  # by start, as the last one grows
        self.lost = 0
        self._held: list[Event] = []  # until a status tells the sample rate
        self._gaps: deque[Event] = deque(maxlen=MOST_HELD)
        self._last_span: SpanRow | None = None
        self._dropped: int | None = None

    def add(self, event: Event) -> None:
        if event.type == "transmission":
            if len(self.bursts) + len(self._held) >= MOST_HELD:
                self.lost += 1
            elif self._rate or (self.dated and event.duration):
                self._add_burst(event, self._rate or 1.0)
            else:
                self._held.append(event)
        elif event.type == "gap" and _sound(event.sample_start, event.sample_count):
            self._gaps.append(event)
        elif event.type == "status" and _sound(event.rate, event.dropped) and event.rate >= 1:
            self._rate = event.rate
            self.release()
            self._add_spans(event)

    def release(self) -> None:
        """Stop waiting for a status. An event's two measures of its length give the rate too."""
        held, self._held = self._held, []
        for event in held:
            if self._rate or (event.duration > 0 and 0 < event.sample_count < LARGEST):
                self._add_burst(event, self._rate or event.sample_count / event.duration)
            else:
                self.lost += 1

    def _add_burst(self, event: Event, rate: float) -> None:
        lower, upper = event.freq_lower_edge, event.freq_upper_edge
        counts = event.sample_start, event.sample_count, event.seq
        measures = event.duration, event.snr_db, event.confidence, event.symbol_rate or 0
        if not (_sound(lower, upper, *counts, *measures) and _timely(event, rate)):
            self.lost += 1
            return
        self.bursts.append(
            BurstRow(
                (event.label, event.technology, event.device, event.modulation, event.model),
                event.sample_start / rate if event.time is None else event.time,
                event.seq,
                max(event.duration or event.sample_count / rate, 0),  # 0.2.0 gave no duration
                (lower + upper) / 2,
                abs(upper - lower),
                event.snr_db,
                event.symbol_rate,
                event.confidence,
            )
        )

    def _add_spans(self, status: Event) -> None:
        """A status covers the samples since the last one, all at one centre, less the gaps."""
        first, count, rate = status.sample_start, status.sample_count, status.rate
        bandwidth = abs(status.bandwidth or rate)
        if not (_sound(first, count, bandwidth, status.frequency or 0) and _timely(status, rate)):
            return
        if self._dropped is None or not first:  # of a run joined midway, the earlier ones are past
            self._dropped = status.dropped if first else 0
        origin = first / rate if status.time is None else status.time
        gaps = sorted((gap.sample_start - first, gap.sample_count) for gap in self._gaps)
        self._gaps.clear()
        position = 0
        for gap_start, gap_count in [*gaps, (count, 0)]:
            if (stop := min(gap_start, count)) > position:
                dropped, self._dropped = max(status.dropped - self._dropped, 0), status.dropped
                times = origin + position / rate, origin + stop / rate
                self._add_span(SpanRow(*times, status.frequency or 0.0, bandwidth, dropped))
            position = max(position, gap_start + gap_count)

    def _add_span(self, span: SpanRow) -> None:
        last = self._last_span
        if (
            last
            and (last.frequency, last.bandwidth) == (span.frequency, span.bandwidth)
            and abs(span.start - last.stop) < SEAM_S
        ):
            span = span._replace(start=last.start, dropped=last.dropped + span.dropped)
        self._last_span = span
        if len(self.spans) < MOST_HELD:
            self.spans[span.start] = span


def _timely(event: Event, rate: float) -> bool:
    start = event.sample_start / rate if event.time is None else event.time
    return (
        -LATEST_S < start < LATEST_S and (event.duration or event.sample_count / rate) < LONGEST_S
    )


def _sound(*numbers: float) -> bool:
    return all(-LARGEST < number < LARGEST for number in numbers)
