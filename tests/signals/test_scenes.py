import numpy as np
import pytest
from gnuradio.rfclass.signals import (
    FOREIGN,
    STANDARDS,
    TECHNOLOGIES,
    Air,
    Fleet,
    Receiver,
    Waveform,
    random_scene,
)
from gnuradio.rfclass.signals.transmitter import Transmitter


def power(samples):
    return np.mean(np.abs(samples) ** 2)


def test_snr_is_over_the_noise_in_125_khz():
    air = Air(np.random.default_rng(0), 1e6, 0.2)
    air.add(Waveform(np.ones(100_000, np.complex64), 1e3), 0, 2e5, 20.0, echo_delay=2e-6)
    samples = air.received().samples
    noise = power(samples[100_000:])
    assert (power(samples[:100_000]) - noise) / (noise / 8) == pytest.approx(100, rel=0.02)


def test_each_box_holds_its_transmission_and_meets_no_other():
    options = {"kinds": (*TECHNOLOGIES, *FOREIGN)[:-1], "snr_db": (30, 30), "receiver": Receiver()}
    scene = random_scene(1, 500e3, 3.0, 13, **options)
    assert len(scene.boxes) >= 10
    for box in scene.boxes:
        spectrum = np.abs(np.fft.fft(scene.samples[box.start : box.stop], norm="forward")) ** 2
        frequency = np.fft.fftfreq(len(spectrum), 1 / scene.sample_rate)
        inside = spectrum[(frequency >= box.lower_edge) & (frequency <= box.upper_edge)].sum()
        assert 60 < inside < 260  # 250 while the carrier is on; OOK's is often off
    assert np.array_equal(scene.samples, random_scene(1, 500e3, 3.0, 13, **options).samples)


def test_a_receiver_adds_its_flaws():
    receiver = Receiver(dc=2, spurs=((0.25, 1),), image=0.1, tilt_db=6)
    samples = receiver.receive(np.random.default_rng(0), np.zeros(1 << 16, np.complex64))
    spectrum = np.abs(np.fft.fft(samples, norm="forward"))
    assert spectrum[[0, 1 << 14, -(1 << 14)]] == pytest.approx([2, 1, 0.1], abs=0.02)
    assert power(spectrum[17000:30000]) > 1.9 * power(spectrum[-30000:-17000])


def test_a_converter_clips_and_rounds():
    receiver = Receiver(full_scale=1.0, bits=8)
    samples = receiver.receive(np.random.default_rng(0), np.zeros(50_000, np.complex64))
    assert len(np.unique(samples.real)) == 256
    assert (samples.real.min(), samples.real.max()) == (-1, 1)


def test_a_transmitter_shows_its_offset_image_and_leak():
    transmitter = Transmitter(1e3, 0.03, 0.01, 1e3, 0, 0, 1e-9)
    tone = np.exp(2j * np.pi * 0.1 * np.arange(1000)).astype(np.complex64)
    sent = transmitter.send(np.random.default_rng(0), tone, 1e5, drift=1e3)
    spectrum = np.abs(np.fft.fft(sent, norm="forward"))
    assert spectrum[[120, -80, 20]] == pytest.approx([1, 0.03, 0.01], abs=1e-3)


@pytest.mark.parametrize("standard", STANDARDS)
def test_a_unit_keeps_its_carrier_and_a_day_moves_it_a_little(standard):
    fleet = Fleet(standard, seed=2)
    days = [fleet.record(3, day, packets=2) for day in range(12)]
    carriers = [(day.boxes[0].lower_edge + day.boxes[0].upper_edge) / 2 for day in days]
    assert np.mean(carriers) == pytest.approx(fleet.transmitter(3).offset, abs=150)
    assert 70 < np.std(carriers) < 250
    first, second = days[0].boxes
    assert power(days[0].samples[first.start : first.stop]) > 10
    assert power(days[0].samples[first.stop + 50 : second.start - 50]) == pytest.approx(1, abs=0.1)
