"""Calibrate confidence and set the `unknown` threshold, on held-out packets of simulated days.

Each half of the packets is judged, drifted and either echoed or in more noise, by a gallery made
of the other half. Every packet also plays a stranger, with its own device out of the gallery.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...models.fingerprint import (
    DAY_SCALES,
    DAY_SHARES,
    STRANGER_ODDS,
    Gallery,
    probabilities,
    total_evidence,
)
from ...protocols.blind import Signature
from ...signals.waveform import Rng
from ..labelled import evenly
from ..metrics import stranger_roc
from .spreads import Devices, fit_gallery

SHARPNESSES = np.geomspace(0.4, 1.0, 10)
RELUCTANCE = 0.03  # to discount the flaws where the trials hardly ask for it
# A name must be likelier than all other explanations together. Few devices make few strangers,
# which is too little evidence for a stricter threshold.
DEVICE_COUNTS, THRESHOLDS = (4, 8, 20), (0.5, 0.75, 0.8)
TOLERANCE = 0.02  # of right answers, given up for a higher threshold
MOST_TRIED_DEVICES = 100


@dataclass(frozen=True)
class Calibration:
    sharpness: float
    threshold: float
    figures: dict[str, Any]


@dataclass(frozen=True)
class Trials:
    """Of one gallery."""

    evidence: np.ndarray  # [trial, device, (of the carrier, of the flaws)]
    truth: np.ndarray
    echoed: np.ndarray  # or else noisier

    def judged(self, sharpness: float) -> np.ndarray:
        """The true device's chance and the best; then, with it left out, the best and the sum."""
        evidence, trials = total_evidence(self.evidence, sharpness), np.arange(len(self.truth))
        known = probabilities(evidence)
        evidence[trials, self.truth] = -np.inf
        strangers = probabilities(evidence)
        return np.array(
            [known[trials, self.truth], known.max(1), strangers.max(1), strangers.sum(1)]
        )


def calibrate(
    fleets: Sequence[tuple[Signature, Devices]], frequency: float | None, rng: Rng
) -> Calibration:
    trials = [each for kind, devices in fleets for each in _trials(devices, kind, frequency, rng)]
    if not any(each.echoed.any() for each in trials):
        return Calibration(1.0, THRESHOLDS[0], {})

    def surprise(sharpness: float) -> float:
        right, _, _, named = np.hstack([each.judged(sharpness) for each in trials])
        # The floor keeps a few wrongly labelled packets from ruling the fit.
        fit = np.mean(np.log(right + 1e-3) + STRANGER_ODDS * np.log(1 - named + 1e-3))
        return -fit - RELUCTANCE * np.log(sharpness)

    sharpness = float(min(SHARPNESSES, key=surprise))
    own, confidence, strangers, _ = np.hstack([t.judged(sharpness)[:, t.echoed] for t in trials])
    largest = max(len(devices) for _, devices in fleets)
    right = confidence * (own == confidence)
    threshold = _threshold(right, strangers, float(np.interp(largest, DEVICE_COUNTS, THRESHOLDS)))
    figures = {
        "trials": len(right),
        "accuracy": float(np.mean(right >= threshold)),
        "threshold": threshold,
    }
    if largest > 1:
        figures["strangers_unknown"] = float(np.mean(strangers < threshold))
        figures |= stranger_roc(confidence.tolist(), strangers.tolist())
    return Calibration(sharpness, threshold, figures)


def _threshold(right: np.ndarray, strangers: np.ndarray, ceiling: float) -> float:
    """The one that gives the most right answers, `unknown` being right for a stranger."""
    levels = np.linspace(THRESHOLDS[0], ceiling, 16)[:, None]
    merit = np.mean(right >= levels, axis=1) + STRANGER_ODDS * np.mean(strangers < levels, axis=1)
    return round(float(levels[merit >= merit.max() - TOLERANCE].max()), 2)


def _trials(
    devices: Devices, kind: Signature, frequency: float | None, rng: Rng
) -> Iterator[Trials]:
    devices = {label: own for label, own in devices.items() if len(own) > 1}
    # Two varied packets go to each half in turn, so that each has both levels of noise.
    halves = {label: _halves(own) for label, own in devices.items()}
    for half in (0, 1) if devices else ():
        gallery = fit_gallery({label: own[half] for label, own in halves.items()}, kind, frequency)
        rows = [
            (_evidence(gallery, copy.row(gallery.features), copy.noise, rng), number, echoed)
            for number, own in evenly([*enumerate(halves.values())], MOST_TRIED_DEVICES)
            for example in own[1 - half]
            for echoed, copies in ((True, example.echoed), (False, example.noisier))
            for copy in copies
        ]
        if rows:
            yield Trials(*map(np.array, zip(*rows, strict=True)))


def _halves(examples: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    varied = np.cumsum([bool(each.echoed) for each in examples])
    second = (varied // 2 % 2).astype(bool) if varied[-1] > 2 else np.arange(len(examples)) % 2 == 1
    return (
        [each for each, late in zip(examples, second, strict=True) if not late],
        [each for each, late in zip(examples, second, strict=True) if late],
    )


def _evidence(gallery: Gallery, values: np.ndarray, noise: float, rng: Rng) -> np.ndarray:
    """Of the carrier and of the flaws, after a day's drift."""
    day = gallery.day[0]
    far = min(rng.choice(DAY_SCALES, p=DAY_SHARES) ** 2 * day, day + gallery.between[0] / 2)
    values[0] += rng.normal(0, np.sqrt(day + far))
    evidence = gallery.evidence(values, noise)
    return np.column_stack((evidence[:, 0], evidence[:, 1:].sum(axis=1)))
