"""A survey as one plain object: what `report --json` prints, and all that the page shows."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from ..models.card import UNKNOWN
from ..outputs.text import modulation_text
from ..pipeline.events import iso_time
from . import changes
from .findings import findings
from .limits import EVERYONE, WorstHour, WorstHours
from .survey import DEVICE, TECHNOLOGY, SenderKey, Survey
from .words import megahertz

VERSION = 1
LISTS = {DEVICE: "devices", TECHNOLOGY: "technologies", UNKNOWN: "unknowns"}

Fields = dict[str, Any]


def report_of(survey: Survey, baseline: Survey | None = None) -> Fields:
    listening = survey.listening
    channels = [_channel(survey, number, baseline) for number in range(len(survey.channels))]
    report: Fields = {
        "version": VERSION,
        "first": _time(survey, listening.first),
        "last": _time(survey, listening.last),
        "listened": round(listening.at(-float("inf"), float("inf")).total, 3),
        "bands": [
            {"lower": low, "upper": high, "listened": round(listening.at(low, high).total, 3)}
            for low, high in listening.bands()
        ],
        "sources": sorted(set(survey.sources.values())),
        "count": sum(channel.count for channel in survey.channels),
        "duplicates": survey.duplicates,
        "dropped": listening.dropped,
        "hours": [iso_time(hour)[:19] + "Z" for hour in listening.hours.tolist()],
        "channels": sorted(channels, key=lambda channel: channel["frequency"]),
        **_senders(survey, list(survey.senders), baseline),
        "region": survey.worst_hours and _region(survey, survey.worst_hours),
        "gone": baseline and _gone(survey, baseline),
    }
    return {"findings": findings(report), **report}


def _channel(survey: Survey, number: int, baseline: Survey | None) -> Fields:
    channel = survey.channels[number]
    technologies = _technologies(survey, channel.labels)
    change = changes.channel_change(survey, baseline, number) if baseline else changes.Change()
    return {
        "frequency": round(channel.frequency, 1),
        "bandwidth": round(channel.bandwidth, 1),
        "technology": next(iter(technologies)),
        "technologies": technologies,
        "count": channel.count,
        "airtime": round(channel.airtime, 6),
        "listened": round(channel.listened.total, 3),
        "duty_cycle": channel.duty_cycle,
        **asdict(change),
        "duty_cycle_by_hour": channel.duty_cycle_by_hour(),
    }


def _senders(survey: Survey, keys: list[SenderKey], baseline: Survey | None) -> Fields:
    keys = sorted(keys, key=lambda key: -survey.senders[key].airtime)
    return {
        name: [_sender(survey, key, baseline) for key in keys if key[0] == kind]
        for kind, name in LISTS.items()
    }


def _sender(survey: Survey, key: SenderKey, baseline: Survey | None) -> Fields:
    sender, name = survey.senders[key], key[1]
    frequencies = [survey.channels[number].frequency for number, _ in sender.channels.most_common()]
    label = survey.labels[sender.labels.most_common(1)[0][0]]
    duration = sender.airtime / sender.count
    if key[0] == UNKNOWN:
        timing = "" if sender.symbol_rate else f" of {1e3 * duration:.3g} ms"
        signal = modulation_text(label.modulation or "signal", sender.symbol_rate)
        name = f"{signal}{timing} at {megahertz(frequencies[0])}"
    period, regular = sender.period()
    change = changes.sender_change(survey, baseline, key) if baseline else changes.Change()
    return {
        "name": name,
        "technology": next(iter(_technologies(survey, sender.labels))),
        "modulation": label.modulation,
        "symbol_rate": sender.symbol_rate and round(sender.symbol_rate, 1),
        "frequencies": [round(frequency, 1) for frequency in frequencies],
        "count": sender.count,
        "airtime": round(sender.airtime, 6),
        "duration": round(duration, 6),
        "duty_cycle": sender.duty_cycle(survey.channels),
        "first_heard": _time(survey, sender.first),
        "last_heard": _time(survey, sender.last),
        "period": period and round(period, 3),
        "regular": regular,
        "snr_db": round(sender.snr_sum / sender.count, 1),
        **asdict(change),
    }


def _gone(survey: Survey, baseline: Survey) -> Fields:
    channels = changes.gone_channels(survey, baseline)
    return {
        "channels": [_channel(baseline, number, None) for number in channels],
        **_senders(baseline, changes.gone_senders(survey, baseline), None),
    }


def _region(survey: Survey, worst_hours: WorstHours) -> Fields:
    region, worst = worst_hours.region, worst_hours.results()
    sub_bands = []
    for index, sub_band in enumerate(region.sub_bands):
        hours = {device: hour for (home, device), hour in worst.items() if home == index}
        everyone = hours.pop(EVERYONE, None)
        devices = [
            {"name": survey.names[device][1], "verdict": hour.verdict(sub_band.limit)}
            | _hour(survey, hour)
            for device, hour in sorted(hours.items(), key=lambda item: -item[1].airtime)
        ]
        listened = survey.listening.at(sub_band.lower + 1, sub_band.upper - 1).total
        sub_bands.append(
            asdict(sub_band)
            | {
                "listened": round(listened, 3),
                "worst_hour": everyone and _hour(survey, everyone),
                "devices": devices,
            }
        )
    return asdict(region) | {"sub_bands": sub_bands}


def _hour(survey: Survey, hour: WorstHour) -> Fields:
    return {
        "start": _time(survey, hour.start),
        "count": hour.count,
        "airtime": round(hour.airtime, 6),
        "listened": round(hour.listened, 3),
        "duty_cycle": hour.duty_cycle,
        "frequency": round(survey.channels[hour.channel].frequency, 1),
    }


def _technologies(survey: Survey, labels: Counter[int]) -> dict[str, int]:
    """The commonest first."""
    counts = Counter[str]()
    for label, count in labels.items():
        counts[survey.labels[label].technology] += count
    return dict(counts.most_common())


def _time(survey: Survey, time: float | None) -> str | None:
    dated = survey.listening.dated(time)
    return None if dated is None else iso_time(dated)
