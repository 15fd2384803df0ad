"""Label each isolated transmission with its technology and, if a model is given, its sender."""

import importlib
import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from ..arrays import Samples
from ..detect.burst import Burst
from ..detect.detector import Detector
from ..detect.reporter import Report
from ..dsp.threads import one_blas_thread
from ..models.card import UNKNOWN
from ..models.file import Model, load_model
from ..options import Options
from ..protocols.blind import describe
from .judge import Judge, Verdict
from .labeller import Finding, Labeller
from .technology_judge import TechnologyJudge

# Imported on use: each kind of model loads only its own code.
DEVICE_JUDGES = {
    "fingerprint": ("fingerprint_judge", "FingerprintJudge"),
    "window": ("window_judge", "WindowJudge"),
}


class BurstLabeller(Labeller):
    """`model` gives the label. If that is a device, its technology model says what it sent."""

    def __init__(self, model: Model, sample_rate: float, options: Options) -> None:
        super().__init__(model)
        self._rate, self._options = sample_rate, options
        names_devices = model.card.architecture != "technology"
        technology = load_model(model.technology) if names_devices else model
        kinds = TechnologyJudge(technology, sample_rate, options)
        self._judges: list[Judge] = [kinds]
        if names_devices:
            self._judges.append(_device_judge(model, sample_rate, options))
        self._detector = Detector(
            sample_rate,
            kinds.protocols,
            options.threads,
            options.deep,
            whole_bursts=bool(
                names_devices
                or model.weights
                or model.card.settings.get("kinds")
                or options.keep_signals
                or options.measure
            ),
            patience=lambda burst: max(judge.patience(burst) for judge in self._judges),
        )

    def push(self, samples: Samples) -> list[Finding]:
        self._detector.hurried, self._detector.tuning = self.hurried, self.frequency
        if self._detector.hold(samples):
            return []
        return self._findings(self._detector.push(samples))

    def finish(self) -> list[Finding]:
        return self._findings(self._detector.finish())

    def status(self) -> dict[str, Any]:
        return {"dropped": self._detector.dropped} | self._judges[-1].status()

    @one_blas_thread()
    def _findings(self, blocks: Iterable[list[Report]]) -> list[Finding]:
        findings = []
        for reports in blocks:
            findings += self._judged(reports)
        self.on_air = self._detector.on_air
        return findings

    def _judged(self, reports: list[Report]) -> list[Finding]:
        for judge in self._judges:
            judge.frequency = self.frequency
        bursts = dict.fromkeys(report.burst for report in reports)  # a short one is reported twice
        tasks = (partial(self._measure, burst) for burst in bursts)
        samples = sum(each.box.duration for each in bursts) * self._rate
        measured = dict(zip(bursts, self._detector.pool.run(tasks, samples), strict=True))
        return [self._finding(report, measured[report.burst]) for report in reports]

    def _measure(self, burst: Burst) -> Sequence[Any]:
        return [describe(burst), *(judge.measure(burst) for judge in self._judges)]

    def _finding(self, report: Report, measured: Sequence[Any]) -> Finding:
        burst, box, measure = report.burst, report.burst.box, self._options.measure
        (modulation, symbol_rate), *measures = measured
        verdicts = [
            judge.decide(each, report.final)
            for judge, each in zip(self._judges, measures, strict=True)
        ]
        label = _accepted(verdicts[-1], self.threshold)
        technology = _accepted(verdicts[0], self._judges[0].card.unknown_threshold)
        return Finding(
            report.final,
            label,
            verdicts[-1].confidence,
            round(box.start * self._rate),
            round(box.stop * self._rate),
            report.decided_at,
            box.lower,
            box.upper,
            10 * math.log10(burst.snr),
            technology=technology if len(verdicts) > 1 else label,
            device=label if len(verdicts) > 1 else None,
            modulation=modulation,
            symbol_rate=symbol_rate,
            signal=burst.signal if report.final and self._options.keep_signals else None,
            measured=measure(burst, self.frequency) if report.final and measure else None,
        )


def _device_judge(model: Model, sample_rate: float, options: Options) -> Judge:
    card = model.card
    module, name = DEVICE_JUDGES["window" if card.kind == "window" else card.architecture]
    return getattr(importlib.import_module(f".{module}", __package__), name)(
        model, sample_rate, options
    )


def _accepted(verdict: Verdict, threshold: float) -> str:
    return verdict.label if verdict.confidence >= threshold else UNKNOWN
