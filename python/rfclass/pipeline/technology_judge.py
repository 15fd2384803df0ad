"""The judge of technology models: by the table of protocols, and then by what was taught."""

from ..detect.burst import Burst
from ..detect.recogniser import Recogniser
from ..models.card import UNKNOWN
from ..models.file import Model
from ..options import Options
from ..protocol_file import rows_in
from ..protocols import with_rows
from ..protocols.blind import signature_of
from .judge import Judge, Verdict
from .kinds import Kinds, patience_for
from .technology_v1 import HEAD_S, Network


class TechnologyJudge(Judge):
    def __init__(self, model: Model, sample_rate: float, options: Options) -> None:
        super().__init__(model, sample_rate, options)
        settings = model.card.settings
        self._kinds = Kinds.of(model.card) if settings.get("kinds") else None
        self._network = Network(model) if "features" in settings else None
        self._table = settings.get("table")
        self._rows = {row.label for text in settings.get("protocols", ()) for row in rows_in(text)}
        self.protocols = protocols_of(model)

    def patience(self, burst: Burst) -> float:
        if self._kinds and not burst.recognition:
            return patience_for(burst)
        return HEAD_S if self._network else 0.0

    def measure(self, burst: Burst) -> Verdict:
        known = burst.recognition
        verdict = Verdict(UNKNOWN, 0.0)
        if known and (self._table or known.label in self._rows):
            return Verdict(known.label, known.confidence)
        if self._kinds:
            verdict = self._kinds.judge(signature_of(burst))
        if self._network and verdict.confidence < self.card.unknown_threshold:
            verdict = max(self._network.judge(burst), verdict, key=lambda each: each.confidence)
        return verdict


def protocols_of(model: Model) -> tuple[Recogniser, ...]:
    """The shipped table, and the model's own rows."""
    texts = model.card.settings.get("protocols", ())
    return with_rows(tuple(row for text in texts for row in rows_in(text)))
