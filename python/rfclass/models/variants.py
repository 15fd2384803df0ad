"""The names of the window networks, their inputs and their ablations. Needs no torch."""

from dataclasses import dataclass
from itertools import product

from ..errors import RfclassError

# The CVNN paper's two networks, and a real-valued control that mixes I and Q.
PAPER_ARCHITECTURES = ("cvnn", "rvnn", "rvnn-mixed")
EWINE = "ewine"
WINDOW_ARCHITECTURES = (*PAPER_ARCHITECTURES, EWINE)
INPUTS = ("I", "Q", "IQ", "R", "T", "RT")
ABLATIONS = tuple(map("_".join, product(("L1", "L2", "L12"), ("C", "O"), ("RE", "IM"))))

STRIDE = 3
FIRST_TAPS, SECOND_TAPS = 25, 20
MIN_WINDOW = FIRST_TAPS + STRIDE * (SECOND_TAPS - 1)
PAPER_WINDOW = 100
EWINE_WINDOW = 500

Kept = tuple[float, float]  # factors on a signal's two parts: 1 keeps a part, 0 removes it
BOTH: Kept = (1.0, 1.0)


@dataclass(frozen=True)
class Variant:
    """One cell of the paper's grid."""

    architecture: str = "cvnn"
    input: str = "IQ"
    ablation: str | None = None

    def __post_init__(self) -> None:
        for value, known, what in (
            (self.architecture, PAPER_ARCHITECTURES, "network of the paper"),
            (self.input, INPUTS, "input"),
            (self.ablation or ABLATIONS[0], ABLATIONS, "ablation"),
        ):
            if value not in known:
                raise RfclassError(f"{value!r} is no {what}; choose from {', '.join(known)}")
        if self.ablation and self.architecture != "cvnn":
            raise RfclassError(f"{self.architecture} has no complex parts to ablate; use cvnn")

    @property
    def polar(self) -> bool:
        return self.input in ("R", "T", "RT")

    @property
    def kept_inputs(self) -> Kept:
        first, second = "RT" if self.polar else "IQ"
        return float(first in self.input), float(second in self.input)

    def kept(self, layer: int, component: str) -> Kept:
        """What is left of the filters ("C") or the output ("O") of layer 1 or 2."""
        if not self.ablation:
            return BOTH
        layers, ablated, part = self.ablation.split("_")
        if str(layer) not in layers or ablated != component:
            return BOTH
        return float(part != "RE"), float(part != "IM")
