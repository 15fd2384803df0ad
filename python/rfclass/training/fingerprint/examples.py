"""Measure each device's packets, as they are and as another day might bring them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...arrays import Samples
from ...dsp.arrays import power_of
from ...errors import RfclassError
from ...models.card import Card
from ...models.fingerprint import Measurement
from ...pipeline.fingerprint.families import FAMILIES
from ...pipeline.workers import in_processes
from ...recordings import Labelled
from ...signals.channel import multipath_taps
from ...signals.waveform import Rng, filtered, white_noise
from ...snr import SNR_BANDWIDTH
from ..labelled import evenly
from ..progress import tracked
from .packets import Packet, family_of, read_packets

MAX_VARIED, MAX_COPIES, COPIES_IN_ALL = 16, 4, 256
ECHO_DB = (-9.0, -2.0)
MIN_ECHO_SAMPLES, MAX_ECHO_SECONDS = 4, 10e-6
CHANNEL_DRAWS, MAX_FADE = 8, 0.5
EXTRA_NOISE, EXTRA_NOISE_SHARE = 2.0, (1e-3, 0.3)  # of the noise that is there; of all power


@dataclass(frozen=True)
class Example:
    """Only some packets are also measured through other echoes, and in more noise."""

    plain: Measurement
    echoed: tuple[Measurement, ...] = ()
    noisier: tuple[Measurement, ...] = ()


Devices = dict[str, list[Example]]  # by label
Change = Callable[[Packet, float, Rng], Samples]


def measure_devices(
    devices: dict[str, list[Labelled]], card: Card, seed: int = 0, workers: int = 1
) -> dict[str, Devices]:
    """Each device's packets, under the family of signals that measures them."""
    rngs = map(np.random.default_rng, np.random.SeedSequence(seed).spawn(len(devices)))
    jobs = list(zip(devices.values(), rngs, strict=True))
    measured = in_processes(partial(_measure_device, card), jobs, workers)
    families: dict[str, Devices] = {}
    for label, (name, examples) in zip(
        devices, tracked(measured, "Measuring packets", len(jobs)), strict=True
    ):
        families.setdefault(name, {})[label] = examples
    return families


def _measure_device(card: Card, job: tuple[Sequence[Labelled], Rng]) -> tuple[str, list[Example]]:
    assert card.sample_rate
    items, rng = job
    packets = read_packets(items, card)
    name = family_of(packets, card.sample_rate)
    if not (examples := _measure_packets(packets, name, card, rng)):
        raise RfclassError(
            f"{items[0].recording.name}: the transmissions of {items[0].label!r} are too short "
            "to measure; record at a higher rate, or use --arch cvnn"
        )
    return name, examples


def _measure_packets(packets: Sequence[Packet], name: str, card: Card, rng: Rng) -> list[Example]:
    family, rate = FAMILIES[name], card.sample_rate
    assert rate

    def measured(packet: Packet) -> Measurement | None:
        found = family.measure(packet.samples, rate)
        return found and family.referred(found, packet.retuned_by, card.settings["near"])

    def copies(packet: Packet, change: Change) -> tuple[Measurement, ...]:
        changed = (replace(packet, samples=change(packet, rate, rng)) for _ in range(count))
        return tuple(filter(None, map(measured, changed)))

    # A small fleet gets more copies, or its spreads would hang on the luck of a few draws.
    count = int(np.clip(COPIES_IN_ALL // (MAX_VARIED * len(card.labels)), 1, MAX_COPIES))
    varied, examples = set(evenly(range(len(packets)), MAX_VARIED)), []
    for number, packet in enumerate(packets):
        if plain := measured(packet):
            changes = (_echoed, _noisier) if number in varied else ()
            examples.append(Example(plain, *(copies(packet, change) for change in changes)))
    return examples


def _echoed(packet: Packet, rate: float, rng: Rng) -> Samples:
    """Strong echoes, as late as the signal's design allows for."""
    resolved = 1 / (packet.burst.upper_edge - packet.burst.lower_edge)
    latest = max(MIN_ECHO_SAMPLES / rate, min(resolved, MAX_ECHO_SECONDS))
    before = packet.samples / np.abs(packet.samples).max()
    for _ in range(CHANNEL_DRAWS):
        after = filtered(before, multipath_taps(rng, rate, latest, rng.uniform(*ECHO_DB)))
        # A real fade comes before the receiver's noise; this one would leave mostly noise.
        if np.vdot(power_of(before), power_of(after) - MAX_FADE * power_of(before)) > 0:
            break
    return after


def _noisier(packet: Packet, rate: float, rng: Rng) -> Samples:
    snr = 10 ** (packet.burst.snr_db / 10) * SNR_BANDWIDTH / rate
    share = np.clip(EXTRA_NOISE / (1 + snr), *EXTRA_NOISE_SHARE)
    level = float(np.quantile(np.abs(packet.samples), 0.95))
    return packet.samples + np.float32(level) * white_noise(rng, len(packet.samples), share)
