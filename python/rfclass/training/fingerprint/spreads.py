"""From measured packets to a gallery: where each device lies, and how each feature scatters."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from ...models.fingerprint import DEGREES_OF_FREEDOM, Gallery
from ...pipeline.fingerprint.families import Family
from .examples import Devices, Example

MAD_TO_DEVIATION = 1.4826
OUTLIER = 6.0  # deviations; such a value is another sender's, or a failed measurement
MIN_SHOWN = 0.5  # of the packets must show a feature
# No augmentation foresees everything, such as heat: a day may move any feature but the
# carrier by this share of the fleet's spread.
UNFORESEEN = 0.08
MIN_DEVIATION = 1e-4
CARRIER_SPREAD, FLAW_SPREAD = 3e3, 0.005  # among cheap radios: Hz, and relative to the signal


@contextmanager
def _ignoring_gaps() -> Iterator[None]:
    """A feature that no packet shows is NaN throughout, and that is how it should stay."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        yield


def fit_gallery(devices: Devices, family: Family, drift: float) -> Gallery:
    """`drift` is the deviation, in Hz, of a day's carrier from the device's own."""
    with _ignoring_gaps():
        values = [np.array([example.plain.values for example in own]) for own in devices.values()]
        scatter = np.vstack([_deviations(own) for own in values])
        echoes = np.vstack([_changes(own, "echoed")[:, :-1] for own in devices.values()])
        per_noise, level = _noise_effects(devices)
        noise = per_noise * np.median([e.plain.noise for own in devices.values() for e in own])
        packet = np.fmax(_variance(scatter) - noise, np.fmax(_variance(scatter), noise) / 4)
        packet = np.fmax(packet, MIN_DEVIATION**2)

        fleet = np.nanvar([np.nanmedian(own, axis=0) for own in values], axis=0)
        wander = np.where(family.is_carrier(), drift**2, UNFORESEEN**2 * fleet)
        # An echoed copy differs from its packet as one day from another: by two days' errors.
        day = _variance(echoes) / 2 + level + wander

        error, shown = day + packet + noise, np.isfinite(np.vstack(values)).mean(axis=0)
        strays = np.mean(np.vstack([scatter, echoes]) ** 2 > OUTLIER**2 * error, axis=0)
        # The carriers share one true spread, so their errors alone rank them, even for one device.
        fleet[family.is_carrier()] = CARRIER_SPREAD**2
        worth = np.nan_to_num(np.log1p(fleet / error)) * shown * (1 - strays) ** 2
    day[(shown < MIN_SHOWN) | _repeats(family, worth)] = np.nan
    # With few devices, a feature that may tell nothing must not count as a match.
    flaws = [name.startswith(("image", "leak")) for name in family.features]
    prior = np.where(family.is_carrier(), CARRIER_SPREAD**2, np.where(flaws, FLAW_SPREAD**2, 0))
    prior = np.fmax(prior, np.where(family.is_carrier(), 10, 0.5) * error)
    nobody = np.empty(0)
    return place_devices(devices, Gallery((), nobody, nobody, day, packet, per_noise, prior))


def place_devices(devices: Devices, spreads: Gallery) -> Gallery:
    """A gallery of these devices alone, with the spreads of another."""
    with _ignoring_gaps():
        centres, uncertainty = zip(
            *(_centre(own, spreads) for own in devices.values()), strict=True
        )
    return replace(
        spreads, labels=tuple(devices), centres=np.array(centres), uncertainty=np.array(uncertainty)
    )


def _centre(examples: Sequence[Example], spreads: Gallery) -> tuple[np.ndarray, np.ndarray]:
    """A mean in which noisy packets count less and stray ones hardly at all, and its variance."""
    values = np.array([example.plain.values for example in examples])
    noise = np.array([[example.plain.noise] for example in examples])
    variance = spreads.packet + spreads.per_noise * noise
    centre = np.nanmedian(values, axis=0)
    for _ in range(5):
        weights = (DEGREES_OF_FREEDOM + 1) / (
            DEGREES_OF_FREEDOM * variance + (values - centre) ** 2
        )
        centre = np.nansum(weights * values, axis=0) / np.nansum(weights, axis=0)
    return centre, np.where(np.isfinite(centre), 1 / np.nansum(weights, axis=0), np.nan)


def _deviations(values: np.ndarray) -> np.ndarray:
    """Of each packet from the median of the others: from its own, few packets would look steady."""
    others = np.where(np.eye(len(values), dtype=bool)[..., None], np.nan, values)
    return values - np.nanmedian(others, axis=1)


def _variance(deviations: np.ndarray) -> np.ndarray:
    """About zero, with outliers held back."""
    limit = OUTLIER * MAD_TO_DEVIATION * np.nanmedian(np.abs(deviations), axis=0)
    return np.nanmean(np.where(np.abs(deviations) <= limit, deviations, np.nan) ** 2, axis=0)


def _changes(examples: Sequence[Example], copies: str) -> np.ndarray:
    """Of each `echoed` or `noisier` copy from its packet: the values, then the added noise."""
    rows = []
    for example in examples:
        for copy in getattr(example, copies):
            added = max(copy.noise - example.plain.noise, example.plain.noise / 2, 1e-30)
            rows.append(np.append(copy.values - example.plain.values, added))
    return np.array(rows or [np.full(len(examples[0].plain.values) + 1, np.nan)])


def _noise_effects(devices: Devices) -> tuple[np.ndarray, np.ndarray]:
    """The variance that a unit of noise gives, and that of the bias a day's level gives."""
    changes = [_changes(own, "noisier") for own in devices.values()]
    scaled = np.vstack([own[:, :-1] / np.sqrt(own[:, -1:]) for own in changes])
    biases = np.array([np.nanmedian(own[:, :-1], axis=0) for own in changes])
    return _variance(scaled), _variance(biases) / 2


def _repeats(family: Family, worths: np.ndarray) -> np.ndarray:
    """The features that say what others say better."""
    worth = dict(zip(family.features, worths, strict=True))
    dropped: list[str] = []
    for choice in (tuple((name,) for name in family.carriers), *family.choices):
        best = max(choice, key=lambda names: sum(worth[name] for name in names))
        dropped += [name for names in choice if names is not best for name in names]
    return np.isin(family.features, dropped)
