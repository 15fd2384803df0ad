"""Read one device's packets, and measure each as it is and as another day might bring it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ...arrays import Samples
from ...errors import RfclassError, blaming
from ...models.card import Card
from ...models.fingerprint import Measurement
from ...pipeline.bursts import Burst
from ...pipeline.dsp import power_of
from ...pipeline.fingerprint.families import FAMILIES, GENERIC, retuning
from ...pipeline.fingerprint.pieces import Cutter
from ...pipeline.frontend import scan
from ...pipeline.invalid import valid_chunks
from ...pipeline.tuner import Tuner
from ...recordings import Labelled, Recording
from ...signals.channel import multipath_taps
from ...signals.waveform import Rng, filtered, white_noise
from ...snr import SNR_BANDWIDTH
from ..labelled import evenly

MAX_PIECES, MAX_RECORDINGS, MAX_SAMPLES = 64, 256, 1 << 25  # of one device
MAX_VARIED, MAX_COPIES, COPIES_IN_ALL = 16, 4, 256
SCRAP = 0.2  # of the typical piece's length; less is interference or a cut-off end
FAMILY_PROBES, FAMILY_SHARE = 8, 0.5
ECHO_DB = (-9.0, -2.0)
MIN_ECHO_SAMPLES, MAX_ECHO_SECONDS = 4, 10e-6
CHANNEL_DRAWS, MAX_FADE = 8, 0.5
EXTRA_NOISE, EXTRA_NOISE_SHARE = 2.0, (1e-3, 0.3)  # of the noise that is there; of all power


@dataclass(frozen=True)
class Packet:
    samples: Samples
    burst: Burst
    retuned_by: float  # its recording's centre frequency, less the model's


@dataclass(frozen=True)
class Example:
    """Only some packets are also measured through other echoes, and in more noise."""

    plain: Measurement
    echoed: tuple[Measurement, ...] = ()
    noisier: tuple[Measurement, ...] = ()


Change = Callable[[Packet, float, Rng], Samples]


def read_packets(items: Sequence[Labelled], card: Card, limit: int = MAX_PIECES) -> list[Packet]:
    """Up to about `limit` packets, or pieces of long ones, shared among the recordings."""
    recordings = [item.recording for item in evenly(items, min(4 * limit, MAX_RECORDINGS))]
    packets: list[Packet] = []
    for recording in recordings:
        budget = MAX_SAMPLES // len(recordings)
        for packet in islice(_packets(recording, card), max(4, limit // len(recordings))):
            packets.append(packet)
            if (budget := budget - len(packet.samples)) < 0:
                break
    if not packets:
        raise RfclassError(
            f"{recordings[0].name}: no transmission found for {items[0].label!r}; "
            "record it again with the transmitter nearer, or remove that label"
        )
    lengths = np.array([len(packet.samples) for packet in packets], float)
    shortest = SCRAP * (lengths @ lengths) / lengths.sum()
    return evenly([packet for packet in packets if len(packet.samples) >= shortest], limit)


def _packets(recording: Recording, card: Card) -> Iterator[Packet]:
    for segment in recording.segments():
        with blaming(recording.name):
            tuner = Tuner(card, recording.sample_rate, segment.recording.frequency)
        cutter = Cutter(tuner.rate, card.conditioning.max_pause_s, card.settings["span"])
        chunks = tuner.run(valid_chunks(segment.recording))
        for stretch in scan(chunks, tuner.rate, card.conditioning):
            for piece in cutter.cut(stretch):
                if len(piece.samples):
                    yield Packet(piece.samples, piece.burst, retuning(card, tuner.centre))


def family_of(packets: Sequence[Packet], sample_rate: float) -> str:
    """The most particular family that can measure most of the packets."""
    probes = evenly(packets, FAMILY_PROBES)
    for name, family in FAMILIES.items():
        fits = (bool(family.measure(probe.samples, sample_rate)) for probe in probes)
        if name != GENERIC and sum(fits) >= FAMILY_SHARE * len(probes):
            return name
    return GENERIC


def measure_packets(packets: Sequence[Packet], name: str, card: Card, rng: Rng) -> list[Example]:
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
