"""Sigfox uplinks, known by their preamble and frame type."""

from ...detect.burst import Burst, Recognition
from ...detect.recogniser import Recogniser, Search
from .search import SigfoxSearch

WIDEST_BOX = 20e3  # that the detector gives one frame
SEARCH_S = 0.48  # by when the search has found a frame


class Sigfox(Recogniser):
    labels = ("sigfox",)

    def recognise(self, burst: Burst) -> Recognition | None:
        """One of the detector's bins can hold many frames, so it is the search that finds them."""
        return None

    def patience(self, burst: Burst) -> float:
        """Many frames at once look like one wide burst."""
        return SEARCH_S if burst.box.width <= WIDEST_BOX or not burst.ended else 0.0

    def search(self, sample_rate: float, deep: bool | None) -> Search:
        return SigfoxSearch(sample_rate)
