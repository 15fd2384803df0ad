from dataclasses import replace

import numpy as np
import pytest
from gnuradio.rfclass.detect.burst import Box, Burst
from gnuradio.rfclass.dsp.baseband import Baseband
from gnuradio.rfclass.pipeline.fingerprint import fingerprint_of
from gnuradio.rfclass.protocols import PROTOCOLS
from gnuradio.rfclass.protocols.blind import Signature
from gnuradio.rfclass.signals.channel import multipath_taps
from gnuradio.rfclass.signals.fsk import fsk
from gnuradio.rfclass.signals.lora import lora
from gnuradio.rfclass.signals.ofdm import wifi
from gnuradio.rfclass.signals.ook import ook
from gnuradio.rfclass.signals.receiver import digitised, with_image
from gnuradio.rfclass.signals.transmitter import Transmitter
from gnuradio.rfclass.signals.waveform import Waveform, filtered, random_bits, white_noise
from hypothesis import given, settings
from hypothesis import strategies as st

RADIO = Transmitter(4321.0, 0.02 - 0.01j, -0.015 + 0.02j, 1e3, 0.0, 1.0, 30e-6)


def burst_of(samples, rate, box, power=1.0):
    burst = Burst(box, power, 1e-3 * power / rate, Baseband(samples.astype(np.complex64), rate))
    burst.recognition = next(filter(None, (each.recognise(burst) for each in PROTOCOLS)), None)
    return burst


def measured(sent, rate, radio=RADIO, echo_delay=4e-6, gain=1.0):
    """Through echoes, into a receiver with a DC offset and an image of its own."""
    rng = np.random.default_rng(1)
    samples = np.pad(radio.send(rng, sent.samples, rate), 777)
    samples = filtered(samples, multipath_taps(rng, rate, echo_delay))
    samples = with_image(samples + white_noise(rng, len(samples), 1e-3), 0.003j) + 0.005
    edges = radio.offset - sent.bandwidth / 2, radio.offset + sent.bandwidth / 2
    box = Box(777 / rate, (777 + len(sent.samples)) / rate, *edges)
    burst = burst_of(samples * np.float32(gain), rate, box, gain**2)
    return fingerprint_of(burst, None).measurement.values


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
    found = measured(packet, rate, radio, echo_delay=0.5 / bandwidth)
    assert found["carrier"] == pytest.approx(offset, abs=10)
    assert_flaws(found, 0.002)


@pytest.mark.parametrize("rate", [500e3, 1e6])
def test_lora_from_a_transmitter_that_sums_frequency(rate):
    chirps = lora(rate, b"payload").samples
    steps = np.angle(chirps[1:] * chirps[:-1].conj())
    slope = np.append(np.diff(steps), 0)
    summed = np.exp(1j * np.cumsum(steps - np.sign(slope) * np.median(np.abs(slope)) / 2))
    found = measured(Waveform(summed.astype(np.complex64), 125e3), rate)
    assert (found["image"], found["leak"]) == pytest.approx((0.0224, 0.025), abs=0.003)


def test_lora_ranks_ramps_and_phase_noise():
    packet = lora(500e3, bytes(range(30)))
    radios = replace(RADIO, ramp=120e-6, linewidth=1), replace(RADIO, ramp=30e-6, linewidth=20)
    slow_and_clean, fast_and_noisy = (measured(packet, 500e3, radio) for radio in radios)
    assert slow_and_clean["ramp"] > fast_and_noisy["ramp"] + 0.7
    assert np.exp(fast_and_noisy["jitter"]) == pytest.approx(2 * np.pi * 20 * 2 / 3, rel=0.5)
    assert slow_and_clean["jitter"] < fast_and_noisy["jitter"] - 2


@pytest.mark.parametrize("rate", [20e6, 25e6])
def test_wifi_gives_the_true_flaws(rate):
    frame = wifi(np.random.default_rng(0), rate, 60)
    found = measured(frame, rate, replace(RADIO, ramp=1e-7, offset=9e4), echo_delay=2e-7)
    assert found["carrier"] == pytest.approx(9e4, abs=200)
    assert_flaws(found, 0.004)


def test_fsk_gives_its_flaws_blindly():
    bits = random_bits(np.random.default_rng(0), 800)
    found = measured(fsk(500e3, bits, 40e3, 14e3, bt=0.5), 500e3)
    assert found["carrier"] == pytest.approx(RADIO.offset, abs=10)
    assert (found["image"], found["leak"]) == pytest.approx((0.0224, 0.025), abs=0.003)


def test_ook_gives_its_carrier_pulse_and_leak():
    bits = random_bits(np.random.default_rng(0), 200)
    found = measured(ook(250e3, bits, 2500), 250e3)
    assert found["carrier"] == pytest.approx(RADIO.offset, abs=5)
    assert np.exp(found["pulse"]) == pytest.approx(400e-6, rel=0.02)
    assert complex(found["off_leak_i"], found["off_leak_q"]) == pytest.approx(RADIO.leak, abs=0.003)


@pytest.mark.parametrize("ppm", [-30, 12])
def test_the_clock_is_found_to_a_few_ppm_whatever_the_payload(ppm):
    """Periods of 20 and 37 ticks, as a weather sensor's counter makes them."""
    rng, tick = np.random.default_rng(abs(ppm)), 122e-6 * (1 + 1e-6 * ppm)
    starts = np.cumsum(rng.choice([20, 37], 150)) * tick
    time = np.arange(int((starts[-1] + 4 * tick) * 250e3)) / 250e3 + starts[0]
    since = time - starts[starts.searchsorted(time + 8e-6) - 1]
    pulses = np.clip(np.minimum(since + 8e-6, 4 * tick - since) / 8e-6, 0, 1)
    found = measured(Waveform(pulses.astype(np.complex64), 8e3), 250e3)
    assert np.exp(found["clock"]) == pytest.approx(20 * tick, rel=3e-6)


def test_wide_fsk_gives_its_tones_through_a_receiver_that_clips():
    rng = np.random.default_rng(0)
    sent = RADIO.send(rng, fsk(250e3, random_bits(rng, 130), 1e3, 30e3).samples, 250e3)
    samples = digitised(np.pad(sent, 777) + white_noise(rng, len(sent) + 1554, 1e-3), 0.5)
    burst = burst_of(samples, 250e3, Box(777 / 250e3, 0.133, -30e3, 39e3))
    found = fingerprint_of(burst, None).measurement.values
    assert (found["carrier"], found["deviation"]) == pytest.approx((RADIO.offset, 30e3), abs=20)


@pytest.mark.parametrize("kind", ["lora", "fsk", "ook"])
@pytest.mark.parametrize("gain", [1e-12, 1e12])
def test_gain_changes_nothing(kind, gain):
    bits = random_bits(np.random.default_rng(0), 300)
    packet = {
        "lora": lambda: lora(250e3, b"payload"),
        "fsk": lambda: fsk(250e3, bits, 25e3, 12.5e3, bt=0.5),
        "ook": lambda: ook(250e3, bits[:40], 2500),
    }[kind]()
    expected = measured(packet, 250e3)
    found = measured(packet, 250e3, gain=gain)
    assert found == pytest.approx(expected, rel=0.01, abs=1e-3, nan_ok=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("modulation", [None, "ook", "fsk", "psk"])
@settings(max_examples=60)
@given(
    length=st.sampled_from([1, 70, 300, 700, 3000, 9000]),
    shape=st.sampled_from(["zeros", "constant", "tone", "noise", "spike", "chirps", "frame"]),
    start=st.integers(0, 2000),
    symbol_rate=st.sampled_from([None, 300.0, 2e4, 2e5]),
)
def test_odd_input_is_measured_or_declined(modulation, length, shape, start, symbol_rate):
    rng, count = np.random.default_rng(start), np.arange(12_000)
    samples = {
        "zeros": lambda: 0 * count,
        "constant": lambda: 0 * count + 1,
        "tone": lambda: np.exp(0.3j * count),
        "noise": lambda: white_noise(rng, len(count)),
        "spike": lambda: (count == start + 30) + white_noise(rng, len(count), 1e-8),
        "chirps": lambda: lora(250e3, b"x").samples,
        "frame": lambda: np.pad(wifi(rng, 20e6, 4).samples, 2000),
    }[shape]()[start : start + length]
    burst = burst_of(samples, 250e3, Box(0, len(samples) / 250e3, -62.5e3, 62.5e3))
    if found := fingerprint_of(burst, None, modulation and Signature(modulation, symbol_rate)):
        assert np.isfinite(found.carrier)
        assert not np.isinf([*found.measurement.values.values()]).any()
        assert 0 <= found.measurement.noise < np.inf
