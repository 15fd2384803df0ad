"""Signals that share the band with the known protocols, drawn at random. All are `unknown`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .fsk import fsk
from .ofdm import ofdm
from .ook import CODINGS, ook
from .waveform import Rng, Waveform, bits_of, log_uniform, manchester, random_bits, white_noise

# name: symbol rate, deviation, Gaussian BT, preamble pairs, sync word and its width, Manchester
FSK_PROTOCOLS = {
    "CC1101, fast": (100e3, 47.6e3, None, 16, 0xD391D391, 32, False),
    "RFM69, fast": (100e3, 50e3, None, 24, 0x2DD4, 16, False),
    "meter": (32.768e3, 50e3, None, 16, 0x2DD4, 16, True),
    "weather sensor": (17.241e3, 45e3, None, 20, 0x2DD4, 16, False),
    "CC1310": (100e3, 25e3, 0.5, 48, 0x930B51DE, 32, False),
    "tyre sensor": (19.2e3, 38e3, None, 12, 0x56, 8, True),
    "CC1101": (50e3, 25e3, 0.5, 16, 0xD391D391, 32, False),
    "RFM69": (50e3, 25e3, None, 16, 0x2DD4, 16, False),
    "LoRaWAN FSK": (50e3, 25e3, 0.5, 20, 0xC194C1, 24, False),
}


def _protocol_fsk(rng: Rng, sample_rate: float) -> Waveform:
    name = str(rng.choice(list(FSK_PROTOCOLS)))
    symbol_rate, deviation, bt, pairs, sync, width, coded = FSK_PROTOCOLS[name]
    data = random_bits(rng, 8 * int(rng.integers(8, 64)))
    parts = [np.tile([0, 1], pairs), bits_of(sync, width), manchester(data) if coded else data]
    waveform = fsk(sample_rate, np.concatenate(parts), symbol_rate, deviation, bt=bt)
    return replace(waveform, description=name)


def _any_fsk(rng: Rng, sample_rate: float, bt: float | None = None) -> Waveform:
    symbol_rate = log_uniform(rng, 2e3, 150e3)
    deviation = min(symbol_rate * log_uniform(rng, 0.25, 3), 90e3)
    levels = 4 if rng.random() < 0.1 else 2
    preamble = np.tile([0, levels - 1], rng.integers(0, 40))
    symbols = np.concatenate([preamble, rng.integers(0, levels, rng.integers(100, 600))])
    return fsk(sample_rate, symbols, symbol_rate, deviation, bt=bt, levels=levels)


def _fsk(rng: Rng, sample_rate: float) -> Waveform:
    return (_protocol_fsk if rng.random() < 0.6 else _any_fsk)(rng, sample_rate)


def _gfsk(rng: Rng, sample_rate: float) -> Waveform:
    return _any_fsk(rng, sample_rate, bt=rng.uniform(0.3, 1.0))


def _ook(rng: Rng, sample_rate: float) -> Waveform:
    bits = random_bits(rng, int(rng.integers(24, 96)))
    return ook(sample_rate, bits, log_uniform(rng, 1e3, 33e3), str(rng.choice(CODINGS)))


def _ofdm(rng: Rng, sample_rate: float) -> Waveform:
    carriers = int(rng.choice([14, 26, 52, 104]))
    spacing = log_uniform(rng, 0.05, 0.6) * min(sample_rate, 2e6) / carriers
    return ofdm(rng, sample_rate, carriers, spacing, int(rng.integers(20, 100)))


def _tone(rng: Rng, sample_rate: float) -> Waveform:
    seconds = log_uniform(rng, 5e-3, 1.5)
    samples = np.ones(max(1, int(seconds * sample_rate)), np.complex64)
    return Waveform(samples, max(100.0, 2 / seconds), description="tone")


def _impulse(rng: Rng, sample_rate: float) -> Waveform:
    count = max(4, int(log_uniform(rng, 20e-6, 1e-3) * sample_rate))
    samples = white_noise(rng, count) * np.exp(-3 * np.arange(count, dtype=np.float32) / count)
    samples /= np.sqrt(np.mean(np.abs(samples) ** 2))
    return Waveform(samples, sample_rate, description="impulse")


FOREIGN: dict[str, Callable[[Rng, float], Waveform]] = {
    "ook": _ook,
    "fsk": _fsk,
    "gfsk": _gfsk,
    "ofdm": _ofdm,
    "tone": _tone,
    "impulse": _impulse,
}
