"""Label bursts by a fingerprint model."""

from dataclasses import replace

import numpy as np

from ...arrays import Samples
from ...models.card import UNKNOWN
from ...models.file import Model
from ...models.fingerprint import galleries_of, probabilities
from ..frontend import FrontEnd, Stretch
from ..labeller import Finding, Options
from .families import FAMILIES
from .pieces import Cutter, Piece, Role

SURE_AT_A_GLANCE = 0.9


class FingerprintLabeller:
    """A long burst's pieces share one day's errors, so their evidence is averaged, not added."""

    def __init__(self, model: Model, sample_rate: float, options: Options) -> None:
        self._card, self._rate = model.card, sample_rate
        self.threshold = model.card.unknown_threshold
        self.frequency: float | None = None  # the stream's centre; None: as in training
        self._galleries = galleries_of(model)
        numbers = {label: number for number, label in enumerate(model.card.labels)}
        self._rows = {
            family: [numbers[label] for label in gallery.labels]
            for family, gallery in self._galleries.items()
        }
        self._front_end = FrontEnd(sample_rate, model.card.conditioning)
        self._restart()

    def _restart(self) -> None:
        settings, max_pause_s = self._card.settings, self._card.conditioning.max_pause_s
        self._cutter = Cutter(self._rate, max_pause_s, settings["span"], settings["glance"])
        self._forget()

    def _forget(self) -> None:
        self._sums = np.zeros((2, len(self._card.labels)))  # weighted evidence, and its weight
        self._announced = False

    def push(self, samples: Samples) -> list[Finding]:
        stretch = self._front_end.push(samples)
        return self._advance(stretch) if len(stretch.samples) else []

    def finish(self) -> list[Finding]:
        findings = self._advance(self._front_end.finish())
        self._restart()
        return findings

    def _advance(self, stretch: Stretch) -> list[Finding]:
        findings = []
        for piece in self._cutter.cut(stretch):
            sums = self._weighed(piece.samples)
            if piece.role is not Role.GLANCE:
                sums = self._sums = self._sums + sums
            finding = self._finding(sums, piece, stretch)
            sure = finding.confidence >= max(SURE_AT_A_GLANCE, self.threshold)
            if not self._announced and (sure or piece.role is not Role.GLANCE):
                self._announced = True
                findings.append(replace(finding, final=False))
            if finding.final:
                findings.append(finding)
                self._forget()
        return findings

    def _weighed(self, samples: Samples) -> np.ndarray:
        sums = np.zeros_like(self._sums)
        centre = self._card.centre_frequency
        retuned_by = self.frequency - centre if self.frequency and centre else 0.0
        for name, gallery in self._galleries.items():
            family = FAMILIES[name]
            if measurement := family.measure(samples, self._rate):
                near = self._card.settings["near"]
                evidence = gallery.evidence(family.referred(measurement, retuned_by, near))
                sums[0, self._rows[name]] = len(samples) * evidence
                sums[1, self._rows[name]] = len(samples)
        return sums

    def _finding(self, sums: np.ndarray, piece: Piece, stretch: Stretch) -> Finding:
        evidence = np.divide(*sums, out=np.full(sums.shape[1], -np.inf), where=sums[1] > 0)
        chances = probabilities(evidence, self._card.settings["sharpness"])
        best, burst = int(chances.argmax()), piece.burst
        named = chances[best] >= self.threshold and sums[1, best] > 0
        return Finding(
            final=piece.role is Role.LAST,
            label=self._card.labels[best] if named else UNKNOWN,
            confidence=float(chances[best]),
            start=burst.start,
            stop=burst.stop if burst.ended else max(burst.stop, piece.known_at),
            decided_at=stretch.needed(max(piece.known_at, burst.known_at)),
            lower_edge=burst.lower_edge,
            upper_edge=burst.upper_edge,
            snr_db=burst.snr_db,
        )
