"""Figures from a model's answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

SIGNIFICANCE = 0.01
MAX_ROC_POINTS = 200


@dataclass(frozen=True)
class Confusion:
    """Counts by true label (rows) and answer (columns). Columns past the rows are no label."""

    counts: np.ndarray

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    @property
    def right(self) -> int:
        return int(np.trace(self.counts))

    def p_value(self) -> float:
        """How likely so many right answers are from a model that is blind to the label.

        Where labels are unbalanced, one that favours the commonest beats 1 / K by itself.
        """
        from scipy.special import bdtrc

        labels = len(self.counts)
        blind = self.counts.sum(1) @ self.counts.sum(0)[:labels] / self.total**2
        return float(bdtrc(self.right - 1, self.total, max(blind, 1 / labels)))

    def figures(self) -> dict[str, Any] | None:
        if not self.total:
            return None
        rows = self.counts.sum(1)
        return {
            "accuracy": self.right / self.total,
            "balanced_accuracy": float(np.mean(self.counts.diagonal()[rows > 0] / rows[rows > 0])),
            "right": self.right,
            "count": self.total,
            "confusion": self.counts.tolist(),
        }


def against_chance(confusion: Confusion, unit: str) -> dict[str, Any]:
    """The units must be independent, which overlapping windows are not."""
    p_value = confusion.p_value()
    evidence = f"{confusion.right} of {confusion.total} {unit} right, p = {p_value:.2g}"
    if p_value < SIGNIFICANCE:
        verdict = f"The model beats chance ({evidence})."
    elif confusion.right == confusion.total:
        verdict = f"Too few {unit} to rule out luck ({evidence}); record more."
    else:
        verdict = f"The model is no better than chance on this evidence ({evidence})."
    return {"better_than_chance": p_value < SIGNIFICANCE, "p_value": p_value, "verdict": verdict}


def stranger_roc(known: Sequence[float], strangers: Sequence[float]) -> dict[str, Any]:
    """How well a low confidence picks out the strangers, over all thresholds."""
    from sklearn.metrics import auc, roc_curve

    is_stranger = np.repeat([False, True], [len(known), len(strangers)])
    false_alarms, flagged, _ = roc_curve(is_stranger, -np.array([*known, *strangers]))
    shown = np.unique(np.linspace(0, len(flagged) - 1, MAX_ROC_POINTS).round().astype(int))
    return {
        "auc": float(auc(false_alarms, flagged)),
        "equal_error_rate": float(np.interp(1, false_alarms + flagged, false_alarms)),
        "roc": {
            "known_rejected": false_alarms[shown].tolist(),
            "strangers_flagged": flagged[shown].tolist(),
        },
    }
