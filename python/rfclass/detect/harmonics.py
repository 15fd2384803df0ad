"""The IQ image and the harmonics of a signal, told by their phase, which is locked to its own."""

from functools import reduce
from operator import mul

import numpy as np

from ..dsp.arrays import power_of
from ..dsp.baseband import Baseband
from ..dsp.fft import fft
from .air import Air
from .burst import Box
from .track import Track

# A mixer's image is order -1; clipping I and Q gives -3, 5, -7; a curved amplifier, the others.
ORDERS = (-1, -3, 5, -7, 3, 2, -2, 9, -5)
COPY_ORDERS, COPY_SHARE = (-1, 1, -3, 3), 0.3
COHERENT_SHARE, COHERENCE_CYCLES, CHANCE = 0.25, 1000, 14.0
LEAST_SIZE = 1e-18  # of a sample whose square a float still holds


def is_harmonic(air: Air, track: Track, stronger: Track) -> bool:
    """Whether its phase is locked to a multiple of the other's, as that of an IQ image is."""
    box, cause, rate = track.box(air.grid), stronger.box(air.grid), air.grid.sample_rate
    start, stop = max(box.start, cause.start, air.samples.start), min(box.stop, cause.stop)
    enough = COHERENCE_CYCLES / box.width / min(track.level, 1)
    if stop - start < 0.4 * min(box.stop - max(box.start, air.samples.start), enough):
        return False
    if not track.sighting:
        start = max(start, min(air.grid.time(track.anchor) - enough / 2, stop - enough))
    stop = min(stop, start + enough)
    stretch, least = Box(start, stop, box.lower, box.upper), COHERENT_SHARE * track.power
    if box.width < air.grid.bin_hz:  # rounding copies a narrow signal all over the band
        width = 1.5 * (COPY_ORDERS[-1] * cause.width + box.width)
        near_cause, near_box = (
            air.samples.channel(each.centre, 4 * width, start=start, stop=stop, skirt=1)
            for each in (cause, box)
        )
        copies = (
            _locked_power(near_box, stretch, near_cause, cause, order, box.centre, anywhere=True)
            for order in COPY_ORDERS
        )
        return any(locked > COPY_SHARE * track.power for locked in copies)
    # Only a sweep can be recognised from a piece of its harmonic.
    whole = track.recognition and track.recognition.modulation != "css"
    for order in ORDERS:
        centre = box.centre + (order * cause.centre - box.centre + rate / 2) % rate - rate / 2
        near = abs(centre - box.centre) < (box.width + (not whole) * abs(order) * cause.width) / 2
        if near and _locked_power(air.samples, stretch, air.samples, cause, order, centre) > least:
            return True
    return False


def _locked_power(
    air: Baseband,
    box: Box,
    cause_air: Baseband,
    cause: Box,
    order: int,
    centre: float,
    anywhere: bool = False,
) -> float:
    """The power in the box that is a harmonic at `centre`, or `anywhere` near it."""
    width = 1.5 * (abs(order) * cause.width + box.width)
    rate = air.rate / max(air.rate // width, 1)
    source = cause_air.channel(cause.centre, cause.width, rate, start=box.start, stop=box.stop)
    size = np.sqrt(power_of(source.samples))
    if not size.any():
        return 0.0
    phases = source.samples / np.maximum(size, np.float32(LEAST_SIZE))
    copy = size / size.max() * reduce(mul, [phases if order > 0 else phases.conj()] * abs(order))
    made = Baseband(copy.astype(np.complex64), rate, centre, source.start).channel(
        box.centre, box.width
    )
    heard = air.channel(box.centre, box.width, made.rate, start=made.start, stop=box.stop).samples
    count = min(len(heard), len(made.samples))
    heard, expected = heard[:count].astype(complex), made.samples[:count].astype(complex)
    if anywhere:  # a narrow signal lasts long, and packets pass over it
        calm = np.abs(heard) <= 3 * np.median(np.abs(heard))
        heard, expected, count = heard * calm, expected * calm, int(calm.sum())
    products = heard * expected.conj()
    match = np.abs(fft(products, 4 * len(products))).max() if anywhere else abs(products.sum())
    locked = match**2 / (count * power_of(expected).sum() or 1)
    by_chance = power_of(heard).mean() / (box.width * box.duration)
    return float(locked) if locked > CHANCE * by_chance else 0.0
