"""A packet at two samples a chip, with its carrier at 0 Hz and its chirps on a grid."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ...arrays import Samples
from ...detect.burst import Burst
from ...dsp.arrays import in_rows, padded, power_of
from ...signals.waveform import phasor
from .chirps import Mode
from .sync import Timing, synchronise

REPEATS = 4  # whole chirps of the preamble that are needed
MOST_CHIRPS, MOST_CHIPS, LEAST_CHIRPS = 80, 1 << 15, 24  # that are measured, if it has them
WIDTH = 1.3  # bandwidths; a chirp's jump in frequency spreads it
FALSE_PREAMBLES = 6
FAINT = 0.15  # of a chirp's likeness to the preamble


@dataclass(frozen=True)
class Aligned:
    samples: Samples  # from the first chirp that was heard; a downlink is turned the usual way up
    mode: Mode
    carrier: float  # hertz from the stream's centre
    delimiter: int | None  # the number of the first down-chirp
    opens: bool  # whether the transmitter turns on with the first chirp


@cache
def up_chirp(chips: int) -> Samples:
    time = np.arange(2 * chips) / (2 * chips)
    return phasor(chips / 2 * time * (time - 1))


def aligned(burst: Burst) -> Aligned | None:
    if (timing := _timing(burst)) is None:
        return None
    mode, carrier = timing.mode, timing.carrier
    start = timing.first - mode.period  # a first chirp that turns on slowly may have been missed
    rows = _rows(burst, mode, carrier, start)
    if timing.delimiter is None and len(rows) > REPEATS:
        # Whole bins of frequency look like a delay. The turns of the phase in one period tell.
        period = rows[2 : REPEATS + 1].mean(axis=0)
        bins = round(np.angle(period * np.roll(period, 1).conj()).sum() / (2 * np.pi))
        carrier += (-bins if mode.inverted else bins) / mode.period
        rows = _rows(burst, mode, carrier, start := start + bins / mode.bandwidth)
    if len(rows) <= REPEATS + 1:
        return None
    first = int(abs(np.vdot(rows[2], rows[0])) < 2 * FAINT * power_of(rows[2]).sum())
    start += first * mode.period
    delimiter = (
        None if timing.delimiter is None else round((timing.delimiter - start) / mode.period)
    )
    if delimiter is not None and delimiter <= REPEATS:
        return None
    opens = bool(first) and start > burst.air.start
    return Aligned(rows[first:].ravel(), mode, carrier, delimiter, opens)


def _timing(burst: Burst) -> Timing | None:
    """A burst may begin inside a packet, where equal symbols pass for a preamble."""
    found = first = synchronise(burst)
    for _ in range(FALSE_PREAMBLES):
        if found is None or found.delimiter is not None:
            break
        later = replace(burst.box, start=found.first + 2 * REPEATS * found.mode.period)
        if later.duration < LEAST_CHIRPS * found.mode.period:
            break
        found = synchronise(replace(burst, box=later))
    return found if found and found.delimiter is not None else first


def _rows(burst: Burst, mode: Mode, carrier: float, start: float) -> Samples:
    """[chirp, sample], with zeros for what lies before the stream."""
    rate, chirps = 2 * mode.bandwidth, np.clip(MOST_CHIPS // mode.chips, LEAST_CHIRPS, MOST_CHIRPS)
    missing = max(int(np.ceil((burst.air.start - start) * rate)), 0)
    stop = min(start + chirps * mode.period, burst.box.stop + mode.period)
    width = max(min(WIDTH * mode.bandwidth, burst.passband), mode.bandwidth)
    samples = burst.air.channel(
        carrier, width, rate, start=start + missing / rate, stop=stop, skirt=0.25
    ).samples
    samples = samples * (1 / (np.abs(samples.real).max(initial=0) + 1e-30))
    return in_rows(padded(samples.conj() if mode.inverted else samples, missing, 0), 2 * mode.chips)
