"""All that the detector knows of protocols."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from ..dsp.baseband import Baseband
from .burst import Burst, Recognition, Sighting


class Search(ABC):
    """Finds what energy can't show, in one unbroken stream."""

    @abstractmethod
    def advance(self, air: Baseband, heard: Sequence[Burst], final: bool) -> list[Sighting]:
        """Hear another block, follow the open sightings, and return the new ones.

        `air` is the whole band up to now: at least its last 0.45 s, and 3 s up to 2.5 MS/s.
        `heard` is what energy has shown lately; one that is recognised needs no sighting.
        It takes over one whose recognition has a sighting.
        After a `final` call every sighting has ended.
        """


class Recogniser(ABC):
    """A protocol, as the detector sees it. It keeps no state, as threads share it."""

    labels: tuple[str, ...]

    @abstractmethod
    def recognise(self, burst: Burst) -> Recognition | None:
        """A burst that has not ended is offered again as it grows."""

    def patience(self, burst: Burst) -> float:
        """Seconds from its start until this protocol or its search has ruled the burst out."""
        return 0.0

    def search(self, sample_rate: float, deep: bool | None) -> Search | None:
        return None


def recognise(protocols: Sequence[Recogniser], burst: Burst) -> Recognition | None:
    """The first protocol that knows the burst names it."""
    box, found = burst.box, (each.recognise(burst) for each in protocols)
    # A faint box on the skirt of a transmission may lead a protocol to that one.
    here = (
        each
        for each in found
        if each and (not each.edges or (each.edges[0] < box.upper and each.edges[1] > box.lower))
    )
    return next(here, None)
