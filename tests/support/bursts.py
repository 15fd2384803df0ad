"""Three toy transmitters that any model tells apart, and streams of their bursts."""

import numpy as np

RATE = 250e3
TONES = {"low": -60e3, "middle": 15e3, "high": 70e3}
BURST, PAUSE = 6000, 9000
LEVEL, NOISE = 0.3, 0.01


def noise(count, rng, level=NOISE):
    return (rng.standard_normal(2 * count) * level / 2**0.5).astype(np.float32).view(np.complex64)


def tone(frequency, count, rate=RATE, phase=0.0):
    return np.exp(1j * (2 * np.pi * frequency / rate * np.arange(count) + phase)).astype("c8")


def stream_of(labels, seed=0, rate=RATE, tail=PAUSE):
    """The samples, and where each burst starts."""
    rng, scale = np.random.default_rng(seed), rate / RATE
    burst, pause = round(BURST * scale), round(PAUSE * scale)
    starts = [pause + index * (burst + pause) for index in range(len(labels))]
    samples = noise(starts[-1] + burst + round(tail * scale), rng)
    for label, start in zip(labels, starts, strict=True):
        samples[start : start + burst] += LEVEL * tone(TONES[label], burst, rate, rng.uniform(0, 7))
    return samples, starts


def write_training_set(folder):
    for number, label in enumerate(TONES):
        (folder / label).mkdir(parents=True)
        for take in range(3):
            samples, _ = stream_of([label] * 4, seed=100 + 10 * number + take)
            samples.tofile(folder / label / f"take{take}_250k.cf32")


def of_type(events, kind="transmission"):
    return [event for event in events if event["type"] == kind]


def labels_of(events, kind="transmission"):
    return [event["label"] for event in of_type(events, kind)]
