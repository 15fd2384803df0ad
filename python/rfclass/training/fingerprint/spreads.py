"""From measured packets to a gallery: where each device lies, and how each feature scatters."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from ...models.fingerprint import (
    CARRIER,
    CLOCK,
    DEGREES_OF_FREEDOM,
    DRIFTING,
    USUAL_FREQUENCY,
    Gallery,
    Measurement,
)
from ...pipeline.fingerprint.kinds import raster_of
from ...protocols.blind import Signature

MAD_TO_DEVIATION = 1.4826
OUTLIER = 6.0  # deviations; such a value is another sender's, or a failed measurement
LEAST_SHOWN = 0.5  # of the packets must show a feature
TRUE_GRID = 0.75
LEAST_DEVIATION = 1e-7
FEW_PACKETS = 8
# What makes units differ, such as the cut of a resonator, also makes heat move them: a usual day
# may move a feature by this share of the spread among the devices.
UNFORESEEN, UNFORESEEN_OSCILLATOR = 0.08, 0.02
# The least that a usual day moves these, as a share of their own size.
STEADIEST = {CARRIER: 0.17e-6, CLOCK: 1e-6, "deviation": 2e-3, "pulse": 3e-3, "pull": 0.25}
NO_CRYSTAL, RC_CLOCK = 50e-6, 300e-6  # clocks that scatter so much are RC, and move this much
# The spreads among cheap radios, which count for as much as one more device.
CRYSTAL_SPREAD, RESONATOR_SPREAD = 10e-6, 70e-6
CLOCK_SPREAD, FLAW_SPREAD = 5e-6, 0.008
FLAW_ECHO = 0.001  # by which other echoes move leak and image, where no copies show it

# Sets of features that say the same thing: a flaw's phase may hold from packet to packet, or not.
IMAGES = (("image",), ("image_i", "image_q"), ("opening_image_i", "opening_image_q"))
LEAKS = (("leak",), ("leak_i", "leak_q"), ("opening_leak_i", "opening_leak_q"))
OFF_LEAK = ("off_leak_i", "off_leak_q")
CLOCKS = ((CLOCK,), ("period",))


@dataclass(frozen=True)
class Example:
    """Only some packets are also measured through other echoes, and in more noise."""

    plain: Measurement
    echoed: tuple[Measurement, ...] = ()
    noisier: tuple[Measurement, ...] = ()


Devices = dict[str, list[Example]]  # by label, each in the order of recording


@contextmanager
def _ignoring_gaps() -> Iterator[None]:
    """A feature that no packet shows is NaN throughout, and that is how it should stay."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        yield


@_ignoring_gaps()
def fit_gallery(devices: Devices, kind: Signature, frequency: float | None) -> Gallery:
    """It has no kinds yet. `frequency` is the one that the devices send near."""
    names = {name for own in devices.values() for each in own for name in each.plain.values}
    features, raster = (CARRIER, *sorted(names - {CARRIER})), raster_of(kind)
    frequency = frequency or USUAL_FREQUENCY
    values = [_values(own, features, raster) for own in devices.values()]
    examples = [each for own in devices.values() for each in own]
    typical_noise = float(np.median([each.plain.noise for each in examples]))

    scatter = np.vstack([_deviations(own) for own in values])
    steps = _variance(np.vstack([np.diff(own, axis=0) for own in values])) / 2
    slow = np.fmax(_variance(scatter) - steps, 0)  # the drift that the recordings themselves show
    # Noise can't give more scatter than there is, which enough packets show.
    most = steps / typical_noise * (1 + FEW_PACKETS / max(len(examples) - len(devices), 1))
    per_noise, per_noise_squared = _noise_effects(examples, features, most)
    noise = per_noise * typical_noise
    packet = np.fmax(np.fmax(steps - noise, np.fmax(steps, noise) / 4), LEAST_DEVIATION**2)
    # An echoed copy differs from its packet as one day from another: by two days' errors.
    echoes = _changes(examples, "echoed", features)[0]
    is_flaw = np.isin(features, sum(IMAGES + LEAKS, ()))
    channel = np.nan_to_num(_variance(echoes)) / 2 if len(echoes) else is_flaw * FLAW_ECHO**2

    centres = np.array([np.nanmedian(own, axis=0) for own in values])
    centres[:, 0] = _on_one_channel(centres[:, 0], raster)
    fleet, prior = np.nan_to_num(np.nanvar(centres, axis=0)), _priors(features, kind, frequency)
    is_carrier, is_clock = np.equal(features, CARRIER), np.equal(features, CLOCK)
    wander = np.where(
        np.isin(features, DRIFTING),
        UNFORESEEN_OSCILLATOR**2 * (fleet + prior / len(devices)),
        UNFORESEEN**2 * fleet,
    )
    least = _steadiest(features, centres, fleet + np.nan_to_num(steps), frequency)
    day = channel + np.maximum(wander, least**2) + slow

    error = day + packet + per_noise * typical_noise
    # With few devices, a feature that may tell nothing must not count as a match.
    prior = np.maximum(prior, np.where(is_carrier, 10, 0.5) * error)
    # Most OOK senders leak nothing between pulses. Where one does, others will leak otherwise.
    if (leaks := np.isin(features, OFF_LEAK)).any():
        prior[leaks] = np.fmax(prior[leaks], np.nanmean(centres[:, leaks] ** 2))
    shown = np.isfinite(np.vstack(values)).mean(axis=0)
    strays = np.mean(np.vstack([scatter, echoes]) ** 2 > OUTLIER**2 * error, axis=0)
    worth = np.log1p((fleet + prior / len(devices)) / error) * shown * (1 - strays) ** 2
    # Only the exact clock tells a receiver's offset, but a grid that often fails is no true one.
    worth[is_clock] = np.where(shown[is_clock] >= TRUE_GRID, worth.max() + 1, -1)
    used = (shown >= LEAST_SHOWN) & ~_repeats(features, worth * (shown >= LEAST_SHOWN))
    spreads = (each[used] for each in (day, packet, per_noise, per_noise_squared, prior))
    nobody, kept = np.empty((0, used.sum())), tuple(np.array(features)[used].tolist())
    empty = Gallery((), kept, (), raster, typical_noise, nobody, nobody, *spreads)
    return with_devices(empty, devices)


@_ignoring_gaps()
def with_devices(gallery: Gallery, devices: Devices) -> Gallery:
    """Add these devices, and keep the spreads."""
    placed = [_centre(own, gallery) for own in devices.values()]
    centres = np.vstack([gallery.centres, *(centre for centre, _ in placed)])
    centres[:, 0] = _on_one_channel(centres[:, 0], gallery.raster)
    return replace(
        gallery,
        labels=gallery.labels + tuple(devices),
        centres=centres,
        uncertainty=np.vstack([gallery.uncertainty, *(doubt for _, doubt in placed)]),
    )


def _steadiest(
    features: Sequence[str], centres: np.ndarray, variance: np.ndarray, frequency: float
) -> np.ndarray:
    sizes = dict(zip(features, np.nan_to_num(np.sqrt(np.nanmean(centres**2, axis=0))), strict=True))
    sizes |= {CARRIER: frequency, CLOCK: 1, "pulse": 1}  # the last two are logarithms
    least = np.array([STEADIEST.get(name, 0) * sizes[name] for name in features])
    return np.where(np.isin(features, CLOCKS) & (variance > NO_CRYSTAL**2), RC_CLOCK, least)


def _priors(features: Sequence[str], kind: Signature, frequency: float) -> np.ndarray:
    """An OOK sender's carrier mostly comes from a SAW resonator."""
    carrier = frequency * (RESONATOR_SPREAD if kind.modulation == "ook" else CRYSTAL_SPREAD)
    flaws = {name: FLAW_SPREAD for names in (*IMAGES, *LEAKS) for name in names}
    known = flaws | {CARRIER: carrier, CLOCK: CLOCK_SPREAD}
    return np.array([known.get(name, 0.0) ** 2 for name in features])


def _values(examples: Sequence[Example], features: Sequence[str], raster: float) -> np.ndarray:
    values = np.array([example.plain.row(features) for example in examples])
    values[:, 0] = _on_one_channel(values[:, 0], raster)
    return values


def _on_one_channel(carriers: np.ndarray, raster: float) -> np.ndarray:
    if not raster:
        return carriers
    middle = np.angle(np.exp(2j * np.pi * carriers / raster).sum()) / (2 * np.pi) * raster
    return carriers - raster * np.round((carriers - middle) / raster)


def _centre(examples: Sequence[Example], spreads: Gallery) -> tuple[np.ndarray, np.ndarray]:
    """A mean in which noisy packets count less and stray ones hardly at all, and its variance."""
    values = _values(examples, spreads.features, spreads.raster)
    variance = spreads.scatter(np.array([[example.plain.noise] for example in examples]))
    centre = np.nanmedian(values, axis=0)
    for _ in range(5):
        tolerance = DEGREES_OF_FREEDOM * (variance + spreads.day)
        weights = tolerance / (tolerance + (values - centre) ** 2) / variance
        centre = np.nansum(weights * values, axis=0) / np.nansum(weights, axis=0)
    return centre, np.where(np.isfinite(centre), 1 / np.nansum(weights, axis=0), np.nan)


def _deviations(values: np.ndarray) -> np.ndarray:
    """From the median, which a few packets lie too near: so the middle one is left out."""
    deviations = values - np.nanmedian(values, axis=0)
    return np.where(deviations == 0, np.nan, deviations)


def _variance(deviations: np.ndarray) -> np.ndarray:
    """About zero, with outliers held back."""
    if not len(deviations):
        return np.full(deviations.shape[1], np.nan)
    limit = OUTLIER * MAD_TO_DEVIATION * np.nanmedian(np.abs(deviations), axis=0)
    return np.nanmean(np.where(np.abs(deviations) <= limit, deviations, np.nan) ** 2, axis=0)


def _changes(
    examples: Sequence[Example], copies: str, features: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Of each `echoed` or `noisier` copy from its packet: in the values, and in the noise."""
    pairs = [(each.plain, copy) for each in examples for copy in getattr(each, copies)]
    values = [copy.row(features) - plain.row(features) for plain, copy in pairs]
    added = [max(copy.noise - plain.noise, plain.noise / 2, 1e-30) for plain, copy in pairs]
    return np.reshape(values, (-1, len(features))), np.reshape(added, (-1, 1))


def _noise_effects(
    examples: Sequence[Example], features: Sequence[str], most: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The variance that a unit of noise gives while it is mild, and what its square adds."""
    changes, added = _changes(examples, "noisier", features)
    if len(added) < 2:  # with no copies to tell, about half of the scatter is the noise's
        return np.nan_to_num(most / 2), np.zeros(len(features))
    mild, strong = np.array_split(np.argsort(added[:, 0]), 2)
    per_noise = np.nan_to_num(np.fmin(_variance(changes[mild] / np.sqrt(added[mild])), most))
    excess = _variance(changes[strong] / np.sqrt(added[strong])) - per_noise
    return per_noise, np.fmax(excess, 0) / np.median(added[strong])


def _repeats(features: Sequence[str], worths: np.ndarray) -> np.ndarray:
    """The features that say what others say better."""
    worth = dict(zip(features, worths, strict=True))
    dropped: list[str] = []
    for choice in (IMAGES, LEAKS, CLOCKS):
        best = max(choice, key=lambda names: sum(worth.get(name, 0) for name in names))
        dropped += [name for names in choice if names is not best for name in names]
    return np.isin(features, dropped)
