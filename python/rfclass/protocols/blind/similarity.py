"""How alike signatures are. Each spread is the log ratio at which likeness falls to 0.6."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .signature import MOST_BEATS, OPENING_RUNS, Signature

SAME_KIND = 0.7
# Units of one kind differ in their clocks, most if those are RC oscillators, but a counter fixes
# the ratios of their periods. The length of a pulse also depends on the receiver and the level.
CLOCK_SPREAD, RATIO_SPREAD, PULSE_SPREAD = 0.14, 0.02, 0.25
SHIFT_SPREAD, BANDWIDTH_SPREAD, LENGTH_SPREAD = 0.35, 0.4, 0.4
LOOSE_SPREAD = 2.5
SAME_LENGTH, SAME_RUN = 0.025, 0.3
MET = 0.05  # the nearness of two beats that may be the same
PAIRS_AT_ONCE = 4096


@dataclass(frozen=True)
class Signatures:
    """Several signatures as arrays, of logarithms where that applies. NaN is not known."""

    family: np.ndarray  # the protocol, or else the modulation
    modulations: np.ndarray
    pulses: np.ndarray  # [signature, beat]
    periods: np.ndarray
    weights: np.ndarray  # of unit length; zero for a signal that is not keyed
    traits: np.ndarray  # [signature, trait], in spreads
    lengths: np.ndarray  # [signature, (seconds, frame seconds, frame pulses)]
    openings: np.ndarray
    scales: np.ndarray  # [signature, (symbol rate, width)]

    @classmethod
    def of(cls, signatures: Sequence[Signature]) -> "Signatures":
        beats = np.full((len(signatures), MOST_BEATS, 3), (1, 1, 0), np.float32)
        for row, each in zip(beats, signatures, strict=True):
            row[: len(each.beats)] = each.beats or row[:0]
        pulses, periods = np.log(beats[..., 0]), np.log(beats[..., 1])
        weights = np.sqrt(beats[..., 2])  # the mix of beats is the payload's, so it counts less
        near = _nearness(pulses[..., None] - pulses[:, None], periods[..., None] - periods[:, None])
        norms = np.sqrt(np.einsum("na,nab,nb->n", weights, near, weights))
        values = np.array([_traits(each) for each in signatures], float).reshape(-1, 7)
        openings = [each.opening or [None] * OPENING_RUNS for each in signatures]
        spreads = SHIFT_SPREAD, BANDWIDTH_SPREAD, CLOCK_SPREAD, LENGTH_SPREAD
        return cls(
            np.array([each.protocol or each.modulation for each in signatures], str),
            np.array([each.modulation for each in signatures], str),
            pulses,
            periods,
            weights / np.maximum(norms, 1e-9)[:, None],
            np.log(values[:, :4]) / spreads,
            np.log(values[:, 4:]),
            np.log(np.array(openings, np.float32).reshape(-1, OPENING_RUNS)),
            np.log(np.array([(s.symbol_rate, s.width) for s in signatures], float).reshape(-1, 2)),
        )

    def compare(self, others: "Signatures") -> tuple[np.ndarray, np.ndarray]:
        """The likeness of each pair, and whether its framing agrees (1), differs (-1) or is open.

        It agrees if the two begin alike, or are as long, or repeat a frame as long.
        """
        alike = np.zeros((len(self.family), len(others.family)), np.float32)
        framing = np.zeros(alike.shape, np.int8)
        rows, columns = np.nonzero(self.family[:, None] == others.family)
        for first in range(0, len(rows), PAIRS_AT_ONCE):
            pairs = rows[first : first + PAIRS_AT_ONCE], columns[first : first + PAIRS_AT_ONCE]
            alike[pairs], framing[pairs] = self._compare(others, *pairs)
        return alike, framing

    def loosely(self, others: "Signatures") -> np.ndarray:
        """The likeness of each pair by modulation, and roughly by symbol rate and width."""
        misfit = np.nansum(np.square((self.scales[:, None] - others.scales) / LOOSE_SPREAD), 2)
        return (self.modulations[:, None] == others.modulations) * np.exp(-misfit / 2)

    def _compare(
        self, others: "Signatures", a: np.ndarray, b: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        pulses = self.pulses[a, :, None] - others.pulses[b, None]
        periods = self.periods[a, :, None] - others.periods[b, None]
        weights = self.weights[a, :, None] * others.weights[b, None]
        votes = np.square(weights * _nearness(pulses, periods, CLOCK_SPREAD))
        clock = (votes * periods).sum((1, 2)) / (votes.sum((1, 2)) + 1e-30)
        shift = clock[:, None, None]
        near = _nearness(pulses - shift, periods - shift)
        timing = (weights * near).sum((1, 2))
        # A payload may lack a beat of its kind, but two that each have a beat of their own differ.
        met = (near > MET) & (weights > 0)
        timing *= np.maximum(
            _share(self.weights[a], met.any(2)), _share(others.weights[b], met.any(1))
        )
        timing[(self.weights[a, 0] == 0) & (others.weights[b, 0] == 0)] = 1
        misfit = np.nansum(np.square(self.traits[a] - others.traits[b]), 1)
        misfit += np.square(clock / CLOCK_SPREAD)
        apart = np.abs(self.lengths[a] - others.lengths[b] - clock[:, None] * (1, 1, 0))
        agree = (apart < (SAME_LENGTH, SAME_LENGTH, SAME_LENGTH / 2)).any(1)
        opening = np.abs(self.openings[a] - others.openings[b] - clock[:, None])
        agree |= (opening < SAME_RUN).all(1)
        told = ~np.isnan(apart[:, 1])
        return np.minimum(timing, 1) * np.exp(-misfit / 2), np.where(agree, 1, -1 * told)


def likeness(ones: Sequence[Signature], others: Sequence[Signature]) -> np.ndarray:
    """From 0 to 1 for each pair, by modulation and timing, whatever the lengths of the bursts."""
    return Signatures.of(ones).compare(Signatures.of(others))[0]


def _traits(each: Signature) -> list[float | None]:
    if each.protocol:
        symbol = each.symbol_rate and 1 / each.symbol_rate  # its variants differ as framings do
        return [None, None, None, None, None, symbol, None]
    keyed = bool(each.beats)
    return [
        each.width if keyed else None,
        None if keyed else each.width,
        None if keyed else each.symbol_rate,
        None if each.timed else each.seconds,
        each.seconds,
        each.frame_seconds,
        each.frame_pulses,
    ]


def _share(weights: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    shares = np.square(weights)
    return (shares * chosen).sum(1) / (shares.sum(1) + 1e-30)


def _nearness(pulses: np.ndarray, periods: np.ndarray, spread: float = RATIO_SPREAD) -> np.ndarray:
    distance = np.square(pulses / PULSE_SPREAD) + np.square(periods / spread)
    return np.exp(-0.5 * np.minimum(distance, 40))  # a denormal result would be slow
