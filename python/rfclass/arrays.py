"""The array types that cross module borders."""

import numpy as np
import numpy.typing as npt

Samples = npt.NDArray[np.complex64]
Floats = npt.NDArray[np.float32]
Classes = npt.NDArray[np.int16]


def planes(samples: Samples) -> Floats:
    """Complex [..., time] as the networks take it: float32 [..., 2, time]."""
    return np.stack((samples.real, samples.imag), -2).astype(np.float32, copy=False)
