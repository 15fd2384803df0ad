"""Label bursts by a fingerprint model."""

from dataclasses import replace

import numpy as np

from ...arrays import Samples
from ...detect.whole_band.frontend import FrontEnd, Stretch
from ...dsp.threads import one_blas_thread
from ...models.card import UNKNOWN
from ...models.file import Model
from ...models.fingerprint import galleries_of, probabilities
from ...options import Options
from ..labeller import Finding, Labeller
from .families import FAMILIES, retuning
from .pieces import Cutter, Piece, Role

SURE_AT_A_GLANCE = 0.9
# From here on a burst is its opener's: more measuring costs time, and may meet a second sender.
SETTLED = 0.99


class FingerprintLabeller(Labeller):
    def __init__(self, model: Model, sample_rate: float, options: Options) -> None:
        super().__init__(model)
        self._rate = sample_rate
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
        self._evidence = self._total = np.full(len(self._card.labels), -np.inf)
        self._pieces = 0
        self._announced = self._settled = False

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
            if not self._settled:
                self._judge(piece)
            finding = self._finding(piece, stretch)
            self._settled = finding.confidence >= max(SETTLED, self.threshold)
            sure = finding.confidence >= max(SURE_AT_A_GLANCE, self.threshold)
            if not self._announced and (sure or piece.role is not Role.GLANCE):
                self._announced = True
                findings.append(replace(finding, final=False))
            if finding.final:
                findings.append(finding)
                self._forget()
        return findings

    def _judge(self, piece: Piece) -> None:
        """Take the mean likelihood ratio of the burst's pieces; a glance is not one of them.

        They share one day's errors, so a product would be too sure, and one piece that a
        collision spoiled would overrule the rest.
        """
        evidence = self._evidence_of(piece.samples)
        if piece.role is Role.GLANCE:
            self._evidence = evidence
        elif np.isfinite(evidence).any():
            self._total = np.logaddexp(self._total, evidence)
            self._pieces += 1
            self._evidence = self._total - np.log(self._pieces)

    @one_blas_thread()
    def _evidence_of(self, samples: Samples) -> np.ndarray:
        """For each label; minus infinity if this is not its kind of signal."""
        evidence = np.full(len(self._card.labels), -np.inf)
        retuned_by = retuning(self._card, self.frequency)
        for name, gallery in self._galleries.items():
            family = FAMILIES[name]
            if measurement := family.measure(samples, self._rate):
                referred = family.referred(measurement, retuned_by, self._card.settings["near"])
                evidence[self._rows[name]] = gallery.evidence(referred)
        return evidence

    def _finding(self, piece: Piece, stretch: Stretch) -> Finding:
        chances = probabilities(self._evidence, self._card.settings["sharpness"])
        best, burst = int(chances.argmax()), piece.burst
        named = chances[best] >= self.threshold and np.isfinite(self._evidence[best])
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
