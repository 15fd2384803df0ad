"""The fingerprint model: each device's measured flaws, and how far each measure can be trusted.

A measurement is the device's true value, plus the day's error, plus the packet's. Each
feature gives a likelihood ratio of "this device" to "some other radio", with heavy tails so
that no one feature can overrule the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from ..errors import RfclassError
from .file import Model, Tensors

FEATURES_VERSION = 1  # raise it when any measurement changes its meaning
DEGREES_OF_FREEDOM = 4
STRANGER_ODDS = 0.25  # before the signal is seen
# Some strangers are another kind of signal altogether, far outside the fleet's spread.
ALIEN_SHARE, ALIEN_SPREAD = 0.03, 10.0


@dataclass(frozen=True)
class Measurement:
    values: np.ndarray  # one a feature; NaN where this signal does not show it
    noise: float  # in proportion to the variance that receiver noise gives the values


@dataclass(frozen=True)
class Gallery:
    """The devices that send one family of signals. Spreads are variances, one a feature."""

    labels: tuple[str, ...]
    centres: np.ndarray  # [device, feature]
    uncertainty: np.ndarray  # of the centres
    day: np.ndarray  # from drift, channel and level; NaN for a feature that is not used
    packet: np.ndarray  # from packet to packet, but for noise
    per_noise: np.ndarray  # for each unit of Measurement.noise
    prior: np.ndarray  # the spread of such devices, as far as it is known without them

    def evidence(self, measurement: Measurement) -> np.ndarray:
        """For each device, the log-likelihood ratio of that device to a stranger."""
        mean, between, means, doubt = self._beliefs
        error = self.day + self.packet + self.per_noise * measurement.noise
        off_mean, spread = measurement.values - mean, between + error
        stranger = (1 - ALIEN_SHARE) * _density(off_mean, spread)
        stranger += ALIEN_SHARE * _density(off_mean, ALIEN_SPREAD**2 * spread)
        device = _density(measurement.values - means, doubt + error)
        return np.nansum(np.log(device / stranger), axis=1)

    @cached_property
    def _beliefs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The fleet's mean and variance, then each device's, drawn toward the fleet's."""
        count = np.maximum(np.isfinite(self.centres).sum(axis=0), 1)
        mean = np.nansum(self.centres, axis=0) / count
        error = self.day + self.uncertainty
        excess = np.nansum((self.centres - mean) ** 2 - error * (1 - 1 / count), axis=0)
        between = (np.maximum(excess, 0) + self.prior) / count
        trust = between / (between + error)
        return mean, between, mean + trust * (self.centres - mean), trust * error

    def without(self, labels: Sequence[str]) -> "Gallery":
        kept = [row for row, label in enumerate(self.labels) if label not in labels]
        return replace(
            self,
            labels=tuple(self.labels[row] for row in kept),
            centres=self.centres[kept],
            uncertainty=self.uncertainty[kept],
        )

    def joined(self, other: "Gallery") -> "Gallery":
        """Add the devices of `other`, and keep these spreads."""
        return replace(
            self,
            labels=self.labels + other.labels,
            centres=np.vstack([self.centres, other.centres]),
            uncertainty=np.vstack([self.uncertainty, other.uncertainty]),
        )


ARRAYS = [field.name for field in fields(Gallery) if field.name != "labels"]


def _density(deviation: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Student's t, but for a constant factor."""
    tail = 1 + deviation**2 / (DEGREES_OF_FREEDOM * variance)
    return tail ** (-(DEGREES_OF_FREEDOM + 1) / 2) / np.sqrt(variance)


def probabilities(evidence: np.ndarray, sharpness: float) -> np.ndarray:
    """Of each device, along the last axis. What they leave of 1 is a stranger's."""
    scores = sharpness * evidence - np.log(evidence.shape[-1] * STRANGER_ODDS)
    total = np.logaddexp(0, np.logaddexp.reduce(scores, axis=-1, keepdims=True))
    return np.exp(scores - total)


def galleries_of(model: Model) -> dict[str, Gallery]:
    """By the name of their family of signals."""
    card = model.card
    name = model.path or card.name
    if card.architecture != "fingerprint":
        raise RfclassError(
            f"{name}: a {card.architecture} model holds no enrolments; "
            "train one with --arch fingerprint"
        )
    if card.settings.get("features_version") != FEATURES_VERSION:
        raise RfclassError(f"{name}: another release measured its fingerprints; train it again")
    try:
        galleries = {
            family: Gallery(tuple(labels), *(model.weights[f"{family}.{key}"] for key in ARRAYS))
            for family, labels in card.settings["families"].items()
        }
    except KeyError as error:
        raise RfclassError(f"{name}: damaged, it lacks {error}; train it again") from error
    enrolled = [label for gallery in galleries.values() for label in gallery.labels]
    if sorted(enrolled) != sorted(card.labels):
        raise RfclassError(f"{name}: its labels are not those enrolled; use `rfclass enroll`")
    return galleries


def tensors_of(galleries: dict[str, Gallery]) -> Tensors:
    return {
        f"{family}.{key}": np.ascontiguousarray(getattr(gallery, key))
        for family, gallery in galleries.items()
        for key in ARRAYS
    }
