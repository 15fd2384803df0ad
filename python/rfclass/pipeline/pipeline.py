"""Samples in, events out: the one pipeline behind blocks, commands and evaluation."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Samples
from ..errors import RfclassError
from ..models.card import Card
from ..models.file import Model
from ..options import Options
from .events import Event, Numbering, topic_of
from .invalid import zero_invalid
from .labeller import Finding, Labeller, WindowSink
from .tuner import Tuner

SAMPLES_A_PASS = 1 << 19
SKIPPED, RETUNE = "overload", "retune"
GAP_TOTALS = {SKIPPED: "skipped", RETUNE: "settling"}  # any other cause is a loss
CLOCK_STEP_S = 0.01

BURST_ARCHITECTURES = ("technology", "fingerprint")


@dataclass(frozen=True)
class Stream:
    """What is known of the samples."""

    sample_rate: float
    frequency: float | None = None
    source: str = ""
    start_time: float | None = None  # of the next sample, in seconds since 1970
    bandwidth: float | None = None  # if set, what is centred outside it is not reported


class Pipeline:
    def __init__(
        self,
        model: Model,
        stream: Stream,
        options: Options | None = None,
        on_windows: WindowSink | None = None,
    ) -> None:
        self.options, self._on_windows = options or Options(), on_windows
        self.hurried = False  # while set, bursts are counted as dropped and not judged
        self.position = 0  # the number of the next sample, counting lost and skipped ones
        self.received_to = 0  # just past the last sample that was pushed
        self._origin = 0  # of the unbroken run that the labeller is in
        self._clock_origin = 0  # the sample that stream.start_time refers to
        self._totals, self._numbering = Counter[str](), Numbering()
        self._reported, self._busy_s = 0, 0.0  # the last status, and the time worked since
        self.model, self.stream = model, stream
        self._tuner = self._tuner_for(model.card, stream)
        self.labeller = self._labeller_for(model, self._tuner.rate)
        self.labeller.frequency = self._tuner.centre

    @property
    def on_air(self) -> bool:
        """Whether a transmission is open."""
        return self.labeller.on_air

    def push(self, samples: Samples) -> list[Event]:
        began, events = time.perf_counter(), list[Event]()
        self.labeller.hurried = self.hurried
        samples = np.ascontiguousarray(samples, np.complex64)
        for start in range(0, len(samples), SAMPLES_A_PASS):
            part, invalid = zero_invalid(samples[start : start + SAMPLES_A_PASS])
            self._count(len(part), invalid)
            events += self._events_of(self.labeller.push(self._tuner.push(part)))
        self._busy_s += time.perf_counter() - began
        return events

    def push_snapshots(self, snapshots: Sequence[Samples]) -> list[Event]:
        """The events that a push and a flush for each would give, but much sooner."""
        began, events = time.perf_counter(), self.flush()
        cleaned = [zero_invalid(samples) for samples in snapshots]
        tuned = [np.concatenate(list(self._tuner.run([samples]))) for samples, _ in cleaned]
        for (samples, invalid), found in zip(
            cleaned, self.labeller.label_apart(tuned), strict=True
        ):
            self._count(len(samples), invalid)
            events += self._events_of(found)
            self._origin = self.position
        self._busy_s += time.perf_counter() - began
        return events

    def flush(self) -> list[Event]:
        """Close what is open. No window or transmission spans this point."""
        if self.position == self._origin:
            return []
        findings = self.labeller.push(self._tuner.finish()) + self.labeller.finish()
        events = self._events_of(findings)
        self._origin = self.position
        return events

    def gap(self, count: int, cause: str, estimated: bool = False) -> list[Event]:
        """The next `count` samples will never come."""
        events = self.flush()
        events.append(self._event("gap", self.position, count, cause=cause, estimated=estimated))
        self._totals[GAP_TOTALS.get(cause, "lost")] += count
        self.position = self._origin = self.position + count
        return events

    def change(self, model: Model | None = None, **stream_fields: Any) -> list[Event]:
        """From the next sample on, use another model, or take other fields of `Stream`."""
        stream_fields.setdefault("start_time", self._time_of(self.position))
        stream = replace(self.stream, **stream_fields)
        card, events = (model or self.model).card, []
        retuned = stream != replace(self.stream, start_time=stream.start_time)
        clock_step = abs((stream.start_time or 0) - (self._time_of(self.position) or 0))
        if model or retuned:
            events = self.flush()
        # A status covers one tuning and one clock, as listening time is taken from it.
        if (retuned or clock_step > CLOCK_STEP_S) and self.position > self._reported:
            events.append(self.status())
        if model or retuned:
            tuner = self._tuner_for(card, stream)
            if model or tuner.rate != self._tuner.rate:
                self.labeller = self._labeller_for(model or self.model, tuner.rate)
            self.model, self._tuner = model or self.model, tuner
            self.labeller.frequency = tuner.centre
        self.stream, self._clock_origin = stream, self.position
        return events

    def status(self, **fields: Any) -> Event:
        """Totals so far, and the load since the last status."""
        start, count = self._reported, self.position - self._reported
        load = self._busy_s * self.stream.sample_rate / count if count else 0.0
        self._reported, self._busy_s = self.position, 0.0
        fields |= {"rate": self.stream.sample_rate, "frequency": self.stream.frequency}
        fields |= {"bandwidth": self.stream.bandwidth or self.stream.sample_rate}
        fields |= self.labeller.status()
        return self._event("status", start, count, load=round(load, 3), **self._totals, **fields)

    def finish(self, **status_fields: Any) -> list[Event]:
        return [*self.flush(), self.status(final=True, **status_fields)]

    def check(self, model: Model) -> None:
        """Refuse a model that `change` would refuse."""
        tuner = self._tuner_for(model.card, self.stream)
        self._labeller_for(model, tuner.rate)

    def _count(self, count: int, invalid: int) -> None:
        self._totals["classified"] += count
        self._totals["invalid"] += invalid
        self.position = self.received_to = self.position + count

    def _hears_whole_band(self, card: Card) -> bool:
        return card.kind == "window" and not (self.options.isolate or card.settings.get("isolate"))

    def _tuner_for(self, card: Card, stream: Stream) -> Tuner:
        if not self._hears_whole_band(card):
            card = replace(card, sample_rate=None)  # bursts are found in the stream as it comes
        return Tuner(card, stream.sample_rate, stream.frequency)

    def _labeller_for(self, model: Model, rate: float) -> Labeller:
        """Each kind of model loads only its own code."""
        card = model.card
        if self._hears_whole_band(card):
            if model.technology:
                raise RfclassError(
                    f"{card.name} hears the whole band, so no technology model can run beside it; "
                    "add --isolate"
                )
            from .voting import WindowLabeller

            labeller = WindowLabeller(model, rate, self.options)
            labeller.on_windows = self._on_windows
            return labeller
        if card.kind != "window" and card.architecture not in BURST_ARCHITECTURES:
            raise RfclassError(
                f"{card.name}: unknown architecture {card.architecture}; upgrade gr-rfclass"
            )
        if self._on_windows:
            raise RfclassError(
                f"{card.name} judges whole transmissions and has no windows; "
                "use a cvnn, rvnn or ewine model"
            )
        from .burst_labeller import BurstLabeller

        return BurstLabeller(model, rate, self.options)

    def _events_of(self, findings: list[Finding]) -> list[Event]:
        reach = self.stream.bandwidth or math.inf
        return [
            self._event_of(each)
            for each in findings
            if abs(each.lower_edge + each.upper_edge) <= reach
        ]

    def _event_of(self, finding: Finding) -> Event:
        start, stop = (
            min(self._origin + self._tuner.input_position(position), self.position)
            for position in (finding.start, finding.stop)
        )
        decided_at = self._origin + self._tuner.needed(finding.decided_at)
        centre = self._tuner.centre or 0.0
        if signal := finding.signal:
            began = signal.start + self._origin / self.stream.sample_rate
            signal = replace(signal, centre=centre + signal.centre, start=began)
        return self._event(
            "transmission" if finding.final else "start",
            start,
            stop - start,
            label=finding.label,
            confidence=round(float(finding.confidence), 4),
            freq_lower_edge=round(centre + float(finding.lower_edge), 1),
            freq_upper_edge=round(centre + float(finding.upper_edge), 1),
            snr_db=round(float(finding.snr_db), 1),
            model=self.model.card.name,
            technology=finding.technology,
            device=finding.device,
            modulation=finding.modulation,
            symbol_rate=finding.symbol_rate and round(float(finding.symbol_rate), 1),
            duration=round((stop - start) / self.stream.sample_rate, 7),
            signal=signal,
            measured=finding.measured,
            decided_at=int(min(decided_at, self.position - 1)),
        )

    def _event(self, kind: str, start: int, count: int, **fields: Any) -> Event:
        fields |= {"source": self.stream.source, "time": self._time_of(start)}
        fields["offset"] = start / self.stream.sample_rate
        fields |= self._numbering.next_for(topic_of(kind, fields.get("label", "")))
        return Event(kind, start, count, **fields)

    def _time_of(self, position: int) -> float | None:
        if self.stream.start_time is None:
            return None
        elapsed = (position - self._clock_origin) / self.stream.sample_rate
        return round(self.stream.start_time + elapsed, 6)
