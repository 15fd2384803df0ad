"""The plain reference for the conditioner of lib/dsp/whole_band.cc."""

import math
from collections import deque

import numpy as np
from gnuradio.rfclass.arrays import Floats, Samples
from gnuradio.rfclass.detect.whole_band.noise import BLOCK, BLOCKS_A_FRAME, FLOOR_MEMORY_S, FRAME

PROBE_STEP = 4  # the envelope is judged on every fourth sample
NOISE_KURTOSIS = 1.75  # above it, a frame may be noise
SIGNAL_KURTOSIS = 1.3  # below it, a frame is signal whatever its level
MIN_CORRELATION = 0.25  # of neighbouring samples; one-bit noise has a steady envelope but none
ROUNDING = 1e-11  # of the DC power: less variance than that is a constant
DC_MEMORY = 63 / 64


def condition(frames, rate, remove_dc):
    silent, out = silent_blocks(frames), frames.copy()
    heard_blocks = stand_ins(len(frames), silent)
    heard = frames.reshape(-1, BLOCK)[heard_blocks].reshape(-1, FRAME)
    means = heard.mean(axis=1)
    noisy, signal, variances = judge_envelopes(heard, means)
    if remove_dc:
        out -= DcTracker().follow(means, variances, noisy)[:, None]
        out.reshape(-1, BLOCK)[silent] = out[variances == 0] = 0
    powers = np.mean(np.abs(out.reshape(len(out), -1, BLOCK)) ** 2, axis=2)
    noise = quiet_power(powers.ravel()[heard_blocks].reshape(powers.shape)) * noisy
    floor = FloorTracker(rate).follow(noise)
    return out, {"power": powers, "noise": noise, "floor": floor, "signal": signal}


def silent_blocks(frames: Samples) -> np.ndarray:
    """The indices of the blocks of zeros. Such padding says nothing of the receiver."""
    blocks = frames.reshape(-1, BLOCK)
    suspects = np.flatnonzero(blocks[:, 0] == 0)
    return suspects[~blocks[suspects].any(axis=1)]


def stand_ins(frame_count: int, silent: np.ndarray) -> np.ndarray:
    """Block indices that fill each frame by repeating those of its blocks that are not silent."""
    quiet = np.zeros((frame_count, BLOCKS_A_FRAME), bool)
    quiet.reshape(-1)[silent] = True
    heard_first = np.argsort(quiet, axis=1, kind="stable")
    turns = np.arange(BLOCKS_A_FRAME) % (~quiet).sum(axis=1, keepdims=True).clip(1)
    firsts = BLOCKS_A_FRAME * np.arange(frame_count)[:, None]
    return (np.take_along_axis(heard_first, turns, axis=1) + firsts).ravel()


def judge_envelopes(frames: Samples, means: Samples) -> tuple[np.ndarray, np.ndarray, Floats]:
    """For each frame: may it be noise, is it surely signal, and its variance."""
    probe = frames[:, ::PROBE_STEP] - means[:, None]
    following = frames[:, 1::PROBE_STEP] - means[:, None]
    energy = np.square(probe.real) + np.square(probe.imag)
    variance = energy.mean(axis=1)
    varies = variance > np.maximum(ROUNDING * np.abs(means) ** 2, 1e-30)
    scale = np.divide(1, variance, out=np.zeros_like(variance), where=varies)
    energy *= scale[:, None]
    kurtosis = np.square(energy, out=energy).mean(axis=1)
    following *= probe.conj()
    correlated = np.abs(following.mean(axis=1)) * scale > MIN_CORRELATION
    noisy = (kurtosis > NOISE_KURTOSIS) | ~correlated
    return noisy, (kurtosis < SIGNAL_KURTOSIS) & correlated, variance * varies


def quiet_power(powers: Floats) -> Floats:
    """The mean power of each frame's blocks, leaving out those that stand above the rest."""
    quartile = np.sort(powers, axis=1)[:, BLOCKS_A_FRAME // 4, None]
    quiet = powers <= 3 * quartile
    return (powers * quiet).sum(axis=1) / quiet.sum(axis=1, dtype=np.float32)


class DcTracker:
    """A running mean in which the quietest frames count most, and signal not at all."""

    def __init__(self) -> None:
        self._sum, self._weight = 0j, 0.0

    def follow(self, means: Samples, variances: Floats, noisy: np.ndarray) -> Samples:
        offsets = []
        for mean, variance, usable in zip(
            means.tolist(), variances.tolist(), noisy.tolist(), strict=True
        ):
            if usable and variance:
                self._sum = self._sum * DC_MEMORY + mean / variance
                self._weight = self._weight * DC_MEMORY + 1 / variance
            offsets.append(self._sum / self._weight if self._weight else 0j)
        return np.array(offsets, np.complex64)


class FloorTracker:
    """The least quiet power of the recent noisy frames; 0 until there has been one."""

    def __init__(self, sample_rate: float) -> None:
        self._memory = math.ceil(FLOOR_MEMORY_S * sample_rate / FRAME)
        self._rising: deque[tuple[int, float]] = deque()
        self._count = 0

    def follow(self, noise_powers: Floats) -> Floats:
        """`noise_powers` is 0 for a frame that shows no noise."""
        rising, floors = self._rising, []
        for power in noise_powers.tolist():
            if power:
                self._count += 1
                while rising and rising[-1][1] >= power:
                    rising.pop()
                rising.append((self._count, power))
                if rising[0][0] < self._count - self._memory:
                    rising.popleft()
            floors.append(rising[0][1] if rising else 0.0)
        return np.array(floors, np.float32)
