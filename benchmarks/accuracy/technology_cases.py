"""Shared air: scenes in which one signal, or what a receiver makes of it, could hide another.

Each takes a random generator and gives a scene whose boxes are all that must be reported.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from gnuradio.rfclass.signals import Air, Receiver, Scene, Waveform, random_message
from gnuradio.rfclass.signals.fsk import fsk
from gnuradio.rfclass.signals.lora import lora
from gnuradio.rfclass.signals.ofdm import ofdm
from gnuradio.rfclass.signals.ook import CODINGS, ook
from gnuradio.rfclass.signals.waveform import Rng, log_uniform, random_bits, white_noise

PACKETS = ("lora_sf7", "lora_sf8", "ieee802154g")
LEAD_S = 0.2


def _packet(rng: Rng, rate: float, kinds: tuple[str, ...] = PACKETS) -> Waveform:
    while True:
        waveform = random_message(rng, str(rng.choice(kinds)), rate, 200e3)[0]
        if len(waveform.samples) < 0.12 * rate:
            return waveform


def _confined(waveform: Waveform, rate: float, width: float) -> Waveform:
    """With nothing beyond `width`, as a clean transmitter's filter leaves it."""
    samples = np.pad(waveform.samples, round(1e-4 * rate))
    distance = np.abs(np.fft.fftfreq(len(samples), 1 / rate)) / (width / 2)
    gain = np.sin(np.pi / 2 * np.clip(5 - 5 * distance, 0, 1)) ** 2
    return replace(waveform, samples=np.fft.ifft(np.fft.fft(samples) * gain).astype(np.complex64))


def _neighbour(rng: Rng, rate: float, seconds: float) -> Waveform:
    match rng.integers(3):
        case 0:
            signal = fsk(rate, random_bits(rng, int(20e3 * seconds)), 20e3, 10e3, bt=0.5)
        case 1:
            signal = lora(rate, rng.bytes(int(100 * seconds)), 10)
        case _:
            signal = ofdm(rng, rate, 52, 2.5e3, int(2e3 * seconds))
    return _confined(replace(signal, samples=signal.samples[: round(seconds * rate)]), rate, 250e3)


def strong_neighbour(rng: Rng, rate: float = 10e6) -> Scene:
    """Packets at 15 dB, some foreign, while a signal of 50 to 70 dB is on 0.3 to 4 MHz away."""
    air, where = Air(rng, rate, 0.75), -0.1 * rate + rng.uniform(-5e4, 5e4)
    air.add(_neighbour(rng, rate, 0.55), round(0.15 * rate), where, rng.uniform(50, 70))
    for number in range(3):
        packet = _packet(rng, rate, (*PACKETS, "ook", "gfsk"))
        offset = log_uniform(rng, 0.3e6, min(4e6, 0.5 * rate))
        air.add(packet, round((LEAD_S + 0.16 * number) * rate), where + offset, 15)
    return air.received()


def noise_switches_on(rng: Rng, rate: float = 1e6) -> Scene:
    """Packets at 15 to 30 dB under 300 kHz of noise that came on 6 dB over the floor."""
    air, where = Air(rng, rate, 2.0), rng.uniform(-2e5, 2e5)
    noise = _confined(Waveform(white_noise(rng, round(1.8 * rate)), 300e3), rate, 330e3)
    noise = replace(noise, samples=noise.samples / noise.samples.std())
    air.add(noise, round(LEAD_S * rate), where, 10 * np.log10(3 * 300e3 / 125e3))
    for number in range(5):
        start = round((0.5 + 0.28 * number + rng.uniform(0, 0.05)) * rate)
        air.add(_packet(rng, rate), start, where + rng.uniform(-4e4, 4e4), rng.uniform(15, 30))
    return air.received(Receiver.random(rng))


def sf7_inside_sf10(rng: Rng, rate: float = 1e6) -> Scene:
    """On one channel; the SF7 packet is from as strong to 30 dB stronger."""
    air, where, snr_db = Air(rng, rate, 0.8), rng.uniform(-3e5, 3e5), rng.uniform(10, 20)
    air.add(lora(rate, rng.bytes(30), 10), round(LEAD_S * rate), where, snr_db)
    start = round(rng.uniform(0.3, 0.55) * rate)
    air.add(lora(rate, rng.bytes(12), 7), start, where, snr_db + rng.uniform(0, 30))
    return air.received(Receiver.random(rng))


def adjacent_channels(rng: Rng, rate: float = 1e6) -> Scene:
    """Pairs of SF7 packets that overlap in time, 200 kHz apart."""
    air = Air(rng, rate, 0.9)
    for number in range(4):
        for channel in (-60e3, 140e3):
            start = round((LEAD_S + 0.15 * number + rng.uniform(0, 0.02) * rng.integers(2)) * rate)
            where = channel + rng.uniform(-5e3, 5e3)
            air.add(lora(rate, rng.bytes(12), 7), start, where, rng.uniform(10, 30))
    return air.received(Receiver.random(rng))


def at_the_mirror(rng: Rng, rate: float = 1e6) -> Scene:
    """A weaker packet at the mirror frequency of a LoRa packet, on a receiver with no image."""
    air, where, snr_db = Air(rng, rate, 0.6), rng.uniform(1.5e5, 3.5e5), rng.uniform(25, 50)
    air.add(lora(rate, rng.bytes(30), 9), round(LEAD_S * rate), where, snr_db)
    start, mirror = round(rng.uniform(0.21, 0.3) * rate), -where + rng.uniform(-1e4, 1e4)
    air.add(_packet(rng, rate, ("wmbus", "fsk")), start, mirror, rng.uniform(15, 25))
    return air.received(Receiver(dc=1))


def sigfox_at_once(rng: Rng, rate: float = 250e3, count: int = 100) -> Scene:
    """Frames that all share some time, on random channels of the 192 kHz band."""
    air = Air(rng, rate, 3.4)
    for channel in rng.choice(400, count, replace=False):
        frame, start = random_message(rng, "sigfox", rate)[0], round(rng.uniform(0.2, 1.1) * rate)
        air.add(
            frame, start, (channel - 199.5) * 480, rng.uniform(0, 20), drift=rng.uniform(-20, 20)
        )
    return air.received(Receiver(dc=0.5))


def short_and_wide(rng: Rng, rate: float = 20e6) -> Scene:
    """OFDM bursts of 100 us to 2 ms, from 1 MHz to most of the band, at 12 to 30 dB in it."""
    air = Air(rng, rate, 0.2)
    for number in range(5):
        width = log_uniform(rng, 0.05, 0.83) * rate
        burst = ofdm(rng, rate, 52, width / 52, 1 + int(log_uniform(rng, 1e-4, 2e-3) * width / 64))
        where = rng.uniform(-0.5, 0.5) * (0.9 * rate - width)
        snr_db = rng.uniform(12, 30) + 10 * np.log10(width / 125e3)
        air.add(
            replace(burst, label="unknown"),
            round((0.1 + 0.02 * number) * rate) + int(rng.integers(9999)),
            where,
            snr_db,
        )
    return air.received(Receiver.random(rng))


def overloaded_dongle(rng: Rng, rate: float = 250e3) -> Scene:
    """A remote control or a sensor, three times, through gain control, clipping and a moving DC."""
    air, where, snr_db = Air(rng, rate, 1.2), rng.uniform(-9e4, 9e4), rng.uniform(15, 45)
    if rng.random() < 0.7:
        chip_rate = log_uniform(rng, 1.5e3, 8e3)
        signal = ook(rate, random_bits(rng, 48), chip_rate, str(rng.choice(CODINGS)))
    else:
        signal = fsk(
            rate, random_bits(rng, 200), log_uniform(rng, 4e3, 20e3), rng.uniform(1e4, 3e4)
        )
    for number in range(3):
        air.add(signal, round((0.08 + 0.35 * number + rng.uniform(0, 0.1)) * rate), where, snr_db)
    return air.received(Receiver.overloaded(rng))


CASES: dict[str, Callable[..., Scene]] = {
    case.__name__: case
    for case in (
        strong_neighbour,
        noise_switches_on,
        sf7_inside_sf10,
        adjacent_channels,
        at_the_mirror,
        sigfox_at_once,
        short_and_wide,
        overloaded_dongle,
    )
}
