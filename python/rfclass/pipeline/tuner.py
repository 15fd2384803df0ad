"""Bring a stream to the rate and centre that its model was trained at."""

import logging
import math
from functools import cache

import numpy as np

from ..arrays import Samples
from ..dsp.resampler import Resampler
from ..errors import RfclassError
from ..models.card import Card
from ..text import printable

log = logging.getLogger(__name__)

MAX_RATE = 1e9
RATE_TOLERANCE = 1e-4
LEAST_SHIFT_HZ = 1.0
USEFUL_BAND = 0.8  # of a model's rate; receivers filter the rest away
PERIOD = 4096  # samples of the mixer's table


class Tuner(Resampler):
    """`rate` and `centre` are those of its output."""

    def __init__(self, card: Card, rate: float, frequency: float | None) -> None:
        _check_rate(card, rate)
        self.rate = card.sample_rate or rate
        super().__init__(rate, self.rate)
        shift = _shift(card, rate, frequency)
        self.centre = frequency and frequency + shift
        if self.rate < rate * (1 - RATE_TOLERANCE):
            _say_what_is_heard(card.name, self.centre or 0.0, self.rate, rate)
        self._turns = -shift / rate
        self._table = np.exp(2j * np.pi * self._turns * np.arange(PERIOD)).astype(np.complex64)
        self._mixed = 0

    def push(self, samples: Samples) -> Samples:
        if self._turns:
            first, skip = divmod(self._mixed, PERIOD)
            self._mixed += len(samples)
            periods = np.arange(first, self._mixed // PERIOD + 1)[:, None]
            phases = np.exp(2j * np.pi * (self._turns * PERIOD * periods % 1)).astype(np.complex64)
            samples = samples * (phases * self._table).ravel()[skip : skip + len(samples)]
        return super().push(samples)


def _check_rate(card: Card, rate: float) -> None:
    if not (math.isfinite(rate) and 0 < rate <= MAX_RATE):
        raise RfclassError(f"a sample rate of {rate:g} S/s is not usable; give the stream's rate")
    needs_whole_band = card.architecture != "ewine"  # a device's marks lie beside the signal too
    if needs_whole_band and rate < (card.sample_rate or 0) * (1 - RATE_TOLERANCE):
        raise RfclassError(
            f"{card.name} was trained at {card.sample_rate:.10g} S/s, and {rate:.10g} S/s lacks "
            "part of that band; receive at its rate or above, or train at this one"
        )


def _shift(card: Card, rate: float, frequency: float | None) -> float:
    """A carrier's offset is part of its fingerprint, so the model's own band is picked out."""
    if not (frequency and card.centre_frequency and card.sample_rate):
        return 0.0
    shift = card.centre_frequency - frequency
    if abs(shift) < LEAST_SHIFT_HZ:
        return 0.0
    if abs(shift) <= (rate - USEFUL_BAND * card.sample_rate) / 2:
        return shift
    _say_once(
        f"{card.name} was trained around {card.centre_frequency:.10g} Hz, "
        f"which a stream at {frequency:.10g} Hz does not cover"
    )
    return 0.0


def _say_what_is_heard(name: str, centre: float, model_rate: float, stream_rate: float) -> None:
    lower, upper = (centre - model_rate / 2) / 1e6, (centre + model_rate / 2) / 1e6
    _say_once(
        f"{name} hears only {lower:.7g} to {upper:.7g} MHz of this {stream_rate / 1e6:.4g} MS/s "
        "stream; a model trained with --isolate hears all of it"
    )


@cache
def _say_once(message: str) -> None:
    """Each file, retune and change of model makes a new tuner."""
    log.warning("%s", printable(message))
