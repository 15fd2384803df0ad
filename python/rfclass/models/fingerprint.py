"""The fingerprint model: each device's measured flaws, and how far each measure can be trusted.

A measurement is the device's true value, plus the day's error, plus the packet's. Each
feature gives a likelihood ratio of "this device" to "some other radio of its kind", with heavy
tails so that no one feature can overrule the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

CARRIER, CLOCK = "carrier", "clock"  # in hertz, and the logarithm of a period
DRIFTING = (CARRIER, CLOCK, "period", "deviation", "pulse")  # with heat and the battery
# On most days an oscillator stays near its place. On some it moves many times as far.
DAY_SHARES, DAY_SCALES = np.array([0.78, 0.17, 0.05]), np.array([1.0, 4.0, 10.0])
DEGREES_OF_FREEDOM = 4
STRANGER_ODDS = 0.25  # before the signal is seen
# Some strangers are of another make, far outside the fleet's spread; most of all in the carrier.
ALIEN_SHARE, ALIEN_CARRIER_SHARE, ALIEN_SPREAD = 0.03, 0.15, 10.0
FAILED = 0.02  # of the measurements of a feature say nothing, as when two packets collide
USUAL_FREQUENCY = 433.92e6  # turns hertz into ppm where no recording gives its frequency


@dataclass(frozen=True)
class Measurement:
    values: dict[str, float]  # by feature; one that this signal does not show is NaN or absent
    noise: float  # in proportion to the variance that receiver noise gives the values

    def row(self, features: Sequence[str]) -> np.ndarray:
        return np.array([self.values.get(name, np.nan) for name in features])


@dataclass(frozen=True)
class Gallery:
    """The devices that send one kind of signal. Spreads are variances, one a feature."""

    labels: tuple[str, ...]
    features: tuple[str, ...]  # the carrier is the first
    kinds: tuple[dict[str, Any], ...]  # signatures, one of which a burst must be like
    raster: float  # hertz between the channels that one device may hop over; 0 if it has one
    usual_noise: float  # of the packets that it was fitted to
    centres: np.ndarray  # [device, feature]
    uncertainty: np.ndarray  # of the centres
    day: np.ndarray  # from drift on a usual day, from the channel and from the level
    packet: np.ndarray  # from packet to packet, but for noise
    per_noise: np.ndarray  # for each unit of Measurement.noise
    per_noise_squared: np.ndarray  # for more than the usual: from bias, and from gross errors
    prior: np.ndarray  # the spread of such devices, as far as it is known without them

    def scatter(self, noise: Any) -> np.ndarray:
        """The variance of one packet's values."""
        excess = np.maximum(noise - self.usual_noise, 0)
        return self.packet + self.per_noise * noise + self.per_noise_squared * excess**2

    def wrapped(self, hertz: Any) -> Any:
        """A difference of carriers, less any whole channels."""
        return hertz - self.raster * np.round(hertz / self.raster) if self.raster else hertz

    def evidence(self, values: np.ndarray, noise: float) -> np.ndarray:
        """[device, feature]: the log-likelihood ratio of that device to a stranger."""
        mean, between, means, _ = self._beliefs
        off_device, off_fleet = values - means, values - mean
        off_device[:, 0], off_fleet[0] = self.wrapped(off_device[:, 0]), self.wrapped(off_fleet[0])
        scatter = self.scatter(noise)
        ratios = _on_any_day(off_device, self._variances + scatter)
        error = self.day + scatter
        ratios += self._spoiled * _of_strangers(off_fleet, between, error, 1.0)
        ratios /= _of_strangers(off_fleet, between, error, self._aliens)
        ratios[:, 1:] += FAILED * (1 - ratios[:, 1:])
        return np.log(ratios, where=ratios > 0, out=np.zeros_like(ratios))

    def densities(
        self, column: int, values: np.ndarray, noise: float, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of several values of one feature: [device in `rows`, value], and a stranger's [value]."""
        mean, between, means, _ = self._beliefs
        off_device, off_fleet = values - means[rows, column, None], values - mean[column]
        if column == 0:
            off_device, off_fleet = self.wrapped(off_device), self.wrapped(off_fleet)
        scatter = self.scatter(noise)[column]
        variances = self._variances[:, rows, column, None] + scatter
        error = self.day[column] + scatter
        return (
            _on_any_day(off_device.astype(np.float32), variances.astype(np.float32)),
            _of_strangers(off_fleet, between[column], error, self._aliens[column]),
        )

    @property
    def between(self) -> np.ndarray:
        """The variance among such devices."""
        return self._beliefs[1]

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

    @cached_property
    def _variances(self) -> np.ndarray:
        """[kind of day, device, feature]. No day takes a device far beyond the fleet's spread."""
        _, between, _, doubt = self._beliefs
        scales = np.where(np.isin(self.features, DRIFTING), DAY_SCALES[:, None], 1)
        days = np.minimum(scales**2 * self.day, self.day + between / 2)
        return days[:, None] + doubt

    @cached_property
    def _aliens(self) -> np.ndarray:
        return np.where(np.arange(len(self.features)), ALIEN_SHARE, ALIEN_CARRIER_SHARE)

    @cached_property
    def _spoiled(self) -> np.ndarray:
        """A flaw that is far from every device's is nearly as often a bad measurement."""
        return np.where(np.isin(self.features, DRIFTING), 0, ALIEN_SHARE / 3)

    def without(self, labels: Sequence[str]) -> "Gallery":
        kept = [row for row, label in enumerate(self.labels) if label not in labels]
        return replace(
            self,
            labels=tuple(self.labels[row] for row in kept),
            centres=self.centres[kept],
            uncertainty=self.uncertainty[kept],
        )


def stranger_weight(devices: int) -> float:
    """How many devices a stranger counts for beforehand: one at least."""
    return max(STRANGER_ODDS * devices, 1.0)


def total_evidence(evidence: np.ndarray, sharpness: float) -> np.ndarray:
    """Over the features. The flaws share errors, so a `sharpness` below 1 discounts them."""
    return evidence[..., 0] + sharpness * evidence[..., 1:].sum(axis=-1)


def probabilities(evidence: np.ndarray) -> np.ndarray:
    """Of each device, along the last axis. What they leave of 1 is a stranger's."""
    scores = evidence - np.log(stranger_weight(evidence.shape[-1]))
    total = np.logaddexp(0, np.logaddexp.reduce(scores, axis=-1, keepdims=True))
    return np.exp(scores - total)


def density(deviation: np.ndarray, variance: Any) -> np.ndarray:
    """Student's t with DEGREES_OF_FREEDOM, but for a constant factor."""
    body = 1 / (1 + np.square(deviation) / (DEGREES_OF_FREEDOM * variance))
    return np.square(body) * np.sqrt(body / variance)


def _on_any_day(deviation: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return np.einsum("k,k...->...", DAY_SHARES, density(deviation, variances))


def _of_strangers(deviation: np.ndarray, between: Any, error: Any, aliens: Any) -> np.ndarray:
    alien = density(deviation, ALIEN_SPREAD**2 * between + error)
    return (1 - aliens) * density(deviation, between + error) + aliens * alien
