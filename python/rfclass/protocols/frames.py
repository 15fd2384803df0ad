"""The extent of frames so short, and so close together, that the detector can't part them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..detect.burst import Burst, Recognition
from ..dsp.arrays import power_of

EARLY_S = 1.5e-4  # by which a frame may begin before its box
LONGEST_S = 6e-3  # of a frame of WiFi, BLE or 802.15.4
LEVEL_SAMPLES = 64  # from which a frame's power is taken
FADED = 0.3  # of that power, less the noise
FADE_NATS = 9.6  # a frame is cut short by chance once in ten million samples
MOST_NOISE = 0.8  # of the power; more is a floor that was measured on the frames themselves
FIRST_PIECE = 2048
FAINT_LEVEL = 15.0

# The first frame that begins after a time, with its start, and a time at which it is surely on.
Finder = Callable[[float], tuple[Recognition, float] | None]


def is_faint(burst: Burst) -> bool:
    """So little over the noise that its box, which ends 15 dB down, may hold only a part of it."""
    return burst.power < FAINT_LEVEL * burst.noise * burst.box.width


def holds(frame: Recognition, frequency: float) -> bool:
    return frame.edges is not None and frame.edges[0] < frequency < frame.edges[1]


def first_frame(burst: Burst, find: Finder) -> Recognition | None:
    """The first that ends after the burst's start. None while it is still on the air."""
    since = burst.box.start - (0 if burst.follows else EARLY_S)
    while found := find(since):
        frame, on = found
        stop = _fade(burst, frame.edges or (burst.box.lower, burst.box.upper), on)
        if stop is None:
            return frame if burst.ended or burst.box.stop > on + LONGEST_S else None
        if stop > burst.box.start + (stop - on) / 16 and stop > since:
            return replace(frame, stop=stop)
        since = max(stop, on)
    return None


def _fade(burst: Burst, edges: tuple[float, float], on: float) -> float | None:
    """When the power that is on at a time goes, by a CUSUM."""
    centre, width = sum(edges) / 2, edges[1] - edges[0]
    noise = burst.noise * min(1.5 * width, burst.air.rate)
    end = min(on + LONGEST_S, burst.box.stop + EARLY_S, burst.air.stop)
    span = FIRST_PIECE / (2 * width)
    while True:
        signal = burst.air.channel(centre, width, start=on, stop=min(on + span, end))
        if len(signal.samples) <= LEVEL_SAMPLES:
            return None
        power = power_of(signal.samples)
        level = float(power[:LEVEL_SAMPLES].mean()) or 1.0
        floor = noise / level if noise < MOST_NOISE * level else 0.0
        threshold = FADED + (1 - FADED) * floor
        totals = np.cumsum(np.minimum(power / level, 4) - threshold)
        fallen = np.maximum.accumulate(totals) - totals > FADE_NATS / (1 - threshold)
        if fallen.any():
            return signal.start + (int(totals[: fallen.argmax()].argmax()) + 1) / signal.rate
        if on + span >= end:
            return None
        span *= 4
