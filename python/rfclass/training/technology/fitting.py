"""`train --arch technology`: a model that knows the labels of its recordings, and no others."""

from dataclasses import replace

import numpy as np

from ...errors import RfclassError
from ...grouping import LONER, by_kind
from ...models.card import UNKNOWN
from ...models.file import Model
from ...models.technology import technology_card, with_settings
from ...pipeline.kinds import Kind
from ...protocols import PROTOCOLS
from ...protocols.blind import Signature
from ...recordings import Labelled
from ..labelled import by_label, evenly
from .examples import examples_among, heard_in, warn_of_twins

MOST_EXAMPLES = 64  # of a class, which may hold several kinds
BROAD_EXAMPLES, BROAD_KINDS = 16, 4  # at most so many examples fall into at least so many kinds


def fit(labelled: list[Labelled], config: object = None) -> tuple[Model, None]:
    """There is no network, and nothing to configure."""
    kinds, count = {}, 0
    for label, heard in heard_in(labelled, PROTOCOLS).items():
        if examples := examples_among(heard, label, mixed=True):
            broad = label != UNKNOWN and _is_broad(examples)
            kinds[label] = replace(Kind.of(examples, MOST_EXAMPLES), broad=broad)
            count += len(examples)
        elif label != UNKNOWN:
            raise RfclassError(
                f"{by_label(labelled)[label][0].recording.name}: no transmission found for "
                f"{label!r}; record whole transmissions with the transmitter nearer, or use "
                "--arch ewine for snapshots"
            )
    warn_of_twins(kinds, list(kinds))
    stored = {label: kind.to_json() for label, kind in kinds.items()}
    card = with_settings(technology_card(table=False), kinds=stored)
    card.figures["examples"] = count
    return Model(card), None


def _is_broad(examples: list[Signature]) -> bool:
    """Such as a class of any OOK: its next transmission will be like none of its examples."""
    groups = by_kind(evenly(examples, BROAD_EXAMPLES), closely=True)
    kinds = groups.max() + 1 + np.count_nonzero(groups == LONER)
    return bool(kinds >= max(BROAD_KINDS, len(groups) / 2))
