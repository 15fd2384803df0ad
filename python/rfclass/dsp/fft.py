"""FFTs along the last axis. ducc0 is about twice as fast as scipy.fft here, and loads at once."""

import numpy as np
from ducc0 import fft as _ducc

LONGEST_BATCHED = 10_000  # longer FFTs are quicker one by one, as they stay in the cache


def fft(values: np.ndarray, size: int | None = None, out: np.ndarray | None = None) -> np.ndarray:
    """Of complex or real values, cut or padded with zeros to `size`. `out` may be `values`."""
    if out is values and values.ndim > 1 and values.shape[-1] > LONGEST_BATCHED:
        for row in values:
            fft(row, out=row)
        return values
    return _ducc.c2c(_sized(values, size), axes=(values.ndim - 1,), out=out)


def ifft(values: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    return _ducc.c2c(values, axes=(values.ndim - 1,), forward=False, inorm=2, out=out)


def rfft(values: np.ndarray, size: int | None = None) -> np.ndarray:
    return _ducc.r2c(_sized(values, size), axes=(values.ndim - 1,))


def irfft(values: np.ndarray, size: int) -> np.ndarray:
    return _ducc.c2r(values, axes=(values.ndim - 1,), lastsize=size, forward=False, inorm=2)


def fast_size(least: int) -> int:
    return _ducc.good_size(max(least, 1), True)


def _sized(values: np.ndarray, size: int | None) -> np.ndarray:
    if size is None or size <= values.shape[-1]:
        return values[..., :size]
    longer = np.zeros((*values.shape[:-1], size), values.dtype)
    longer[..., : values.shape[-1]] = values
    return longer
