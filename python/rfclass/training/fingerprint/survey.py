"""Settle how a fingerprint model conditions and cuts the stream, from a few packets a device."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...models.card import Card, Conditioning
from ...models.fingerprint import FEATURES_VERSION
from ...pipeline.fingerprint import generic
from ...pipeline.fingerprint.families import GENERIC
from ...pipeline.fingerprint.lora_sync import LONGEST_OPENING_S, chirp_seconds
from ...pipeline.survey import choose_conditioning
from ...recordings import Labelled
from ..carrier import model_rate
from ..labelled import by_label, evenly
from .examples import Packet, family_of, read_packets

MIN_SPAN, MAX_SPAN = 1 << 11, 1 << 22  # samples in a piece
USUAL_SECONDS, MIN_USUAL_SPAN = 0.1, 1 << 15
SURVEYED_DEVICES, SURVEYED_PACKETS = 12, 8
SPAN_MARGIN = 1.05
GLANCE_SHARE = 0.6  # of a typical piece


def surveyed_card(labelled: Sequence[Labelled]) -> Card:
    rate, devices = model_rate(labelled), by_label(labelled)
    usual = int(np.clip(USUAL_SECONDS * rate, MIN_USUAL_SPAN, generic.MAX_SAMPLES))
    for_lora = int(np.clip(LONGEST_OPENING_S * rate, usual, MAX_SPAN))
    chosen = replace(choose_conditioning(labelled), level=False)
    lenient = replace(chosen, noise_like=True, max_pause_s=Conditioning().max_pause_s)
    card = Card(
        kind="transmission",
        architecture="fingerprint",
        labels=tuple(devices),
        sample_rate=rate,
        centre_frequency=next(filter(None, (item.recording.frequency for item in labelled)), None),
        conditioning=lenient,
        settings={"span": for_lora},
    )
    surveyed = evenly(list(devices.values()), SURVEYED_DEVICES)
    periods = [
        chirp_seconds(packet.samples, rate)
        for items in surveyed
        for packet in read_packets(items, card, 2)
    ]
    if chirp := max(periods):
        # A notch in the channel silences part of every chirp, and must not end the packet.
        chosen = replace(lenient, max_pause_s=min(chirp, lenient.max_pause_s))
    span = for_lora if chirp else usual
    card = replace(card, conditioning=chosen, settings={"span": span})
    probes = [read_packets(items, card, SURVEYED_PACKETS) for items in surveyed]
    packets = [packet for own in probes for packet in own]
    if not chirp and family_of(packets, rate) == GENERIC:
        span = min(span, _generic_span(probes))
    middles = [p.retuned_by + (p.burst.lower_edge + p.burst.upper_edge) / 2 for p in packets]
    typical = min(span, float(np.median([len(packet.samples) for packet in packets])))
    settings = {
        "features_version": FEATURES_VERSION,
        "span": span,
        "glance": int(GLANCE_SHARE * typical),
        "near": float(np.quantile(middles, 0.5, method="nearest")),
    }
    return replace(card, settings=settings)


def _generic_span(probes: Sequence[Sequence[Packet]]) -> int:
    """A little more than a packet, so that two that collide are judged apart.

    But a device with one short recording must give a few pieces, to show their scatter.
    """
    if max(map(len, probes)) < SURVEYED_PACKETS // 2:
        total = max(sum(len(packet.samples) for packet in own) for own in probes)
        return max(MIN_SPAN, total // SURVEYED_PACKETS)
    bursts = [packet.burst for own in probes for packet in own]
    lengths = [burst.stop - burst.start if burst.ended else MAX_SPAN for burst in bursts]
    return max(MIN_SPAN, int(SPAN_MARGIN * np.quantile(lengths, 0.75, method="higher")))
