"""Small array operations that the stages share."""

from typing import TypeVar

import numpy as np

from .kernels import native

Count = TypeVar("Count", float, np.ndarray)


def power_of(values: np.ndarray) -> np.ndarray:
    """Not by np.abs, which is many times slower before numpy 2."""
    power = np.square(values.real)
    power += np.square(values.imag)
    return power


def hann(length: int) -> np.ndarray:
    """The periodic window, whose copies add up to one when they overlap by half."""
    return np.hanning(length + 1)[:-1].astype(np.float32)


def moving_sum(values: np.ndarray, length: int) -> np.ndarray:
    """The sum of each whole run of `length` along the last axis."""
    totals = values.cumsum(-1, np.promote_types(values.dtype, np.float64))
    sums = totals[..., length - 1 :].copy()
    sums[..., 1:] -= totals[..., :-length]
    return sums


def padded(values: np.ndarray, before: int, after: int) -> np.ndarray:
    """With zeros at both ends; far quicker than np.pad on small arrays."""
    return np.concatenate((np.zeros(before, values.dtype), values, np.zeros(after, values.dtype)))


def smoothed(values: np.ndarray, length: int) -> np.ndarray:
    """A centred moving mean, with zeros beyond the ends."""
    return moving_sum(padded(values, length // 2, (length - 1) // 2), length) / length


def local_mean(values: np.ndarray, length: int) -> np.ndarray:
    """A centred moving mean along the last axis. Near the ends it is of fewer values."""
    return native.local_mean(values, length)


def run_around(
    on: np.ndarray, anchor: int, pause: int, unseen: np.ndarray | None = None
) -> tuple[int, int] | None:
    """The start and stop of the run of true values at `anchor`, which may `pause` for so many.

    Values that are `unseen` do not count toward a pause.
    """
    return native.run_around(on, anchor, pause, unseen)


def dilated(flags: np.ndarray, reach: int) -> np.ndarray:
    """True within `reach` of any true value."""
    return local_mean(flags, 2 * reach + 1) > 0


def in_rows(values: np.ndarray, length: int) -> np.ndarray:
    """The first axis cut into whole pieces of `length`; what is left over is dropped."""
    count = len(values) // length
    return values[: count * length].reshape(count, length, *values.shape[1:])


def nco(cycles_a_sample: float, count: int) -> np.ndarray:
    """A tone, as the product of a slow and a fast one, which spares most of the sines."""
    side = int(count**0.5) + 1
    fast, slow = np.exp(2j * np.pi * cycles_a_sample * np.outer([1, side], np.arange(side)))
    return np.outer(slow.astype(np.complex64), fast.astype(np.complex64)).ravel()[:count]


def mixed(samples: np.ndarray, cycles_a_sample: float) -> np.ndarray:
    return samples * nco(cycles_a_sample, len(samples))


def noise_peak(sigmas: float, looks: Count) -> Count:
    """The excess that a mean of `looks` noise powers passes as rarely as `sigmas` suggests."""
    spread = sigmas / looks**0.5
    return spread + spread**2 / 3


def kurtosis(samples: np.ndarray) -> float:
    """1 for a constant envelope, 2 for Gaussian noise, more for pulses."""
    power = power_of(samples).astype(np.float64)
    return float(np.mean(power**2) / np.mean(power) ** 2) if power.any() else 2.0


def clipped_share(samples: np.ndarray) -> float:
    """The share of I and Q values that lie at the largest one, judged on a few hundred."""
    parts = np.abs(np.ascontiguousarray(samples[:: len(samples) // 509 + 1]).view(np.float32))
    return float(np.mean(parts > 0.9999 * parts.max(initial=0))) if len(parts) else 0.0


def quantile(values: np.ndarray, share: float) -> np.ndarray:
    """The nearest value along the last axis; far quicker than numpy's on small arrays."""
    return np.sort(values)[..., min(int(share * values.shape[-1]), values.shape[-1] - 1)]


def gamma_quantile(sigmas: float, looks: Count) -> Count:
    """What a mean of `looks` unit noise powers passes as rarely as a Gaussian does `sigmas`."""
    return native.gamma_quantile(sigmas, looks)
