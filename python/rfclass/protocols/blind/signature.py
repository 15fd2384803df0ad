"""A kind of signal is its modulation and its timing: neither depends on the receiver."""

import math
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from ...detect.burst import Burst
from .modulation import Demodulated, demodulated

VERSION = 1
MOST_PAIRS, MOST_BEATS, LEAST_SHARE = 400, 8, 0.008
PULSE_STEP, PERIOD_STEP = 0.25, 0.06  # between beats that are told apart, as logarithms
FRAME_GAP_SHORTEST, FRAME_GAP_USUAL = 2.6, 1.6  # a gap this much longer than both ends a frame
LEAST_FRAME_PULSES, OPENING_RUNS = 8, 10
LONGEST_RUN = 3  # symbols of FSK; longer runs are the payload's

Beat = tuple[float, float, float]  # seconds of a pulse, of it and its gap, and the share of such


@dataclass(frozen=True)
class Signature:
    modulation: str
    symbol_rate: float | None = None
    protocol: str | None = None  # the label of a burst that the table recognises
    width: float | None = None  # hertz between the tones of FSK, or across a signal not keyed
    beats: tuple[Beat, ...] = ()
    seconds: float | None = None  # of the whole burst, once it has ended
    frame_seconds: float | None = None  # of the frame that it repeats
    frame_pulses: int | None = None
    opening: tuple[float, ...] = ()  # seconds of its first runs: mostly a preamble or a header

    @property
    def timed(self) -> bool:
        """It carries symbols, unlike a click or a bare carrier."""
        return bool(self.protocol or self.symbol_rate)

    @property
    def describable(self) -> bool:
        """More is known of it than its size."""
        return self.timed or self.modulation in ("tone", "css")

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Signature":
        listed = cls(**fields)
        beats = tuple((pulse, period, share) for pulse, period, share in listed.beats)
        return replace(listed, beats=beats, opening=tuple(listed.opening))


def signature_of(burst: Burst) -> Signature:
    if known := burst.recognition:
        return Signature(known.modulation, known.symbol_rate, known.label)
    found = demodulated(burst)
    return Signature(
        found.modulation,
        found.symbol_rate,
        None,
        None if found.modulation in ("ook", "tone") else float(found.shift or burst.box.width),
        _beats(found),
        float(burst.box.duration) if burst.ended else None,
        *_frame(found, burst.ended and burst.box.duration <= found.heard),
        tuple(found.runs[1 : OPENING_RUNS + 1].tolist()) if len(found.runs) > OPENING_RUNS else (),
    )


def _frame(found: Demodulated, whole: bool) -> tuple[float | None, int | None]:
    """The length of the usual frame. One that has no long gap on each side must be heard whole."""
    runs = found.runs
    if len(runs) < 2 * LEAST_FRAME_PULSES:
        return None, None
    if found.modulation == "fsk":
        return float(runs.sum()) if whole else None, None
    gaps = np.sort(runs[1::2])
    long = max(FRAME_GAP_SHORTEST * gaps[len(gaps) // 8], FRAME_GAP_USUAL * gaps[-len(gaps) // 8])
    ends = np.flatnonzero(runs[1::2] > long).tolist()
    if len(ends) < 3 and whole:
        ends = [-1, *ends, (len(runs) - 1) // 2]
    frames = sorted((b - a, a, b) for a, b in pairwise(ends) if b - a >= LEAST_FRAME_PULSES)
    if not frames:
        return None, None
    pulses, before, last = frames[len(frames) // 2]
    return float(runs[2 * before + 2 : 2 * last + 1].sum()), pulses


def _beats(found: Demodulated) -> tuple[Beat, ...]:
    """The commonest pairs of a pulse and its gap."""
    runs = found.runs[: 2 * min(len(found.runs) // 2, MOST_PAIRS)]
    if not len(runs):
        return ()
    if found.modulation == "fsk":
        if found.clocked and found.symbol_rate:
            runs = np.rint(runs * found.symbol_rate).clip(1, LONGEST_RUN) / found.symbol_rate
        # Either tone may be the upper one, as some receivers swap I and Q.
        pulses, periods = np.minimum(runs[1:], runs[:-1]), runs[1:] + runs[:-1]
    else:
        pulses, periods = runs[::2], runs[::2] + runs[1::2]
    places = np.log(pulses) / PULSE_STEP + 1j * np.log(periods) / PERIOD_STEP
    places = places[:MOST_PAIRS].astype(np.complex64)
    beats: list[Beat] = []
    left = places
    while len(left) and len(beats) < MOST_BEATS:
        trials = left[:: len(left) // 24 + 1]
        centre = trials[np.argmax((np.abs(trials[:, None] - left) < 1).sum(1))]
        near = np.abs(left - centre) < 1.5
        centre, share = complex(left[near].mean()), float(near.sum() / len(places))
        if share < LEAST_SHARE and beats:
            break
        beats.append(
            (math.exp(centre.real * PULSE_STEP), math.exp(centre.imag * PERIOD_STEP), share)
        )
        left = left[~near]
    return tuple(beats)
