"""Taught kinds: a burst gets the name of the examples that it is most like, if it is like any."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..detect.burst import Burst
from ..errors import RfclassError
from ..grouping import OTHER_FRAMING, typical
from ..models.card import UNKNOWN, Card
from ..protocols.blind import SAME_KIND, VERSION, Signature, Signatures
from ..protocols.blind.modulation import demodulated
from .judge import Verdict

MOST_EXAMPLES = 16
DOUBT, RIVALRY = 0.04, 0.02  # the likeness that is worth one nat: against none, against a rival
TIE_BREAK = 0.95  # for another framing, where the examples have none in common
BROAD_FIT = 0.85  # the most that a broad class scores by its modulation, so a kind of its own wins
ENOUGH_RUNS, LONGEST_WAIT_S = 64, 0.25


@dataclass(frozen=True)
class Kind:
    examples: tuple[Signature, ...]
    framed: bool  # its bursts agree in their header or their length, so a stranger's must too
    broad: bool = False  # its bursts have little in common but their modulation

    @classmethod
    def of(cls, signatures: Sequence[Signature], most: int = MOST_EXAMPLES) -> "Kind":
        examples = typical(signatures, most)
        framing = Signatures.of(examples).compare(Signatures.of(signatures))[1]
        agreeing = (framing > 0).sum(1) - 1  # each agrees with itself
        return cls(tuple(examples), bool(agreeing.max() >= len(signatures) / 4))

    def to_json(self) -> dict[str, Any]:
        examples = [each.to_json() for each in self.examples]
        return {
            "version": VERSION,
            "framed": self.framed,
            "broad": self.broad,
            "examples": examples,
        }


def kinds_in(card: Card) -> dict[str, Kind]:
    stored = card.settings.get("kinds", {})
    try:
        if any(kind["version"] > VERSION for kind in stored.values()):
            raise RfclassError(f"{card.name} was taught by a later release; upgrade gr-rfclass")
        kinds = {
            label: Kind(
                tuple(map(Signature.from_json, kind["examples"])),
                kind["framed"],
                kind.get("broad", False),
            )
            for label, kind in stored.items()
        }
        for kind in kinds.values():
            Signatures.of([kind.examples[0], *kind.examples])
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise RfclassError(f"{card.name}: its kinds are damaged; teach them again") from error
    return kinds


class Kinds:
    def __init__(self, kinds: Mapping[str, Kind]) -> None:
        self.labels = list(kinds)
        self._examples = Signatures.of([each for kind in kinds.values() for each in kind.examples])
        sizes = np.array([len(kind.examples) for kind in kinds.values()])
        self._broad = np.repeat([kind.broad for kind in kinds.values()], sizes)
        self._firsts = sizes.cumsum() - sizes
        self._misframed = np.repeat(
            [OTHER_FRAMING if k.framed else TIE_BREAK for k in kinds.values()], sizes
        )

    @classmethod
    def of(cls, card: Card) -> "Kinds":
        return cls(kinds_in(card))

    def scores(self, signatures: Sequence[Signature]) -> np.ndarray:
        """[signature, kind]: the likeness to the kind's nearest example."""
        heard = Signatures.of(signatures)
        alike, framing = heard.compare(self._examples)
        alike = np.where(framing < 0, alike * self._misframed, alike)
        if self._broad.any():
            alike = np.maximum(alike, BROAD_FIT * self._broad * heard.loosely(self._examples))
        return np.maximum.reduceat(alike, self._firsts, axis=1)

    def judge(self, signature: Signature) -> Verdict:
        """The confidence passes one half where the likeness passes SAME_KIND."""
        scores = self.scores([signature])[0]
        best = int(np.argmax(scores))
        if self.labels[best] == UNKNOWN or not scores[best]:
            return Verdict(UNKNOWN, 0.0)
        known = 1 / (1 + math.exp((SAME_KIND - scores[best]) / DOUBT))
        unrivalled = 1 / np.exp((scores - scores[best]) / RIVALRY).sum()
        return Verdict(self.labels[best], min(known, float(unrivalled)))


def patience_for(burst: Burst) -> float:
    """Seconds for which a `start` event waits, so that the burst has shown its timing."""
    return 0.0 if len(demodulated(burst).runs) >= ENOUGH_RUNS else LONGEST_WAIT_S
