"""Settle how a fingerprint model conditions and cuts the stream, from a few packets a device."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from ...models.card import Card, Conditioning
from ...models.fingerprint import FEATURES_VERSION
from ...pipeline.fingerprint import generic
from ...pipeline.fingerprint.families import GENERIC
from ...pipeline.fingerprint.lora_sync import LONGEST_OPENING_S, chirp_seconds
from ...recordings import Labelled
from ..carrier import model_rate
from ..conditioning import choose_conditioning
from ..labelled import by_label, evenly
from .packets import Packet, family_of, read_packets

MIN_SPAN, MAX_SPAN = 1 << 11, 1 << 22  # samples in a piece
USUAL_SECONDS, MIN_USUAL_SPAN = 0.1, 1 << 15
SURVEYED_DEVICES, SURVEYED_PACKETS = 12, 8
FADE = 3  # chirps that a pause may last, if the gaps between packets leave room
MAX_PAUSE_S = Conditioning().max_pause_s
SPAN_MARGIN = 1.05
GLANCE_SHARE = 0.6  # of a typical piece


def surveyed_card(labelled: Sequence[Labelled]) -> Card:
    rate, devices = model_rate(labelled), by_label(labelled)
    surveyed = evenly(list(devices.values()), SURVEYED_DEVICES)
    card = Card(
        kind="transmission",
        architecture="fingerprint",
        labels=tuple(devices),
        sample_rate=rate,
        centre_frequency=next(filter(None, (item.recording.frequency for item in labelled)), None),
        conditioning=replace(choose_conditioning(labelled), level=False),
    )

    def probed(card: Card, count: int = SURVEYED_PACKETS) -> list[list[Packet]]:
        return [read_packets(items, card, count) for items in surveyed]

    usual = int(np.clip(USUAL_SECONDS * rate, MIN_USUAL_SPAN, generic.MAX_SAMPLES))
    for_lora = _cut(card, int(np.clip(LONGEST_OPENING_S * rate, usual, MAX_SPAN)), MAX_PAUSE_S)
    if chirp := max(chirp_seconds(p.samples, rate) for own in probed(for_lora, 2) for p in own):
        # A notch in the channel silences part of every chirp, and must not end the packet.
        span = for_lora.settings["span"]
        probes = probed(_cut(card, span, chirp))
        card = _cut(card, span, np.clip(_shortest_gap(probes) / rate / 2, chirp, FADE * chirp))
    else:
        probes = probed(card := _cut(card, usual))
        if family_of(list(chain(*probes)), rate) == GENERIC:
            card = _cut(card, min(usual, _generic_span(probes)))
    return _completed(card, list(chain(*probes)))


def _cut(card: Card, span: int, pause_s: float | None = None) -> Card:
    """With a pause, bursts are found by their energy alone, since fades spoil the envelope."""
    conditioning = card.conditioning
    if pause_s is not None:
        pause_s = float(min(pause_s, MAX_PAUSE_S))
        conditioning = replace(conditioning, noise_like=True, max_pause_s=pause_s)
    return replace(card, conditioning=conditioning, settings={"span": span})


def _completed(card: Card, packets: Sequence[Packet]) -> Card:
    middles = [p.retuned_by + (p.burst.lower_edge + p.burst.upper_edge) / 2 for p in packets]
    typical = min(card.settings["span"], np.median([len(packet.samples) for packet in packets]))
    settings = card.settings | {
        "features_version": FEATURES_VERSION,
        "glance": int(GLANCE_SHARE * typical),
        "near": float(np.quantile(middles, 0.5, method="nearest")),
    }
    return replace(card, settings=settings)


def _shortest_gap(probes: Sequence[Sequence[Packet]]) -> float:
    gaps = (b.burst.start - a.burst.stop for own in probes for a, b in pairwise(own))
    return min((gap for gap in gaps if gap > 0), default=np.inf)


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
