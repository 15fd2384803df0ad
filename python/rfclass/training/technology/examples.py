"""Which bursts of a folder are the examples of its kind, and which are somebody else's."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from ...detect.recogniser import Recogniser
from ...grouping import LONER, by_kind
from ...models.card import UNKNOWN
from ...outputs.text import modulation_text
from ...pipeline.bursts import bursts_in
from ...pipeline.kinds import Kind, Kinds
from ...protocols.blind import Signature, signature_of
from ...recordings import Labelled
from ...text import printable
from ..labelled import by_label, evenly
from ..progress import tracked

log = logging.getLogger(__name__)

MAX_RECORDINGS, MAX_BURSTS, MAX_SECONDS = 200, 400, 1200  # of one folder
BYSTANDER_DB = 12.0  # this far below a recording's strongest is somebody else's signal
MIXED_SHARE = 0.1  # of the bursts of a class that may be of several kinds
TWINS = 0.9  # the likeness of two folders' examples, above which they can't be told apart


@dataclass(frozen=True)
class Heard:
    signature: Signature
    recording: int
    power: float
    seconds: float


def heard_in(
    labelled: Sequence[Labelled], protocols: Sequence[Recogniser]
) -> dict[str, list[Heard]]:
    """The bursts of each label."""
    classes = by_label(labelled)
    heard: dict[str, list[Heard]] = {label: [] for label in classes}
    for label in tracked(classes, "Measuring transmissions"):
        items = evenly(classes[label], MAX_RECORDINGS)
        for number, item in enumerate(items):
            seconds = MAX_SECONDS / min(len(items), 16)
            recording = item.recording.slice(0, round(seconds * item.recording.sample_rate))
            lower, upper = item.band or (-np.inf, np.inf)
            bursts = (
                Heard(signature_of(burst), number, burst.power, burst.box.duration)
                for burst in bursts_in(recording, protocols)
                if burst.box.lower <= upper and burst.box.upper >= lower
            )
            heard[label] += islice(bursts, max(16, MAX_BURSTS // len(items)))
    return heard


def examples_among(heard: Sequence[Heard], label: str, mixed: bool = False) -> list[Signature]:
    """Those of the kind that most recordings hold, and of the main one in each that lacks it.

    Units of one kind may differ in their timing, but not in their modulation, unless the class
    is `mixed`: then it also has every other kind that is common in it.
    """
    if label == UNKNOWN:
        return [each.signature for each in heard]
    strong = _without_bystanders(heard)
    groups: dict[int, list[Heard]] = {}
    for place, group in enumerate(by_kind([each.signature for each in strong]).tolist()):
        groups.setdefault(-1 - place if group == LONER else group, []).append(strong[place])
    own: list[Heard] = []
    for members in sorted(groups.values(), key=_prominence, reverse=True):
        first = members[0].signature
        fresh = {each.recording for each in members} - {each.recording for each in own}
        common = len(members) >= max(MIXED_SHARE * len(strong), 3)
        akin = not own or own[0].signature.modulation == first.modulation
        if (fresh and (akin or mixed)) or (common and mixed):
            own += members
        elif common or fresh:
            log.warning(
                "%s: left out %d of %d transmissions, which are of another kind (%s)",
                *(printable(label), len(members), len(strong), words_for(first)),
            )
    return [each.signature for each in own]


def warn_of_twins(kinds: Mapping[str, Kind], new: Sequence[str]) -> None:
    """Each example of one of them would do for the other."""
    judge = Kinds(kinds)
    least = np.array([judge.scores(kind.examples).min(0) for kind in kinds.values()])
    for (row, one), (column, other) in combinations(enumerate(kinds), 2):
        if (one in new or other in new) and min(least[row, column], least[column, row]) > TWINS:
            log.warning(
                "%s and %s hold the same kind of signal (%s), so their names will be confused. Put "
                "them in one folder; to tell devices of one kind apart, use `rfclass train`",
                *(printable(one), printable(other), words_for(kinds[one].examples[0])),
            )


def words_for(signature: Signature) -> str:
    return signature.protocol or modulation_text(signature.modulation, signature.symbol_rate)


def _without_bystanders(heard: Sequence[Heard]) -> list[Heard]:
    """A click or a bare carrier may be the strongest, so it sets no bar for a keyed signal."""
    keyed = {each.recording for each in heard if each.signature.timed}
    timed = [each for each in heard if each.signature.timed or each.recording not in keyed]
    strongest = {each.recording: each.power for each in sorted(timed, key=lambda each: each.power)}
    least = 10 ** (-BYSTANDER_DB / 10)
    return [each for each in timed if each.power >= least * strongest[each.recording]]


def _prominence(members: list[Heard]) -> tuple[bool, int, float]:
    recordings = {each.recording for each in members}
    energy = sum(each.power * each.seconds for each in members)
    return members[0].signature.timed, len(recordings), energy
