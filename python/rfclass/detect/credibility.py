"""Whether a signal that no protocol vouches for is a transmission at all."""

import numpy as np

from ..dsp.arrays import (
    gamma_quantile,
    in_rows,
    kurtosis,
    local_mean,
    power_of,
    quantile,
    run_around,
)
from ..snr import SNR_BANDWIDTH
from .air import Air
from .grid import BLOCK, looks_in
from .track import Track

SIGMAS, DOUBT = 12.0, 0.6
# Real noise comes in bursts, so the briefer a signal, the stronger it must be: for so many
# seconds of carrier, any of these pairs of a level and an SNR.
LEAST = (
    (0.02, ((0.5, 0.7), (3.0, 0.16))),
    (0.001, ((1.5, 1.5), (12.0, 0.5))),
    (0.0, ((5.0, 2.5), (1.5, 12.0))),
)
SHORTEST_S = 40e-6  # a spark has its energy in less; 100 us of noise-like signal has it in 50
FLAT_LOOKS = 24
SPARK_FILL = 0.25  # of its length; noise fills half, and a steady envelope all
ENVELOPE_S = 10e-6
BRIEF_FRAMES, SPARK_BINS = 4, 128
SHORT_FRAMES, SHORT_BINS = 24, 12
WIDE_SHARE, FLAT, NOISE_KURTOSIS = 0.6, 4.0, 1.7
DC_BINS, DC_HZ, DRIVEN_HZ = 6, 60.0, 300.0
DC_LAG_S, DC_SHARE = 1e-3, 0.8  # an offset is still this much the same a moment later


def is_worth_following(air: Air, track: Track) -> bool:
    """Whether it could yet prove clear, or a protocol could know it."""
    snr = _snr(air, track)
    strong = any(
        track.level > DOUBT * level and snr > DOUBT * ratio for level, ratio in LEAST[0][1]
    )
    return strong and _sigmas(track) > DOUBT * SIGMAS and not _is_spur(air, track)


def is_clear(air: Air, track: Track) -> bool:
    seconds, snr = track.on_frames / air.grid.frame_rate, _snr(air, track)
    least = next(pairs for shortest, pairs in LEAST if seconds >= shortest)
    return (
        any(track.level > level and snr > ratio for level, ratio in least)
        and not _is_spur(air, track)
        and _sigmas(track) > SIGMAS
    )


def _is_spur(air: Air, track: Track) -> bool:
    """A spur wanders in level and frequency."""
    patch = track.patch
    spurs = air.floor.spurs[max(patch.low - 1, 0) : patch.high + 1]
    return patch.bins <= DC_BINS and track.power < float(spurs.sum())


def _sigmas(track: Track) -> float:
    return track.level * looks_in(track.on_frames, track.patch.bins) ** 0.5


def _snr(air: Air, track: Track) -> float:
    return track.power / track.noise * air.grid.bin_hz / SNR_BANDWIDTH


def is_more_noise(air: Air, track: Track) -> bool:
    """A step of the gain, like a spark, gives noise with the shape of the floor."""
    if track.patch.bins < WIDE_SHARE * air.grid.bins:
        return False
    if track.ended and track.patch.frames <= BRIEF_FRAMES and track.patch.bins >= SPARK_BINS:
        return False  # its envelope will tell a spark
    patch = air.held(track.patch.during(track.patch.start, track.patch.start + BLOCK))
    patch = patch.during(patch.start, min(patch.stop, track.patch.stop))
    whole = patch.across(0, air.grid.bins)
    ratios = air.spectrogram.power(whole).mean(0) / air.floor.level
    count = int(min(max(looks_in(patch.frames, air.grid.bins) / FLAT_LOOKS, 2), 16))
    parts = in_rows(ratios, air.grid.bins // count).mean(1)
    if parts.max() > FLAT * parts.min():
        return False
    samples = air.isolated(patch).samples
    return (
        len(samples) < 2
        or kurtosis(samples - samples.mean()) > NOISE_KURTOSIS
        or air.floor.spurs.sum() > 0.3 * air.floor.level.sum()
    )


def is_dc_offset(air: Air, track: Track, driven: bool) -> bool:
    """A receiver's offset does not turn as a carrier does. It moves slowly, unless `driven`."""
    patch = air.held(track.patch)
    if patch.bins > DC_BINS or not patch.low <= air.grid.hop < patch.high:
        return False
    known = float(air.floor.spurs[max(patch.low - 1, 0) : patch.high + 1].sum())
    if 0.5 < (abs(air.samples.dc) ** 2 - known) / track.power < 2:
        return True  # the floor lacks the offset, as a signal lay on it from the start
    box = air.grid.box(patch)
    signal = air.samples.channel(0, box.width + 2 * abs(box.centre), start=box.start, stop=box.stop)
    samples = signal.samples.astype(complex)
    if len(samples) < 8:
        return True
    if driven:
        samples -= samples.mean()
    lag = 1 if driven else max(min(round(DC_LAG_S * signal.rate), len(samples) // 4), 1)
    turn = np.vdot(samples[:-lag], samples[lag:]) / (len(samples) - lag)
    hertz = abs(np.angle(turn)) * signal.rate / lag / (2 * np.pi)
    if driven:
        return bool(hertz < DRIVEN_HZ)
    power = float(power_of(samples).mean()) - track.noise * signal.rate / air.grid.bin_hz
    return bool(hertz < DC_HZ and abs(turn) > DC_SHARE * power)


def time_exactly(air: Air, track: Track) -> None:
    """Frames are too coarse for a short burst, so its ends are read from its envelope."""
    patch = track.patch
    if patch.frames > SHORT_FRAMES or patch.bins < SHORT_BINS or track.level < 1:
        return
    signal = air.isolated(patch.during(max(patch.start - 1, 0), patch.stop + 1))
    if len(signal.samples) < 16:
        return
    length = max(4, round(ENVELOPE_S * signal.rate))
    envelope = local_mean(power_of(signal.samples), length)
    top = float(quantile(envelope, 1 - 0.25 / (patch.frames + 2)))
    noise = track.noise * signal.rate / air.grid.bin_hz
    powers = power_of(signal.samples).astype(float) - noise
    filled = max(float(powers.sum()), 0) ** 2 / max(
        float(powers @ powers - noise**2 * len(powers)), noise**2
    )
    track.impulsive = filled < SHORTEST_S * signal.rate
    on = envelope > max(0.08 * top, noise * gamma_quantile(5.0, length / 1.5))
    run = run_around(on, int(envelope.argmax()), len(on))
    if run and 2 * powers[slice(*run)].sum() > powers.sum():  # or else it is a peak of the noise
        start, stop = (signal.start + edge / signal.rate for edge in run)
        if patch.frames < 2 * BRIEF_FRAMES:
            track.impulsive |= filled < SPARK_FILL * (run[1] - run[0] - length)
            track.power = max(float(powers[slice(*run)].mean()), track.power)
        if track.exact_start is None:
            track.exact_start = start
        track.exact_stop = track.exact_stop or stop
