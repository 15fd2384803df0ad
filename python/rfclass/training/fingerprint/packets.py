"""Read one device's packets, cut as the live labeller cuts them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ...arrays import Samples
from ...detect.whole_band.carrier import Span
from ...detect.whole_band.frontend import scan
from ...errors import RfclassError, blaming
from ...models.card import Card
from ...pipeline.fingerprint.families import FAMILIES, GENERIC, retuning
from ...pipeline.fingerprint.pieces import Cutter
from ...pipeline.invalid import valid_chunks
from ...pipeline.tuner import Tuner
from ...recordings import Labelled, Recording
from ..labelled import evenly

MAX_PIECES, MAX_RECORDINGS, MAX_SAMPLES = 64, 256, 1 << 25  # of one device
SCRAP = 0.2  # of the typical piece's length; less is interference or a cut-off end
FAMILY_PROBES, FAMILY_SHARE = 8, 0.5


@dataclass(frozen=True)
class Packet:
    samples: Samples
    burst: Span
    retuned_by: float  # its recording's centre frequency, less the model's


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
