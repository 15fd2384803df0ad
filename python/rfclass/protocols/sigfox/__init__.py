"""Sigfox uplinks, known by their preamble and frame type."""

from ...detect.burst import Burst, Recognition
from ...detect.recogniser import Recogniser, Search
from .frame import SIGNATURE_BITS, find_frame, line_of
from .preamble import STRIDE, PreambleScan
from .search import SigfoxSearch

FAST_BAUD = 600.0  # wide enough for the detector to show, so it needs no search
SIGNATURE_S = (SIGNATURE_BITS + 2) / FAST_BAUD
LONGEST_S = 0.5
WIDEST_BOX = 24e3
BAND_HZ = 40 * FAST_BAUD
MAX_CANDIDATES = 2
SEARCH_S = 0.48  # by when the search has found a frame


class Sigfox(Recogniser):
    labels = ("sigfox",)

    def recognise(self, burst: Burst) -> Recognition | None:
        box = burst.box
        if box.width > WIDEST_BOX or not SIGNATURE_S < box.duration < LONGEST_S:
            return None
        # Energy can show a faint frame late.
        start, stop = box.start - SIGNATURE_S, box.start + 1.5 * SIGNATURE_S
        band = burst.air.channel(box.centre, BAND_HZ, 1.25 * BAND_HZ, start=start, stop=stop)
        opening = band.between(start, box.start + 2 * STRIDE / FAST_BAUD)
        for candidate in PreambleScan(FAST_BAUD, band.rate, start).advance(opening)[
            :MAX_CANDIDATES
        ]:
            line = line_of(band, candidate.centre, FAST_BAUD, start, stop)
            frame = find_frame(line, candidate.noise)
            if frame and frame.box.shared_band(box) > 0:
                return frame.recognition
        return None

    def patience(self, burst: Burst) -> float:
        """Many frames at once look like one wide burst."""
        return SEARCH_S if burst.box.width <= WIDEST_BOX or not burst.ended else 0.0

    def search(self, sample_rate: float, deep: bool | None) -> Search:
        return SigfoxSearch(sample_rate)
