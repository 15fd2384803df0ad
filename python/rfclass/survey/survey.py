"""One pass over a site's transmissions, which sorts each into its channel and its sender."""

import zlib

import numpy as np

from ..models.card import UNKNOWN
from .channels import HOPS_WITHIN_HZ, Channel, channel_distance, channels_of, heard_once
from .clusters import Clusters, grouped
from .limits import Region, WorstHours
from .senders import Sender, unknown_distance, unknown_points
from .site import Label, Site

DEVICE, TECHNOLOGY = "device", "technology"

SenderKey = tuple[str, str | int]  # a device's or a technology's name, or an unknown's cluster


class Survey:
    def __init__(self, site: Site, region: Region | None = None) -> None:
        self.listening, self.labels, self.sources = site.listening, site.labels, site.sources
        self.channels: list[Channel] = []
        self.senders: dict[SenderKey, Sender] = {}
        self.channel_clusters = Clusters(channel_distance)
        self.unknown_clusters = Clusters(unknown_distance)
        self.worst_hours = region and WorstHours(region, self.listening, self.channels)
        self.duplicates = 0
        self.names = sorted({name for label in site.labels.values() if (name := _name_of(label))})
        numbers = {name: number for number, name in enumerate(self.names)}
        self._label_facts = np.zeros((4, max(site.labels, default=0) + 1), np.int64)
        for number, label in site.labels.items():
            name = _name_of(label)
            self._label_facts[:, number] = (
                numbers[name] if name else -1,
                numbers[name] if name and name[0] == DEVICE else -1,
                HOPS_WITHIN_HZ.get(label.technology, 0),
                zlib.crc32((label.modulation or "").encode()),  # the same in any store
            )
        for chunk in site.chunks():
            self._add(chunk)

    def _add(self, bursts: np.ndarray) -> None:
        names, devices, hops, modulations = self._label_facts[:, bursts["label"]]
        cut = self.listening.cuts(bursts)
        channels = channels_of(bursts, hops, cut, self.channel_clusters)
        kept, heard = self._add_to_channels(bursts, channels, cut)
        if self.worst_hours:
            self.worst_hours.add(bursts, channels, devices)
        if (unknown := kept & (names < 0)).any():
            homes = np.array(self.channel_clusters.leaders)[channels[unknown]]
            points = unknown_points(bursts.compress(unknown), homes, modulations[unknown])
            names[unknown] = -1 - self.unknown_clusters.assign(*points)
        clocks, counted = self.listening.origins[bursts["source"]], np.flatnonzero(kept)
        for name, members in grouped(names[counted]):
            key: SenderKey = self.names[name] if name >= 0 else (UNKNOWN, -1 - name)
            own = counted[members]
            if key not in self.senders:
                self.senders[key] = Sender(bursts.take(own))
            self.senders[key].add(bursts.take(own), channels[own], heard[own], clocks[own])

    def _add_to_channels(
        self, bursts: np.ndarray, channels: np.ndarray, cut: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Which bursts count, and how much of each lies within listening time."""
        kept, heard = np.ones(len(bursts), bool), np.zeros(len(bursts))
        lanes = self.listening.lanes[bursts["source"]]
        for number, members in grouped(channels):
            own = bursts.take(members)
            if number == len(self.channels):
                hops = bool(self.channel_clusters.leaders[number][2])
                whole = own if cut[members].all() else own[~cut[members]]
                self.channels.append(Channel(whole, hops, self.listening))
            channel = self.channels[number]
            heard[members] = channel.listened.between(own["start"], own["start"] + own["duration"])
            if lanes[members].any():
                kept[members] = heard_once(own, lanes[members])
                own = own[kept[members]]
            channel.add(own)
        self.duplicates += int((~kept).sum())
        return kept, heard


def _name_of(label: Label) -> tuple[str, str] | None:
    if label.device not in (None, UNKNOWN):
        return DEVICE, label.device or ""
    return None if label.technology == UNKNOWN else (TECHNOLOGY, label.technology)
