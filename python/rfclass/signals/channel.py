"""Multipath."""

import numpy as np

from .waveform import Rng, white_noise

ECHOES = 4
SINC_HALF_WIDTH = 8


def multipath_taps(
    rng: Rng, sample_rate: float, max_delay: float, echo_db: float = -6.0
) -> np.ndarray:
    """A direct path and echoes up to `max_delay` seconds later, `echo_db` below it together.

    The taps are for `filtered`: the direct path is the middle one. Their mean power gain is 1.
    """
    delays = np.append(0.0, rng.uniform(0, max_delay * sample_rate, ECHOES))
    gains = np.append(1.0, white_noise(rng, ECHOES, 10 ** (echo_db / 10) / ECHOES))
    reach = SINC_HALF_WIDTH + int(np.ceil(delays.max()))
    offsets = np.arange(-reach, reach + 1) - delays[:, None]
    taper = np.cos(np.pi / 2 * np.clip(offsets / SINC_HALF_WIDTH, -1, 1)) ** 2
    return gains @ (np.sinc(offsets) * taper) / np.linalg.norm(gains)
