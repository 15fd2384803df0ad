from dataclasses import replace

import numpy as np
import pytest
from gnuradio.rfclass.pipeline.fingerprint.families import FAMILIES
from gnuradio.rfclass.signals.channel import multipath_taps
from gnuradio.rfclass.signals.fsk import fsk
from gnuradio.rfclass.signals.lora import lora
from gnuradio.rfclass.signals.ofdm import wifi
from gnuradio.rfclass.signals.ook import ook
from gnuradio.rfclass.signals.receiver import with_image
from gnuradio.rfclass.signals.transmitter import Transmitter
from gnuradio.rfclass.signals.waveform import filtered, random_bits, white_noise
from hypothesis import given
from hypothesis import strategies as st

RADIO = Transmitter(4321.0, 0.02 - 0.01j, -0.015 + 0.02j, 1e3, 0.0, 1.0, 30e-6)


def measured(family, sent, rate, radio=RADIO, echo_delay=4e-6, gain=1.0):
    """Through echoes, into a receiver with a DC offset and an image of its own."""
    rng = np.random.default_rng(1)
    samples = np.pad(radio.send(rng, sent, rate), 777)
    samples = filtered(samples, multipath_taps(rng, rate, echo_delay))
    samples = with_image(samples + white_noise(rng, len(samples), 1e-3), 0.003j) + 0.005
    found = FAMILIES[family].measure(samples * np.float32(gain), rate)
    return dict(zip(FAMILIES[family].features, found.values, strict=True))


def assert_flaws(found, tolerance):
    assert complex(found["image_i"], found["image_q"]) == pytest.approx(RADIO.image, abs=tolerance)
    assert complex(found["leak_i"], found["leak_q"]) == pytest.approx(RADIO.leak, abs=tolerance)


@pytest.mark.parametrize(
    ("factor", "bandwidth", "rate", "offset", "downlink"),
    [
        (7, 125e3, 1e6, 4321, False),
        (7, 125e3, 250e3, -19e3, True),
        (8, 500e3, 2.4e6, 7e5, False),
        (9, 250e3, 1_024_000, -2e5, False),
        (10, 125e3, 3_030_303, 488, False),
        (12, 125e3, 300e3, 30e3, False),
    ],
)
def test_lora_gives_the_true_flaws(factor, bandwidth, rate, offset, downlink):
    packet = lora(rate, b"payload", factor, bandwidth, downlink=downlink)
    radio = replace(RADIO, offset=offset, linewidth=0.1)
    found = measured("lora", packet.samples, rate, radio, echo_delay=0.5 / bandwidth)
    assert found["offset"] == pytest.approx(offset, abs=10)
    assert_flaws(found, 0.002)


@pytest.mark.parametrize("rate", [500e3, 1e6])
def test_lora_from_a_transmitter_that_sums_frequency(rate):
    chirps = lora(rate, b"payload").samples
    steps = np.angle(chirps[1:] * chirps[:-1].conj())
    slope = np.append(np.diff(steps), 0)
    summed = np.exp(1j * np.cumsum(steps - np.sign(slope) * np.median(np.abs(slope)) / 2))
    found = measured("lora", summed.astype(np.complex64), rate)
    assert (found["image"], found["leak"]) == pytest.approx((0.0224, 0.025), abs=0.003)


def test_lora_ranks_ramps_and_phase_noise():
    packet = lora(500e3, bytes(range(30))).samples
    radios = replace(RADIO, ramp=120e-6, linewidth=1), replace(RADIO, ramp=30e-6, linewidth=20)
    slow_and_clean, fast_and_noisy = (measured("lora", packet, 500e3, radio) for radio in radios)
    assert slow_and_clean["ramp"] > fast_and_noisy["ramp"] + 0.7
    assert np.exp(fast_and_noisy["jitter"]) == pytest.approx(2 * np.pi * 20 * 2 / 3, rel=0.5)
    assert slow_and_clean["jitter"] < fast_and_noisy["jitter"] - 2


@pytest.mark.parametrize("rate", [20e6, 25e6])
def test_wifi_gives_the_true_flaws(rate):
    frame = wifi(np.random.default_rng(0), rate, 60).samples
    found = measured("wifi", frame, rate, replace(RADIO, ramp=1e-7, offset=9e4), echo_delay=2e-7)
    assert found["offset"] == pytest.approx(9e4, abs=200)
    assert_flaws(found, 0.004)


def test_fsk_gives_its_flaws_blindly():
    bits = random_bits(np.random.default_rng(0), 800)
    found = measured("generic", fsk(500e3, bits, 40e3, 14e3, bt=0.5).samples, 500e3)
    assert found["leak_line"] == pytest.approx(RADIO.offset, abs=10)
    assert (found["image"], found["leak"]) == pytest.approx((0.0224, 0.025), abs=0.003)


def test_ook_gives_its_carrier_pulse_and_leak():
    bits = random_bits(np.random.default_rng(0), 200)
    found = measured("generic", ook(250e3, bits, 2500).samples, 250e3)
    assert found["centre"] == pytest.approx(RADIO.offset, abs=5)
    assert np.exp(found["pulse"]) == pytest.approx(100, abs=10)
    assert complex(found["off_leak_i"], found["off_leak_q"]) == pytest.approx(RADIO.leak, abs=0.003)


@pytest.mark.parametrize("family", ["lora", "generic"])
@pytest.mark.parametrize("gain", [1e-12, 1e12])
def test_gain_changes_nothing(family, gain):
    packet = lora(250e3, b"payload").samples
    expected = measured(family, packet, 250e3)
    found = measured(family, packet, 250e3, gain=gain)
    assert found == pytest.approx(expected, rel=0.01, abs=1e-3, nan_ok=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", FAMILIES)
@given(
    length=st.sampled_from([0, 1, 70, 300, 700, 3000, 9000]),
    shape=st.sampled_from(["zeros", "constant", "tone", "noise", "spike", "chirps", "frame"]),
    start=st.integers(0, 2000),
)
def test_odd_input_is_measured_or_declined(family, length, shape, start):
    rng, count = np.random.default_rng(start), np.arange(12_000)
    samples = {
        "zeros": lambda: 0 * count,
        "constant": lambda: 0 * count + 1,
        "tone": lambda: np.exp(0.3j * count),
        "noise": lambda: white_noise(rng, len(count)),
        "spike": lambda: (count == start + 30) + white_noise(rng, len(count), 1e-8),
        "chirps": lambda: lora(250e3, b"x").samples,
        "frame": lambda: np.pad(wifi(rng, 20e6, 4).samples, 2000),
    }[shape]()
    found = FAMILIES[family].measure(samples[start : start + length].astype(np.complex64), 250e3)
    if found:
        assert len(found.values) == len(FAMILIES[family].features)
        assert not np.isinf(found.values).any()
        assert 0 <= found.noise < np.inf
