"""A study's accuracies, their means, and what they say of the paper's findings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ...models.variants import Variant
from .config import ABLATED_INPUTS
from .job import PROTOCOL, UNSEEN
from .splits import StudyData

CONFIDENCE = 0.95

# What is compared, what the paper found, and the two cells.
FINDINGS = (
    ("CVNN - RVNN, on IQ", "+16 to +34", Variant(), Variant("rvnn")),
    ("CVNN - mixing control, on IQ", "not tried", Variant(), Variant("rvnn-mixed")),
    *((f"CVNN: IQ - {name}", "+7 to +24", Variant(), Variant(input=name)) for name in "IQ"),
    *((f"RVNN: IQ - {name}", "0 to +5", Variant("rvnn"), Variant("rvnn", name)) for name in "IQ"),
    *(
        (
            f"{name}: {shallow} - {deep}",
            "above 0",
            Variant("cvnn", name, shallow),
            Variant("cvnn", name, deep),
        )
        for name in ABLATED_INPUTS
        for shallow, deep in (("L1_O_IM", "L2_O_IM"), ("L2_O_IM", "L12_O_IM"))
    ),
)


@dataclass(frozen=True)
class Estimate:
    """A mean over splits, and half the width of its Student's t interval; None for one split."""

    mean: float
    margin: float | None

    @classmethod
    def of(cls, values: Sequence[float] | np.ndarray) -> "Estimate":
        count = len(values)
        if count < 2:
            return cls(float(values[0]), None)
        spread = np.std(values, ddof=1) / np.sqrt(count)
        return cls(float(np.mean(values)), float(stdtrit(count - 1, 0.5 + CONFIDENCE / 2) * spread))

    def points(self, sign: str = "") -> str:
        margin = "" if self.margin is None else f" ± {100 * self.margin:.1f}"
        return f"{100 * self.mean:{sign}.1f}{margin}"


@dataclass(frozen=True)
class Results:
    data: StudyData  # with only the splits that were run
    total_splits: int  # S
    settings: dict[str, object]
    # By cell and test set, one for each split.
    accuracies: dict[Variant, dict[str, list[float]]]

    @property
    def chance(self) -> float:
        return 1 / len(self.data.labels)

    @property
    def test_sets(self) -> list[str]:
        return list(next(iter(self.accuracies.values())))

    def estimate(self, variant: Variant, test_set: str) -> Estimate:
        return Estimate.of(self.accuracies[variant][test_set])

    def differences(self, first: Variant, second: Variant) -> list[Estimate]:
        """Paired by split, on the protocol's test windows and on the unseen ones."""
        ours, theirs = self.accuracies[first], self.accuracies[second]
        return [Estimate.of(np.subtract(ours[name], theirs[name])) for name in (PROTOCOL, UNSEEN)]
