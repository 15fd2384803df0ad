"""`train --arch technology`: a model that knows the labels of its recordings, and no others."""

from ...errors import RfclassError
from ...models.card import UNKNOWN
from ...models.file import Model
from ...models.technology import technology_card, with_settings
from ...pipeline.kinds import Kind
from ...protocols import PROTOCOLS
from ...recordings import Labelled
from ..labelled import by_label
from .examples import examples_among, heard_in, warn_of_twins

MOST_EXAMPLES = 64  # of a class, which may hold several kinds


def fit(labelled: list[Labelled], config: object = None) -> tuple[Model, None]:
    """There is no network, and nothing to configure."""
    kinds, count = {}, 0
    for label, heard in heard_in(labelled, PROTOCOLS).items():
        if examples := examples_among(heard, label, mixed=True):
            kinds[label], count = Kind.of(examples, MOST_EXAMPLES), count + len(examples)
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
