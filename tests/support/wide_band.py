"""A band that is wider than the software N210's stream, and the truth about its channels."""

from dataclasses import dataclass

import numpy as np
from gnuradio.rfclass.signals.fsk import sun_fsk
from gnuradio.rfclass.signals.lora import lora

from .bursts import noise

NOISE_LEVEL, NOISE_COUNT = 0.01, 1_000_003
PAUSE_S = 0.04  # at least, between two packets on a channel


@dataclass(frozen=True)
class Channel:
    frequency: float
    label: str
    duty_cycle: float
    snr_db: float = 20.0


def write_wide_band(path, channels, rate, seconds, seed=0):
    """Packets come at random times. Returns each channel's starts and packet length, in samples."""
    rng, arrays, truth = np.random.default_rng(seed), {}, {}
    for number, channel in enumerate(channels):
        if channel.label == "ieee802154g":
            burst = sun_fsk(rate, rng.bytes(60), 50e3, 1.0).samples
        else:
            burst = lora(
                rate, rng.bytes(4), int(channel.label.removeprefix("lora_sf")), 125e3
            ).samples
        period, least = len(burst) / channel.duty_cycle, len(burst) + PAUSE_S * rate
        steps = least + rng.exponential(period - least, int(2 * seconds * rate / period) + 10)
        starts = np.cumsum(steps).astype(np.int64)
        level = NOISE_LEVEL * (10 ** (channel.snr_db / 10) * 125e3 / rate) ** 0.5
        arrays |= {f"burst{number}": np.complex64(level * burst), f"starts{number}": starts}
        truth[channel] = starts, len(burst)
    frequencies = [channel.frequency for channel in channels]
    np.savez(path, frequencies=frequencies, noise=noise(NOISE_COUNT, rng, NOISE_LEVEL), **arrays)
    return truth


def listened_to(frequency, events):
    """The spans of samples, less their gaps, in which this frequency was inside a step."""
    spans, gaps = [], []
    for event in events:
        start, stop = event["sample_start"], event["sample_start"] + event["sample_count"]
        if event["type"] == "gap":
            gaps.append((start, stop))
        elif event["type"] == "status":
            edges = [start, *(edge for gap in gaps for edge in gap), stop]
            if abs(frequency - event["frequency"]) <= event["bandwidth"] / 2:
                spans += zip(edges[::2], edges[1::2], strict=True)
            gaps = []
    return spans


def airtime_in(spans, starts, length):
    return sum(
        (np.minimum(starts + length, b) - np.maximum(starts, a)).clip(0).sum() for a, b in spans
    )


def centre_of(event):
    return (event["freq_lower_edge"] + event["freq_upper_edge"]) / 2
