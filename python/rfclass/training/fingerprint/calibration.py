"""Calibrate confidence and set the `unknown` threshold, on held-out packets of a simulated day.

Each half of the packets is judged, echoed and drifted, by a gallery made of the other half.
Every packet also plays a stranger, with its own device taken out of the gallery.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...models.fingerprint import STRANGER_ODDS, Gallery, Measurement, probabilities
from ...pipeline.fingerprint.families import FAMILIES
from ...signals.waveform import Rng
from ..labelled import evenly
from ..metrics import stranger_roc
from .examples import Devices, Example
from .spreads import fit_gallery

SHARPNESSES = np.geomspace(0.4, 1.0, 10)
# Few devices make few strangers, which is too little evidence for a strict threshold. The low
# one takes refusing a known device to cost about twice as much as naming a stranger.
DEVICE_COUNTS, MAX_THRESHOLDS = (5, 20), (1 / 3, 0.8)
MAX_REFUSED = 0.1  # of the right answers
TOLERANCE = 0.005  # of right answers, given up for a higher threshold
MAX_TRIED_DEVICES = 100
STRAY = -3.0  # evidence for its own label, as recorded; below it a packet is another sender's


@dataclass(frozen=True)
class Calibration:
    sharpness: float
    threshold: float
    figures: dict[str, Any]


def calibrate(families: dict[str, Devices], drift: float, rng: Rng) -> Calibration:
    known, truth = _trials(families, drift, rng)
    if not len(truth):
        return Calibration(1.0, MAX_THRESHOLDS[0], {})
    trials = np.arange(len(truth))
    strangers = known.copy()
    strangers[trials, truth] = -np.inf

    def surprise(sharpness: float) -> float:
        right = probabilities(known, sharpness)[trials, truth]
        refused = 1 - probabilities(strangers, sharpness).sum(axis=1)
        # The floor keeps a few wrongly labelled packets from ruling the fit.
        return -np.mean(np.log(right + 1e-3) + STRANGER_ODDS * np.log(refused + 1e-3))

    sharpness = float(min(SHARPNESSES, key=surprise))
    confidence = probabilities(known, sharpness).max(axis=1)
    stranger_confidence = probabilities(strangers, sharpness).max(axis=1)
    right = known.argmax(axis=1) == truth
    ceiling = float(np.interp(known.shape[1], DEVICE_COUNTS, MAX_THRESHOLDS))
    threshold = _threshold(confidence * right, stranger_confidence, ceiling)
    figures = {
        "trials": len(truth),
        "drift_hz": round(drift, 1),
        "accuracy": float(np.mean(right & (confidence >= threshold))),
        "threshold": threshold,
        "strangers_unknown": float(np.mean(stranger_confidence < threshold)),
        **stranger_roc(confidence.tolist(), stranger_confidence.tolist()),
    }
    return Calibration(sharpness, threshold, figures)


def _threshold(right: np.ndarray, strangers: np.ndarray, ceiling: float) -> float:
    """The one that gives the most right answers, `unknown` being right for a stranger."""
    highest = np.quantile(right[right > 0], MAX_REFUSED) if right.any() else 0.0
    levels = min(highest, ceiling) * np.linspace(0.5, 1, 26)[:, None]
    merit = np.mean(right >= levels, axis=1) + STRANGER_ODDS * np.mean(strangers < levels, axis=1)
    return float(levels[merit >= merit.max() - TOLERANCE].max())


def _trials(families: dict[str, Devices], drift: float, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """The evidence for every device, [packet, device], and the number of the true one."""
    numbers = {label: n for n, label in enumerate(k for own in families.values() for k in own)}
    rows, truth = [], []
    for name, devices in families.items():
        family = FAMILIES[name]
        # Varied packets first, so that each half gets its share of them.
        ordered = {
            label: sorted(own, key=lambda example: not example.echoed)
            for label, own in devices.items()
            if len(own) > 1
        }
        for half in (0, 1) if ordered else ():
            gallery = fit_gallery({k: own[half::2] for k, own in ordered.items()}, family, drift)
            columns = [numbers[label] for label in gallery.labels]
            for label, own in evenly(list(ordered.items()), MAX_TRIED_DEVICES):
                for echoed in _held_out(own[1 - half :: 2], gallery, label):
                    shift = rng.normal(0, np.sqrt(2) * drift) * family.is_carrier()
                    row = np.full(len(numbers), -np.inf)
                    row[columns] = gallery.evidence(
                        Measurement(echoed.values + shift, echoed.noise)
                    )
                    rows.append(row)
                    truth.append(numbers[label])
    return np.array(rows), np.array(truth)


def _held_out(examples: Sequence[Example], gallery: Gallery, label: str) -> Iterator[Measurement]:
    row = gallery.labels.index(label)
    for example in examples:
        if example.echoed and gallery.evidence(example.plain)[row] > STRAY:
            yield from example.echoed
