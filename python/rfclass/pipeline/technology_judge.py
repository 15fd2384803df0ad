"""The judge of technology models."""

from ..detect.burst import Burst
from ..detect.recogniser import Recogniser
from ..models.card import UNKNOWN
from ..protocols import PROTOCOLS
from .judge import Judge, Verdict


class TechnologyJudge(Judge):
    protocols: tuple[Recogniser, ...] = PROTOCOLS

    def measure(self, burst: Burst) -> Verdict:
        known = burst.recognition
        return Verdict(known.label, known.confidence) if known else Verdict(UNKNOWN, 0.0)
