"""A transmission that is being followed to its end."""

from dataclasses import dataclass

from ...arrays import Floats
from .claims import OPEN, Claim
from .edges import Walk
from .features import Structure


@dataclass(eq=False)
class Track:
    claim: Claim
    edges: tuple[float, float]
    snr_db: float
    structure: Structure
    features: Floats
    start: int  # frames; later than the claim's once a very long transmission has been cut
    stop: int  # as far as it is known to last
    onward: Walk
    origin: int  # the frame at which that walk began
    announced: bool = False
    overloads: bool = False  # the receiver, so that its harmonics are all over the band

    @property
    def ended(self) -> bool:
        return self.claim.stop != OPEN

    @property
    def centre(self) -> float:
        return sum(self.edges) / 2

    def end(self) -> None:
        self.claim.stop = self.stop
