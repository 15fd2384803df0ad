"""A transmission that is being followed to its end."""

from dataclasses import dataclass

from ...arrays import Floats
from .claims import OPEN, Claim
from .edges import Walk
from .structure import Structure


@dataclass(eq=False)
class Track:
    claim: Claim
    edges: tuple[float, float]
    snr_db: float
    structure: Structure
    features: Floats
    onward: Walk
    origin: int  # the frame at which that walk began
    announced: bool = False
    reported: bool = False  # to its end, or dismissed
    overloads: bool = False  # the receiver, so that its harmonics are all over the band

    def __post_init__(self) -> None:
        self.start = self.claim.start  # moves on when a very long transmission is cut
        self.catch_up()

    def catch_up(self) -> None:
        self.stop = self.origin + self.onward.reach  # as far as it is known to last
        if self.onward.ended:
            self.end()

    def end(self) -> None:
        self.claim.stop = self.stop

    @property
    def ended(self) -> bool:
        return self.claim.stop != OPEN

    @property
    def walked_to(self) -> int:
        return self.origin + self.onward.walked

    @property
    def centre(self) -> float:
        return sum(self.edges) / 2

    @property
    def width(self) -> float:
        return self.edges[1] - self.edges[0]
