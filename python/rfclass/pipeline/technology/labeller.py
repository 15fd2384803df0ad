"""The labeller of technology models: the detector, and a small classifier on its features."""

import numpy as np

from ...arrays import Samples
from ...errors import RfclassError
from ...models.card import UNKNOWN
from ...models.file import Model
from ...models.technology import probabilities
from ...options import Options
from ..labeller import Finding, Labeller
from .detector import Detection, Detector
from .features import VERSION
from .track import Track


class TechnologyLabeller(Labeller):
    def __init__(self, model: Model, sample_rate: float, options: Options | None = None) -> None:
        if model.card.settings.get("features") != VERSION:
            raise RfclassError(
                f"{model.card.name} was trained on the features of another release; train it again"
            )
        super().__init__(model)
        self._weights = model.weights
        self._detector = Detector(sample_rate, options.threads if options else 1)
        self._known = np.array([label != UNKNOWN for label in model.card.labels])
        self._verdicts: dict[Track, tuple[str, float]] = {}  # of what has begun and not yet ended

    def push(self, samples: Samples) -> list[Finding]:
        return [self._finding(detection) for detection in self._detector.push(samples)]

    def finish(self) -> list[Finding]:
        return [self._finding(detection) for detection in self._detector.finish()]

    def _finding(self, found: Detection) -> Finding:
        key = found.track
        if not found.final:
            self._verdicts[key] = self._judge(found)
        label, confidence = self._verdicts.pop(key) if found.final else self._verdicts[key]
        return Finding(
            found.final,
            label,
            confidence,
            found.start,
            found.stop,
            found.decided_at,
            *found.edges,
            found.snr_db,
        )

    def _judge(self, found: Detection) -> tuple[str, float]:
        """The confidence is that of the best known label, even if the verdict is `unknown`."""
        chances = probabilities(self._weights, found.features)
        best = int(np.argmax(chances * self._known))
        confidence = float(chances[best])
        accepted = confidence >= max(self.threshold, chances[~self._known].sum())
        return self._card.labels[best] if accepted else UNKNOWN, confidence
