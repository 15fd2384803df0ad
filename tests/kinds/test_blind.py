"""The modulation, the symbol rate and the signature of a burst of no known protocol."""

import json

import numpy as np
import pytest
from gnuradio.rfclass import grouping
from gnuradio.rfclass.detect.burst import Box, Burst
from gnuradio.rfclass.dsp.baseband import Baseband
from gnuradio.rfclass.protocols.blind import SAME_KIND, Signature, describe, likeness, signature_of
from gnuradio.rfclass.protocols.blind.keying import Keying
from gnuradio.rfclass.signals.fsk import fsk
from gnuradio.rfclass.signals.lora import lora
from gnuradio.rfclass.signals.ofdm import ofdm
from gnuradio.rfclass.signals.ook import ook
from gnuradio.rfclass.signals.waveform import Waveform, random_bits, white_noise

from support.kinds import KINDS, scene_with
from support.technology import RATE, air_with, true_burst

FUZZ = 400


def psk(rng, points, shaped=True):
    """At 50 kBd, with root-raised-cosine pulses or square ones."""
    symbols = np.exp(2j * np.pi * rng.integers(0, points, 400) / points)
    if not shaped:
        return Waveform(np.repeat(symbols, 20).astype(np.complex64), 100e3)
    slope = np.clip((np.abs(np.fft.fftfreq(8000) * 20) - 0.325) / 0.35, 0, 1)
    samples = np.fft.ifft(np.tile(np.fft.fft(symbols), 20) * np.cos(np.pi / 2 * slope))
    return Waveform((samples / samples.std()).astype(np.complex64), 67e3)


def with_faded_tone(rng):
    """An echo of 5 us adds to one tone, and takes from the other."""
    signal = fsk(RATE, random_bits(rng, 200), 20e3, 50e3)
    samples = signal.samples + np.complex64(0.55j) * np.roll(signal.samples, 5)
    return Waveform(samples, signal.bandwidth)


def with_strong_image(rng):
    """As a carrier at the edge of a band has, once that is resampled. The two beat."""
    samples = ook(RATE, random_bits(rng, 20), 2e3, "position").samples
    return Waveform(samples * np.cos(0.8 * np.arange(len(samples)), dtype=np.float32), 270e3)


SIGNALS = [
    ("ook", 2e3, with_strong_image),
    ("fsk", 20e3, with_faded_tone),
    ("ook", 2e3, lambda rng: ook(RATE, random_bits(rng, 20), 2e3, "position")),
    ("ook", 5e3, lambda rng: ook(RATE, random_bits(rng, 30), 5e3, "width")),
    ("ook", 20e3, lambda rng: ook(RATE, random_bits(rng, 64), 20e3)),
    ("fsk", 2e3, lambda rng: fsk(RATE, random_bits(rng, 100), 2e3, 60e3)),
    ("fsk", 38.4e3, lambda rng: fsk(RATE, random_bits(rng, 300), 38.4e3, 20e3)),
    ("fsk", 100e3, lambda rng: fsk(RATE, random_bits(rng, 300), 100e3, 25e3, bt=0.5)),
    ("fsk", 10e3, lambda rng: fsk(RATE, rng.integers(0, 4, 300), 10e3, 15e3, levels=4)),
    ("psk", 50e3, lambda rng: psk(rng, 2)),
    ("psk", 50e3, lambda rng: psk(rng, 4)),
    ("ofdm", 2400, lambda rng: ofdm(rng, RATE, 52, 3e3, 40)),
    ("css", None, lambda rng: lora(RATE, rng.bytes(8), 7, 125e3)),
    ("tone", None, lambda rng: Waveform(np.ones(20_000, np.complex64), 4e3)),
    ("other", None, lambda rng: Waveform(white_noise(rng, 10_000), 200e3)),
]


@pytest.mark.parametrize("snr_db", [18, 40])
@pytest.mark.parametrize(("modulation", "symbol_rate", "make"), SIGNALS)
def test_modulation_and_symbol_rate(modulation, symbol_rate, make, snr_db):
    signal = make(np.random.default_rng(snr_db))
    burst = true_burst(air_with(signal, snr_db=snr_db, lead=0.003, tail=0.003).received())
    assert describe(burst) == (modulation, symbol_rate and pytest.approx(symbol_rate, rel=0.02))


@pytest.mark.parametrize("count", [0, 1, 5, 30, 100, 5000])
@pytest.mark.parametrize("level", [0, 1e-15, 1e15])
def test_noise_of_any_length_and_level_is_other(count, level):
    air = Baseband(white_noise(np.random.default_rng(0), count) * np.float32(level), RATE)
    burst = Burst(Box(0, count / RATE, -400e3, 400e3), 1, 1e-6, air)
    assert describe(burst) == ("other", None)


def test_any_patchwork_of_signals_has_a_signature_like_itself():
    rng = np.random.default_rng(0)
    for _ in range(FUZZ):
        lengths = np.ceil(np.exp(rng.uniform(0, rng.uniform(1, 8), rng.choice([1, 2, 3, 9, 80]))))
        level, turn = (
            np.repeat(rng.choice(values, len(lengths)), lengths.astype(int))
            for values in (rng.choice([0, 0.1, 1, 1, 1e3], 2), rng.uniform(-3, 3, 2))
        )
        noise = white_noise(rng, len(level), rng.choice([0, 1e-4, 0.3]))
        air = Baseband((level * np.exp(1j * turn.cumsum()) + noise).astype(np.complex64), RATE)
        edge = rng.choice([100, 5e3, 1e5, 5e5])
        burst = Burst(Box(0, air.stop, -edge, edge), 1, rng.choice([1e-9, 1e-5]), air)
        signature = signature_of(burst)
        assert json.dumps(signature.to_json(), allow_nan=False)
        assert likeness([signature], [signature])[0, 0] >= SAME_KIND, signature


@pytest.mark.parametrize("frequency", [False, True])
def test_the_slicer_agrees_with_a_plain_one(frequency):
    rng = np.random.default_rng(0)
    levels = np.repeat(np.tile([1.0, 0.2], 40), rng.integers(20, 90, 80))
    samples = np.exp(1j * levels.cumsum()) if frequency else levels * np.exp(0.3j)
    samples = (samples + white_noise(rng, len(levels), 0.03)).astype(np.complex64)
    found = Keying.of_frequency(samples) if frequency else Keying.of_amplitude(samples)
    values = samples[1:] * samples[:-1].conj() if frequency else np.abs(samples)
    values = np.convolve(values, np.ones(found.smoothing) / found.smoothing, "valid")
    values = np.angle(values) if frequency else values
    high = values > (found.low + found.high) / 2
    means = values[~high].mean(), values[high].mean()
    assert found.starts_high and (found.low, found.high) == pytest.approx(means, abs=0.02)
    np.testing.assert_allclose(found.edges, np.flatnonzero(np.diff(levels)) + 0.5, atol=1.5)


@pytest.fixture(scope="module")
def signatures():
    """Each kind at three sample rates and levels, with new payloads and carriers."""
    return [
        signature_of(true_burst(scene_with(kind, seed, rate, snr_db)))
        for kind in KINDS
        for seed, (rate, snr_db) in enumerate([(250e3, 12), (400e3, 45), (1.024e6, 20)])
    ]


def test_a_signature_is_like_those_of_its_kind_alone(signatures):
    kinds = np.repeat(np.arange(len(KINDS)), 3)
    assert ((likeness(signatures, signatures) >= SAME_KIND) == (kinds[:, None] == kinds)).all()
    assert [
        Signature.from_json(json.loads(json.dumps(s.to_json()))) for s in signatures
    ] == signatures


@pytest.mark.parametrize("copies", [1, 60])
def test_grouping_by_kind(signatures, copies):
    found = grouping.by_kind([*signatures * copies, Signature("tone", seconds=1)])
    assert found.tolist() == [*np.repeat(range(len(KINDS)), 3).tolist() * copies, grouping.LONER]


def test_groups_are_numbered_by_size():
    places = np.array([9, 0, 5, 5.1, 0.1, 5.2])
    assert grouping.groups(np.abs(places - places[:, None]), 1).tolist() == [-1, 1, 0, 0, 1, 0]
    assert grouping.groups(np.zeros((0, 0)), 1).tolist() == grouping.by_kind([]).tolist() == []
