"""Recognise an OFDM frame of 802.11 by its training fields."""

from dataclasses import dataclass, replace
from functools import partial

from ...detect.burst import Burst, Recognition
from ...detect.recogniser import Recogniser
from ..frames import EARLY_S, LONGEST_S, first_frame, holds, is_faint
from .training_fields import FIELD, LONG_PREFIX, SIZE, synchronise

RATE = 20e6
OCCUPIED = 53 / SIZE  # of the rate
SYMBOL = 80  # samples
LEAST_WIDTH, BONDED_WIDTH = 6e6, 26e6  # a wider frame has its training fields in each half
LEAST_PART = 0.5e6
LEAST_SLOWED_RATE = 1e6
FIRST_PIECE, LONGEST_PIECE = 1024, 16384


@dataclass(frozen=True)
class WifiSync:
    long_start: float  # of the first long training symbol, in seconds of the stream
    carrier: float
    rate: float  # at which a symbol has 64 samples


class Wifi(Recogniser):
    labels = ("wifi",)

    def recognise(self, burst: Burst) -> Recognition | None:
        for rate, centre in _channels(burst):
            if found := first_frame(burst, partial(_find, burst, rate, centre)):
                return found
        return _whole_frame(burst) if is_faint(burst) else None

    def patience(self, burst: Burst) -> float:
        return LONGEST_S if burst.box.width > LEAST_WIDTH else 0.0


def _whole_frame(burst: Burst) -> Recognition | None:
    """Of which the box may be only the part that echoes have made strongest."""
    box, room = burst.box, (burst.air.rate - RATE) / 2
    if room < 0 or not LEAST_PART < box.width <= LEAST_WIDTH:
        return None
    opening = replace(burst, box=replace(box, stop=min(box.stop, box.start + EARLY_S)))
    found = first_frame(burst, partial(_find, opening, RATE, min(max(box.centre, -room), room)))
    return found if found and holds(found, box.centre) else None


def _channels(burst: Burst) -> list[tuple[float, float]]:
    """Rates and centres to try. Test beds send frames slowed to the rate of their radios."""
    box, rate = burst.box, burst.air.rate
    channels = [(RATE, box.centre)] if box.width > LEAST_WIDTH else []
    if box.width > BONDED_WIDTH:
        channels = [(RATE, box.centre - RATE / 2), (RATE, box.centre + RATE / 2), *channels]
    if LEAST_SLOWED_RATE <= rate < RATE and box.width > rate / 2:
        channels.append((rate, box.centre))
    return channels


def _find(
    burst: Burst, rate: float, centre: float, since: float
) -> tuple[Recognition, float] | None:
    """A recording may begin within a frame, so the next is awaited for as long as one lasts."""
    air, box, piece = burst.air, burst.box, FIRST_PIECE
    end = min(box.stop + EARLY_S, box.start + LONGEST_S, air.stop)
    while since < end:
        start = air.start + air.index(since) / air.rate
        stop = start + (piece + 3 * FIELD) / rate
        signal = air.channel(centre, 0.85 * rate, rate, start=start, stop=stop, skirt=0.25)
        if found := synchronise(signal.samples):
            sync = WifiSync(signal.start + found[0] / rate, centre + found[1] * rate, rate)
            edges = sync.carrier - OCCUPIED * rate / 2, sync.carrier + OCCUPIED * rate / 2
            begins = max(sync.long_start - (FIELD + LONG_PREFIX) / rate, air.start)
            known = None if box.width > BONDED_WIDTH else edges
            frame = Recognition("wifi", 1.0, "ofdm", rate / SYMBOL, known, begins, sync=sync)
            return frame, sync.long_start
        since, piece = start + piece / rate, min(2 * piece, LONGEST_PIECE)
    return None
