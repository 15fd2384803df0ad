"""Find the short and long training fields with which every OFDM frame of 802.11 begins."""

import numpy as np

from ...arrays import Samples
from ...dsp.arrays import mixed, moving_sum, power_of
from ...dsp.fft import fft
from ...signals.ofdm import LONG_TRAINING, WIFI_CARRIERS, signs

SIZE, SHORT_PERIOD, FIELD = 64, 16, 160  # samples, at 20 MS/s
LONG_PREFIX = FIELD - 2 * SIZE
LEAST_PERIODICITY = 0.28  # which noise reaches once in 100,000 fields
LEAST_COHERENCE = 0.55  # which random carriers reach once in a million tries
MOST_CANDIDATES = 16
SHIFTS = 4 * np.arange(-6, 7)  # carriers by which the short field can't tell the offset
_BINS = (SHIFTS[:, None] + WIFI_CARRIERS) % SIZE
_LONG = signs(LONG_TRAINING).astype(np.float32)


def synchronise(samples: Samples) -> tuple[int, float] | None:
    """The first frame's first long symbol, and its carrier in cycles a sample."""
    if len(samples) < 2 * FIELD:
        return None
    span = FIELD - SHORT_PERIOD
    repeats = moving_sum(samples[SHORT_PERIOD:] * samples[:-SHORT_PERIOD].conj(), span)
    half = SHORT_PERIOD // 2  # a tone repeats after this as well, and the short field does not
    halves = moving_sum(samples[half:-half] * samples[:-SHORT_PERIOD].conj(), span)
    strength = np.sqrt(power_of(repeats)) - np.sqrt(power_of(halves))
    periodic = strength > LEAST_PERIODICITY * span / FIELD * moving_sum(power_of(samples), FIELD)
    places = np.flatnonzero(periodic)
    runs = np.split(places, np.flatnonzero(np.diff(places) > SIZE) + 1) if len(places) else []
    for run in runs[:MOST_CANDIDATES]:
        short = int(run[strength[run].argmax()])
        if found := _long_field(
            samples, short, np.angle(repeats[short]) / (2 * np.pi * SHORT_PERIOD)
        ):
            return found
    return None


def _long_field(samples: Samples, short: int, offset: float) -> tuple[int, float] | None:
    """Neighbouring carriers share their channel, so the known signs make them agree."""
    first = short + FIELD + LONG_PREFIX // 2
    if first + 2 * SIZE > len(samples):
        return None
    pair = mixed(samples[first : first + 2 * SIZE], -offset).reshape(2, SIZE)
    rest = np.angle(np.vdot(*pair)) / (2 * np.pi * SIZE)
    channels = fft(mixed(pair.ravel(), -rest).reshape(2, SIZE).sum(0, dtype=complex))[_BINS] * _LONG
    products = channels[:, 1:] * channels[:, :-1].conj()
    sums = products.sum(1)
    best = int(np.abs(sums).argmax())
    # Against the sum of squares, too, so that a few strong carriers can't pass for all.
    enough = abs(sums[best]) ** 2 > 10 * power_of(products[best]).sum()
    if not enough or abs(sums[best]) <= LEAST_COHERENCE * power_of(channels[best]).sum():
        return None
    delay = -np.angle(sums[best]) / (2 * np.pi) * SIZE
    delay = (delay + SIZE / 4) % SIZE - SIZE / 4
    return first + round(delay), float(offset + rest + SHIFTS[best] / SIZE)
