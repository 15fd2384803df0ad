"""The receiver's frequency error, which moves every sender at once.

It is counted from the receiver that the model was trained with, in parts per million. A positive
one is an oscillator that runs fast, and so puts every signal too low.
"""

from collections.abc import Sequence

import numpy as np

from ...models.fingerprint import density

REACH, STEP = 120.0, 0.25  # ppm
NEGLIGIBLE = 16.0  # the logarithm of the odds against an offset that is no longer tried
KNOWN_SHARE, KNOWN_WITHIN = 0.8, 6.0  # of the belief must lie within so many ppm to be reported

# What is believed before anything is heard: shares, and their deviations in ppm.
GIVEN = ((0.99, 0.4), (0.01, 25.0))
SAME_RADIO = ((0.85, 0.1), (0.14, 1.0), (0.01, 25.0))
NO_SERIAL = ((0.35, 0.1), (0.57, 2.5), (0.08, 25.0))
OTHER_RADIO = ((0.3, 2.5), (0.7, 25.0))


class Offset:
    """A belief over a grid of offsets, to which each sender that is heard adds once."""

    def __init__(
        self, ppm: float | None, serial: str | None, trained_with: Sequence[str] | None
    ) -> None:
        """`trained_with` is None for a 0.2.0 model, whose threshold assumes one radio."""
        beliefs: Sequence[tuple[float, float]] = NO_SERIAL
        if ppm is not None:
            beliefs = GIVEN
        elif trained_with is None:
            beliefs = SAME_RADIO
        elif serial and trained_with:
            beliefs = SAME_RADIO if serial in trained_with else OTHER_RADIO
        steps = np.arange(-REACH, REACH + STEP, STEP)
        curves = ((share, density(steps, deviation**2)) for share, deviation in beliefs)
        self.grid = steps + (ppm or 0.0)
        self._prior = np.log(sum(share * curve / curve.sum() for share, curve in curves))
        self._evidence = np.zeros(len(steps))
        self._informed = ppm is not None

    def add(self, likelihoods: np.ndarray) -> None:
        """One sender's, as logarithms."""
        self._evidence += likelihoods
        self._informed = True

    def belief(self, without: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The offsets that are still possible, and their probabilities, but for one sender."""
        scores = self._prior + self._evidence - (0 if without is None else without)
        kept = np.flatnonzero(scores > scores.max() - NEGLIGIBLE)
        weights = np.exp(scores[kept] - scores.max())
        return self.grid[kept], weights / weights.sum()

    def estimate(self) -> float | None:
        """None while offsets that are far apart both fit."""
        offsets, weights = self.belief()
        near = np.abs(offsets - offsets[weights.argmax()]) <= KNOWN_WITHIN / 2
        if not self._informed or weights[near].sum() < KNOWN_SHARE:
            return None
        return float(np.average(offsets[near], weights=weights[near]))
