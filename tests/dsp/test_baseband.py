"""The channel filter, against the signal that it should give."""

import numpy as np
import pytest
from gnuradio.rfclass.dsp.baseband import Baseband
from gnuradio.rfclass.signals.waveform import white_noise

RATE = 1e6


def tone(frequency, start=0.5):
    time = start + np.arange(60_000) / RATE
    return Baseband(np.exp(2j * np.pi * frequency * time).astype(np.complex64), RATE, 0, start)


@pytest.mark.parametrize(
    ("width", "rate"), [(2e3, None), (100e3, None), (125e3, 131_234.5), (400e3, 3e6), (2e6, None)]
)
def test_a_tone_in_the_channel_keeps_its_level_and_phase(width, rate):
    offset = 0.45 * min(width, 400e3)
    channel = tone(123e3 + offset).channel(123e3, width, rate, start=0.51, stop=0.55)
    time = channel.start + np.arange(len(channel.samples)) / channel.rate
    assert channel.stop == pytest.approx(0.55, abs=1 / channel.rate)
    np.testing.assert_allclose(channel.samples, np.exp(2j * np.pi * offset * time), atol=0.01)


@pytest.mark.parametrize("skirt", [0.1, 0.5])
def test_a_tone_beyond_the_skirt_is_gone(skirt):
    beyond = tone(50e3 + 102e3 * (0.5 + skirt))
    channel = beyond.channel(50e3, 100e3, start=0.51, stop=0.55, skirt=skirt)
    assert np.abs(channel.samples).max() < 2e-4


def test_pieces_join_without_a_seam():
    air = Baseband(white_noise(np.random.default_rng(0), 30_000), RATE, 1e5, 7.0)
    whole, first = air.channel(2e5, 5e4), air.channel(2e5, 5e4, stop=7.01)
    rest = air.between(7.005, 8).channel(2e5, 5e4, start=first.stop)
    joined = np.concatenate([first.samples, rest.samples])
    np.testing.assert_allclose(joined, whole.samples, atol=1e-4)
