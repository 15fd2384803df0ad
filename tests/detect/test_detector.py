"""The detector as a whole, with no protocol to help it."""

import numpy as np
import pytest
from gnuradio.rfclass.detect import tracker
from gnuradio.rfclass.detect.detector import Detector
from gnuradio.rfclass.pipeline.bursts import bursts_of
from gnuradio.rfclass.signals import Air, Waveform
from gnuradio.rfclass.signals.fsk import fsk
from gnuradio.rfclass.signals.waveform import random_bits, shifted, white_noise

from support.technology import air_with


def bursts_in(scene, detector=None):
    detector = detector or Detector(scene.sample_rate)
    return [burst.keep() for burst in bursts_of(detector, [scene.samples])]


@pytest.mark.parametrize(("rate", "seconds"), [(24e3, 0.3), (250e3, 0.02), (250e3, 4.0)])
def test_a_burst_holds_its_own_samples_however_long_it_is(rate, seconds):
    sent = fsk(rate, random_bits(np.random.default_rng(0), round(2e3 * seconds)), 2e3, 1e3, bt=0.5)
    scene = air_with(sent, 0.2 * rate, 30, rate=rate, lead=0.8, tail=0.1).received()
    [burst], [truth] = bursts_in(scene), scene.boxes
    signal = burst.signal
    assert signal.start < truth.start / rate and signal.stop > truth.stop / rate
    first = int(np.ceil((truth.start / rate - signal.start) * signal.rate))
    at = round((signal.start + first / signal.rate) * rate) - truth.start
    expected = shifted(sent.samples, rate, 0.2 * rate - signal.centre)[
        at :: round(rate / signal.rate)
    ]
    heard = signal.samples[first:][: len(expected)]
    assert abs(np.vdot(expected, heard)) > 0.99 * np.linalg.norm(expected) * np.linalg.norm(heard)
    assert 10 * np.log10(burst.snr) == pytest.approx(30, abs=1)


@pytest.mark.parametrize("width", [125e3, 2e6])
def test_a_burst_of_100_microseconds(width):
    rate = 4e6
    sent = fsk(
        rate, random_bits(np.random.default_rng(1), round(1e-4 * width / 2)), width / 2, width / 4
    )
    scene = air_with(sent, 3e5, 20 + 10 * np.log10(width / 125e3), rate=rate).received()
    [burst], [truth] = bursts_in(scene), scene.boxes
    times = truth.start / rate, truth.stop / rate
    assert (burst.box.start, burst.box.stop) == pytest.approx(times, abs=25e-6)


def test_noise_that_fills_the_band_is_a_burst_if_it_is_short_and_a_gain_step_if_it_stays():
    noise = Waveform(white_noise(np.random.default_rng(2), 400_000), 1e6)
    short = Waveform(noise.samples[:2500], 1e6)
    assert len(bursts_in(air_with(short, 0, 35).received())) == 1
    assert bursts_in(air_with(noise, 0, 35, tail=0.2).received()) == []


def test_a_steady_signal_is_reported_once_and_hides_nothing():
    rng, rate = np.random.default_rng(3), 125e3
    air = Air(rng, rate, 45)
    air.add(fsk(rate, random_bits(rng, 90_000), 2e3, 1e3), round(0.3 * rate), -3e4, 25)
    for second in 10, 30:
        air.add(fsk(rate, random_bits(rng, 200), 2e3, 1e3), round(second * rate), -3e4, 40)
    starts = sorted(burst.box.start for burst in bursts_in(air.received()))
    assert starts == pytest.approx([0.3, 10, 30], abs=0.01)


def many_tones():
    air = Air(np.random.default_rng(4), 1e6, 0.3)
    for number in range(10):
        tone = Waveform(np.ones(3000 + 900 * number, np.complex64), 1e3)
        air.add(tone, 200_000 + 700 * number, 80e3 * number - 370e3, 20)
    return air.received()


def test_candidates_past_the_bound_for_one_block_are_counted(monkeypatch):
    monkeypatch.setattr(tracker, "MOST_CANDIDATES", 6)
    monkeypatch.setattr(tracker, "MOST_A_MHZ", 0)
    detector = Detector(1e6)
    assert len(bursts_in(many_tones(), detector)) == 6
    assert 3 <= detector.dropped <= 8


def test_in_a_hurry_bursts_are_counted_and_not_reported():
    detector = Detector(1e6)
    detector.hurried = True
    assert (bursts_in(many_tones(), detector), detector.dropped) == ([], 10)
