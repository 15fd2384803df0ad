"""The traffic that the speed benchmarks listen to."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from gnuradio import rfclass
from gnuradio.rfclass.signals import STANDARDS, Air, Fleet, Scene, Waveform
from gnuradio.rfclass.signals.fsk import sun_fsk
from gnuradio.rfclass.synthesis import write_fleet

CHANNEL_HZ, USABLE_BAND = 200e3, 0.9
PAUSE_S = 0.025  # at least, between two packets on a channel
VARIETY = 16  # different packets in a scene
UNITS = 8


def traffic(
    rate: float, seconds: float, packets: int, packet: Callable[[np.random.Generator], Waveform]
) -> Scene:
    """Packets at 15 to 30 dB in random slots of a 200 kHz raster; fewer if the band is full."""
    rng = np.random.default_rng(0)
    air, waveforms = Air(rng, rate, seconds), [packet(rng) for _ in range(VARIETY)]
    slot = max(len(each.samples) for each in waveforms) + round(PAUSE_S * rate)
    channels, slots = int(USABLE_BAND * rate / CHANNEL_HZ), len(air.samples) // slot - 1
    for place in rng.permutation(channels * slots)[:packets]:
        time, channel = divmod(int(place), channels)
        start = slot * time + slot // 2 + int(rng.integers(round(0.002 * rate)))
        start += slot // 2 * channel // channels  # so that the channels are not in step
        frequency = (channel - (channels - 1) / 2) * CHANNEL_HZ
        air.add(waveforms[rng.integers(VARIETY)], start, frequency, rng.uniform(15, 30))
    return air.received()


def meters(rate: float, seconds: float, packets: int) -> Scene:
    """802.15.4g packets of 4.5 ms."""
    return traffic(rate, seconds, packets, lambda rng: sun_fsk(rate, rng.bytes(12)))


def lora_radios(rate: float, seconds: float, packets: int) -> Scene:
    """SF7 packets from the radios that `fleet_model` knows."""
    fleet = Fleet("lora", sample_rate=rate)

    def packet(rng: np.random.Generator) -> Waveform:
        sent = STANDARDS["lora"].packet(rng, rate)
        samples = fleet.transmitter(int(rng.integers(UNITS))).send(rng, sent.samples, rate, 0)
        return Waveform(samples.astype(np.complex64), sent.bandwidth)

    return traffic(rate, seconds, packets, packet)


def fleet_model(folder: Path) -> Path:
    write_fleet(folder / "fleet", Fleet("lora"), range(UNITS), [0], packets=12)
    rfclass.train(folder / "fleet", folder / "fleet.pt", architecture="fingerprint")
    return folder / "fleet.pt"
