"""Follow a stream's rx_time, rx_rate and rx_freq tags."""

import time
from collections import defaultdict
from typing import Any

import numpy as np
import pmt

from ..pipeline.pipeline import RETUNE
from .backlog import Change, Data, Gap, Piece, Tag
from .clock import BANDWIDTH_KEY, HOST_TIMED, RETUNE_KEY, UTC_FROM, Loss, RadioClock

RADIO_KEYS = ("rx_time", "rx_rate", "rx_freq", RETUNE_KEY, BANDWIDTH_KEY)
RADIOS = ("usrp", "rfclass_radio")  # as they sign their tags
RADIO_LOSS = "radio"


class StreamReader:
    """`live` says whether the source can wait; None takes a radio's tags to mean that it can't."""

    def __init__(self, rate: float, frequency: float | None, live: bool | None) -> None:
        self.live, self._may_go_live = bool(live), live is None
        self._clock, self._frequency = RadioClock(rate), frequency
        self._bandwidth: float | None = None
        self._timed = False

    def read(self, items: np.ndarray, tags: list[Tag]) -> list[Piece]:
        radio_tags: dict[int, dict[str, Any]] = defaultdict(dict)
        for tag in tags:
            if (key := str(tag.key)) in RADIO_KEYS:
                radio_tags[tag.offset][key] = pmt.to_python(tag.value)
                radio_tags[tag.offset]["signed"] = (
                    str(tag.srcid) if pmt.is_symbol(tag.srcid) else ""
                )
                self.live |= self._may_go_live and any(name in str(tag.srcid) for name in RADIOS)
        now, pieces = time.monotonic(), []
        starts = sorted({0, *radio_tags})
        for start, stop in zip(starts, [*starts[1:], len(items)], strict=True):
            pieces += self._follow(radio_tags[start], len(items) - start, now)
            own = [t._replace(offset=t.offset - start) for t in tags if start <= t.offset < stop]
            samples = items[start:stop]
            pieces.append(Data(samples, samples, own))
            arrival = now if self.live and stop == len(items) else None
            pieces += _gap(self._clock.deliver(len(samples), arrival))
        return pieces

    def finish(self) -> list[Piece]:
        return _gap(self._clock.silent_since(time.monotonic()))

    def _follow(self, radio: dict[str, Any], samples_after: int, now: float) -> list[Piece]:
        """What the tags on one sample change."""
        pieces: list[Piece] = []
        fields: dict[str, Any] = {}
        age_s = samples_after / radio.get("rx_rate", self._clock.rate)
        host_timed = radio.get("signed") == HOST_TIMED
        if RETUNE_KEY in radio:
            count = round(radio[RETUNE_KEY] * self._clock.rate)
            self._clock.deliver(count)
            pieces += [Gap(count, RETUNE)] if count else []
            if host_timed:  # this stamp only counts samples, and knows of no loss
                del radio["rx_time"]
        if "rx_time" in radio:
            from_gr_soapy = not radio["signed"] and {"rx_rate", "rx_freq"} <= radio.keys()
            loss = self._clock.stamp(
                radio["rx_time"],
                now - age_s if self.live else None,
                estimated=host_timed,
                may_run_fast=from_gr_soapy and radio["rx_time"][0] < UTC_FROM,
            )
            pieces += _gap(loss)
        if radio.get("rx_rate", self._clock.rate) != self._clock.rate:
            self._clock.set_rate(radio["rx_rate"])
            fields["sample_rate"] = radio["rx_rate"]
        if radio.get("rx_freq", self._frequency) != self._frequency:
            self._frequency = fields["frequency"] = radio["rx_freq"]
        if BANDWIDTH_KEY in radio:
            bandwidth = radio[BANDWIDTH_KEY] if radio[BANDWIDTH_KEY] < self._clock.rate else None
            if bandwidth != self._bandwidth:
                self._bandwidth = fields["bandwidth"] = bandwidth
        cut = bool(fields)
        if (device_time := sum(radio.get("rx_time", ()))) > UTC_FROM:
            fields["start_time"] = device_time
        elif self.live and not self._timed:
            fields["start_time"] = time.time() - age_s
        self._timed |= "start_time" in fields
        return [*pieces, Change(fields, cut)] if fields else pieces


def _gap(loss: Loss | None) -> list[Piece]:
    return [Gap(loss.count, RADIO_LOSS, loss.estimated)] if loss else []
