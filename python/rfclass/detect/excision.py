"""Notch out the spurs and the narrow transmissions that lie in a burst's channel."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..dsp.fft import fast_size, fft, ifft
from .air import Air
from .burst import Burst
from .track import Track

HARMFUL = 0.05  # of the burst's power
LINE_BINS, LEAST_BINS, MOST_LINES = 6, 12, 8
NOTCH_HZ, MARGIN_S, LONGEST_S = 1.2e3, 5e-3, 0.15
LEAST_WIDTH = 1.2e6  # a protocol may look this far for its channel


def lines_in(air: Air, track: Track, around: Sequence[Track]) -> list[float]:
    """The frequencies of those that could keep a protocol from knowing it."""
    patch, grid, least = track.patch, air.grid, HARMFUL * track.power
    if patch.bins < LEAST_BINS:
        return []
    channel = patch.across(*grid.clipped(patch.low - patch.bins, patch.high + patch.bins))
    spurs = air.floor.spurs[channel.low : channel.high]
    lines = [
        (channel.low + at - grid.hop) * grid.bin_hz
        for at in (spurs > least / 2).nonzero()[0].tolist()
    ]
    lines += [
        other.box(grid).centre
        for other in around
        if other.patch.bins <= LINE_BINS
        and other.power > least
        and other.patch.shared_bins(channel) > 0
    ]
    return lines[:MOST_LINES]


def without_lines(burst: Burst, lines: Sequence[float], reach: float) -> Burst:
    """Each line is sought within `reach` of where it is said to be."""
    box = burst.box
    start, stop = box.start - MARGIN_S, min(box.stop, box.start + LONGEST_S) + MARGIN_S
    width = max(3 * box.width, LEAST_WIDTH)
    centre = box.centre if 1.5 * width < burst.air.rate / 2 else 0.0
    air = burst.air.channel(centre, width, start=start, stop=stop)
    spectrum = fft(air.samples, fast_size(len(air.samples)))
    frequencies, sizes = centre + np.fft.fftfreq(len(spectrum), 1 / air.rate), np.abs(spectrum)
    for line in lines:
        peak = frequencies[(sizes * (np.abs(frequencies - line) < reach)).argmax()]
        spectrum *= np.clip(np.abs(frequencies - peak) / NOTCH_HZ - 1, 0, 1).astype(np.float32)
    cleaned = replace(air, samples=ifft(spectrum)[: len(air.samples)])
    return replace(burst, air=cleaned, box=replace(box, stop=min(box.stop, cleaned.stop)))
