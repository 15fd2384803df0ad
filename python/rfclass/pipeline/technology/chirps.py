"""LoRa's structure: search the bandwidths and spreading factors for the one that dechirps."""

import math
from dataclasses import replace

from .dechirp import MIN_OUTER_SHARE, MIN_SYMBOLS, Channel, Chirps
from .grid import Box
from .residual import Residual

BANDWIDTHS = (62.5e3, 125e3, 250e3, 500e3)
FACTORS = tuple(range(5, 13))  # 5 and 6 share slopes with the others, and must not pass for them
MIN_BINS = 5
CHANNEL_WIDTHS = (0.9, 1.25)  # of a box that holds a channel, against that channel
USUAL_SHORTFALL = 1.2  # a channel that is too narrow shows a slope better than one too wide
FAR_WIDER, CLEAR_LEVEL = 2.8, 1.5
TRUE_SHARE = 0.55  # twice the true bandwidth never has a share as large


def find_chirps(air: Residual, box: Box, anchor: int, final: bool) -> Chirps | None:
    """First the slope; then, of the channels that share it, the one that the chirps fill."""
    if box.bins < MIN_BINS or not (first := _find_slope(air, box, anchor)):
        return None
    factors = {each: first.factor + 2 * _octaves(each, first.bandwidth) for each in _possible(air)}
    factors = {each: factor for each, factor in factors.items() if factor in FACTORS}
    longest = round(first.frames * max(factors) / first.bandwidth)
    whole = box.frames >= MIN_SYMBOLS * longest
    if not whole:  # the box may be one piece of a wider chirp
        box = air.within(replace(box, stop=box.start + MIN_SYMBOLS * longest + 2))
    best = first if whole and first.share > TRUE_SHARE else None
    air = air.firm()
    for bandwidth, factor in factors.items():
        if best and bandwidth <= best.bandwidth:
            continue
        channel = Channel(air, box, anchor, bandwidth, factor)
        if best and channel.power < (1 + MIN_OUTER_SHARE) * best.power:
            continue
        chirps = channel.chirps(factor)
        if chirps and (not best or channel.is_filled(chirps, best)):
            best = chirps
    best = best or first
    return best if final or box.frames > 2 * longest else replace(best, symbols=1)


def has_channel_width(width: float) -> bool:
    least, most = CHANNEL_WIDTHS
    return any(least < width / each < most for each in BANDWIDTHS[1:])


def _possible(air: Residual) -> list[float]:
    return [each for each in BANDWIDTHS if each < 1.01 * air.grid.sample_rate]


def _octaves(one: float, other: float) -> int:
    return round(math.log2(one / other))


def _find_slope(air: Residual, box: Box, anchor: int) -> Chirps | None:
    """Each slope is tried once: in the channel most like the box, of those that have it."""
    width = box.bins * air.grid.bin_hz
    best, tried = None, set[int]()
    misfits = {each: abs(math.log(USUAL_SHORTFALL * each / width)) for each in _possible(air)[1:]}
    for bandwidth in sorted(misfits, key=misfits.__getitem__):
        slopes = {factor - 2 * _octaves(bandwidth, BANDWIDTHS[0]): factor for factor in FACTORS[2:]}
        factors = [factor for slope, factor in slopes.items() if slope not in tried]
        nearest = not tried
        tried.update(slopes)
        channel = Channel(air, box, anchor, bandwidth, max(factors))
        if not nearest and bandwidth > FAR_WIDER * width and channel.level > CLEAR_LEVEL:
            continue  # so clear a signal would have shown more of so wide a channel
        found = filter(None, [best, *map(channel.chirps, factors)])
        best = max(found, key=lambda chirps: chirps.peak_power, default=None)
        if best and best.likely:
            break
    return best
