"""Sigfox uplinks, known by their preamble and frame type."""

from dataclasses import replace

from ...detect.burst import Burst, Recognition
from ...detect.recogniser import Recogniser, Search
from .frame import MOST_BITS, SIGNATURE_BITS, find_frame, line_of
from .preamble import PreambleScan
from .search import SigfoxSearch

FAST_BAUD = 600.0  # wide enough for the detector to show, so it needs no search
SYMBOL_S = 1 / FAST_BAUD
SIGNATURE_S, LONGEST_S = (SIGNATURE_BITS + 2) * SYMBOL_S, (MOST_BITS + 20) * SYMBOL_S
EARLY_S, PREAMBLE_S = 16 * SYMBOL_S, 24 * SYMBOL_S  # energy can show a faint frame late
WIDEST_BOX = 20e3
LEAST_SHARE = 0.2  # of the burst's power: less is one line of an OOK comb
STRIDE, MAX_CANDIDATES = 8, 2
SEARCH_S = 0.48  # by when the search has found a frame


class Sigfox(Recogniser):
    labels = ("sigfox",)

    def recognise(self, burst: Burst) -> Recognition | None:
        box, start = burst.box, burst.box.start - EARLY_S
        if box.width > WIDEST_BOX or not SIGNATURE_S < box.duration < LONGEST_S:
            return None
        stop = box.start + PREAMBLE_S
        band = burst.air.channel(box.centre, WIDEST_BOX, 40 * FAST_BAUD, start=start, stop=stop)
        candidates = PreambleScan(FAST_BAUD, band.rate, start, STRIDE).advance(band)
        for each in candidates[:MAX_CANDIDATES]:
            if each.strength < LEAST_SHARE / 4 * burst.power:
                break
            line = line_of(burst.air, each.centre, FAST_BAUD, start - EARLY_S, stop + SIGNATURE_S)
            frame = find_frame(line, each.noise)
            if frame and frame.box.shared_band(box) > 0 and frame.power > LEAST_SHARE * burst.power:
                over = frame.box.stop <= burst.air.stop
                return frame.recognition if over else replace(frame.recognition, stop=None)
        return None

    def patience(self, burst: Burst) -> float:
        """Many frames at once look like one wide burst."""
        return SEARCH_S if burst.box.width <= WIDEST_BOX or not burst.ended else 0.0

    def search(self, sample_rate: float, deep: bool | None) -> Search:
        return SigfoxSearch(sample_rate)
