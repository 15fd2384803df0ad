"""What is new, gone or much busier, compared with a baseline."""

import math
from dataclasses import dataclass

from ..models.card import UNKNOWN
from .survey import DEVICE, SenderKey, Survey

MUCH_BUSIER = 2.0
LEAST_EXPECTED = 3.0  # transmissions; to hear none of so many is a chance of 5%


@dataclass(frozen=True)
class Change:
    new: bool = False
    listened_before: bool | None = None  # whether the baseline covers its frequency
    baseline_duty_cycle: float | None = None
    busier: bool = False


def channel_change(now: Survey, before: Survey, number: int) -> Change:
    channel = now.channels[number]
    match = before.channel_clusters.match(now.channel_clusters.leaders[number])
    if match is None:
        return Change(True, before.listening.at(channel.frequency).total > 0)
    old = before.channels[match]
    return _growth(channel.duty_cycle, channel.count, old.duty_cycle, old.count)


def sender_change(now: Survey, before: Survey, key: SenderKey) -> Change:
    sender = now.senders[key]
    if not (old := before.senders.get(_counterpart(now, before, key))):
        frequencies = (now.channels[number].frequency for number in sender.channels)
        return Change(True, any(before.listening.at(each).total for each in frequencies))
    return _growth(
        sender.duty_cycle(now.channels), sender.count, old.duty_cycle(before.channels), old.count
    )


def gone_channels(now: Survey, before: Survey) -> list[int]:
    return [
        number
        for number, channel in enumerate(before.channels)
        if now.channel_clusters.match(before.channel_clusters.leaders[number]) is None
        and _missed(now, before, {number: channel.count})
    ]


def gone_senders(now: Survey, before: Survey) -> list[SenderKey]:
    can_name = any(label.device for label in now.labels.values()) or not now.labels
    return [
        key
        for key, sender in before.senders.items()
        if _counterpart(before, now, key) not in now.senders
        and (can_name or key[0] != DEVICE)
        and _missed(now, before, sender.channels)
    ]


def _counterpart(own: Survey, other: Survey, key: SenderKey) -> SenderKey:
    if not isinstance(cluster := key[1], int):
        return key
    match = other.unknown_clusters.match(own.unknown_clusters.leaders[cluster])
    return UNKNOWN, -1 if match is None else match


def _missed(now: Survey, before: Survey, counts: dict[int, int]) -> bool:
    """Silence means gone only where we listened for long enough to expect several."""
    expected = 0.0
    for number, count in counts.items():
        channel = before.channels[number]
        if channel.listened.total:
            expected += count * now.listening.at(channel.frequency).total / channel.listened.total
    return min(expected, sum(counts.values())) >= LEAST_EXPECTED


def _growth(duty: float | None, count: int, old_duty: float | None, old_count: int) -> Change:
    """Much busier is at least twice, and by more than three standard errors."""
    least = max(MUCH_BUSIER, math.exp(3 * math.sqrt(1 / count + 1 / old_count)))
    return Change(False, True, old_duty, bool(duty and old_duty and duty >= least * old_duty))
