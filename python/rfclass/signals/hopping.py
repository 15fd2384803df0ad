"""A fleet of LoRa radios that share a band: they hop, overlap in time, and have a neighbour."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .fleet import Fleet
from .fsk import sun_fsk
from .lora import lora
from .scene import Air, Scene
from .waveform import filtered

RATE, FREQUENCY = 1e6, 868.3e6
CHANNELS = (868.1e6, 868.3e6, 868.5e6)
NEIGHBOUR, NEIGHBOUR_DB = 868.68e6, 28.0
FACTORS = (7, 8)
SLOT_S, STAGGER_S = 0.12, 0.02


def hopping_scene(fleet: Fleet, units: Sequence[int], packets: int = 60, day: int = 1) -> Scene:
    """At RATE around FREQUENCY. Two radios send at a time, on different channels.

    A packet's box has its unit for a label and its technology for a description. The
    neighbour sends 802.15.4g, and its boxes are labelled so.
    """
    rng = np.random.default_rng([fleet.seed, day, packets])
    slots, fleet = -(-packets // 2), replace(fleet, sample_rate=RATE)
    air = Air(rng, RATE, (slots + 1) * SLOT_S)
    for slot in range(slots):
        pair = zip(rng.choice(units, 2, False), rng.choice(CHANNELS, 2, False), strict=True)
        starts = (slot + 1 + rng.uniform(0, STAGGER_S / SLOT_S, 3)) * SLOT_S * RATE
        for start, (unit, channel) in zip(starts[: packets - 2 * slot], pair, strict=False):
            packet = lora(RATE, rng.bytes(8), int(rng.choice(FACTORS)))
            drift, snr_db, taps = fleet.weather(unit, day)
            radio = fleet.transmitter(unit)
            heard = filtered(replace(radio, offset=0).send(rng, packet.samples, RATE), taps)
            heard *= np.sqrt(len(heard)) / np.linalg.norm(heard)
            sent = replace(packet, samples=heard, label=fleet.label(unit), description=packet.label)
            air.add(sent, int(start), channel - FREQUENCY + radio.offset + drift, snr_db)
        air.add(sun_fsk(RATE, rng.bytes(100)), int(starts[2]), NEIGHBOUR - FREQUENCY, NEIGHBOUR_DB)
    return air.received()
