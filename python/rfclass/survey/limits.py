"""The worst hour in each sub-band of a region, for all senders together and for each device."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import RfclassError
from .channels import Channel
from .clusters import grouped
from .listening import Listening
from .sliding_hour import SlidingHour
from .spans import HOUR_S

REGIONS = Path(__file__).with_name("regions")
OVER, LIKELY_OVER, UNSURE, WITHIN = "over", "likely over", "unsure", "within"
EVERYONE = -1
DURATION_ERROR = 0.02
# An hour is estimated from a sample of it only if that is this long and this well spread.
LEAST_SAMPLE_S, SLOTS, LEAST_SLOTS = 180.0, 20, 16


@dataclass(frozen=True)
class SubBand:
    lower: float
    upper: float
    limit: float
    note: str = ""


@dataclass(frozen=True)
class Region:
    name: str
    source: str
    caveat: str
    sub_bands: tuple[SubBand, ...]

    @classmethod
    def named(cls, name: str) -> "Region":
        known = {path.stem: path for path in REGIONS.glob("*.json")}
        if name.lower() not in known:
            raise RfclassError(f"no region is called {name}; choose {' or '.join(sorted(known))}")
        table = json.loads(known[name.lower()].read_bytes())
        sub_bands = tuple(SubBand(**row) for row in table.pop("sub_bands"))
        return cls(name.lower(), sub_bands=sub_bands, **table)

    def sub_band_of(self, frequency: float) -> int:
        """-1 outside them all."""
        holds = (each.lower <= frequency < each.upper for each in self.sub_bands)
        return next((index for index, held in enumerate(holds) if held), -1)


@dataclass(frozen=True)
class WorstHour:
    start: float
    count: int
    airtime: float  # that was heard
    listened: float
    duty_cycle: float  # of the time that was listened to
    channel: int  # the busiest
    sampled_well: bool

    def verdict(self, limit: float) -> str:
        """What was heard is proof. What may have been sent unheard is allowed for with care."""
        limit *= 1 + DURATION_ERROR
        if self.airtime > limit * HOUR_S:
            return OVER
        error = math.sqrt(max(1 - self.listened / HOUR_S, 0) / self.count)
        if self.sampled_well and self.duty_cycle * (1 - 3 * error) > limit:
            return LIKELY_OVER
        return UNSURE if self.duty_cycle > limit else WITHIN


class WorstHours:
    """Each sensor is judged alone, so that no error of a clock can double a device's airtime."""

    def __init__(self, region: Region, listening: Listening, channels: Sequence[Channel]) -> None:
        self.region, self._listening, self._channels = region, listening, channels
        self._hours: dict[tuple[int, int, int], SlidingHour] = defaultdict(SlidingHour)

    def add(self, bursts: np.ndarray, channels: np.ndarray, devices: np.ndarray) -> None:
        """`devices` is negative where none is named."""
        homes = np.array([self.region.sub_band_of(each.frequency) for each in self._channels])
        rows = np.stack([bursts["start"], bursts["duration"], channels], 1)
        for lane, heard in grouped(self._listening.lanes[bursts["source"]]):
            for sub_band, members in grouped(homes[channels[heard]]):
                if sub_band < 0:
                    continue
                inside = heard[members]
                self._hours[sub_band, EVERYONE, lane].add(rows.take(inside, 0))
                for device, own in grouped(devices[inside]):
                    if device >= 0:
                        self._hours[sub_band, device, lane].add(rows.take(inside[own], 0))

    def results(self) -> dict[tuple[int, int], WorstHour]:
        """By sub-band and device, from the sensor that heard the most."""
        hours = sorted(self._hours.items(), key=lambda item: item[1].airtime)
        return {key[:2]: self._measured(hour, key[2]) for key, hour in hours}

    def _measured(self, hour: SlidingHour, lane: int) -> WorstHour:
        busiest = int(hour.by_channel.argmax())
        listening = {
            channel: self._listening.at(self._channels[channel].frequency, lane=lane)
            for channel in {busiest, *np.flatnonzero(hour.by_channel).tolist()}
        }
        # Of the hours that hold these bursts, take the one that was listened to for longest.
        starts = np.linspace(hour.first, hour.last - HOUR_S, 61)
        start = starts[listening[busiest].between(starts, starts + HOUR_S).round(3).argmax()]
        times = {key: float(each.between(start, start + HOUR_S)) for key, each in listening.items()}
        duty_cycle = sum(
            hour.by_channel[key] / max(time or HOUR_S, hour.by_channel[key])
            for key, time in times.items()
        )
        slots = np.linspace(start, start + HOUR_S, SLOTS + 1)
        spread = np.count_nonzero(listening[busiest].between(slots[:-1], slots[1:]))
        listened = times[busiest]
        sampled_well = bool(listened >= LEAST_SAMPLE_S and spread >= LEAST_SLOTS)
        measures = hour.airtime, listened, float(duty_cycle), busiest, sampled_well
        return WorstHour(float(start), hour.count, *measures)
