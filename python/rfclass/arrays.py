"""Names for the array types that cross module borders."""

import numpy as np
import numpy.typing as npt

Samples = npt.NDArray[np.complex64]
Floats = npt.NDArray[np.float32]
Classes = npt.NDArray[np.int16]
