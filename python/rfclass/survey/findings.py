"""What a report comes to, in plain words, the most pressing first."""

from collections.abc import Callable, Iterator
from typing import Any

from .limits import DURATION_ERROR, LIKELY_OVER, OVER, UNSURE
from .spans import HOUR_S
from .words import band, counted, length, listed, megahertz, moment, percent

BREACH, CHANGE, FACT, CAUTION = "breach", "change", "fact", "caution"
NOUNS = {
    "devices": ("device", "devices"),
    "technologies": ("technology", "technologies"),
    "unknowns": ("kind of unknown signal", "kinds of unknown signal"),
    "channels": ("channel", "channels"),
}

Fields = dict[str, Any]
Finding = tuple[str, str]


def findings(report: Fields) -> list[Fields]:
    found = [*_limits(report), *_changes(report), *_facts(report), *_cautions(report)]
    found.sort(key=lambda finding: (BREACH, CHANGE, FACT, CAUTION).index(finding[0]))
    return [{"kind": kind, "text": text} for kind, text in found]


def _limits(report: Fields) -> Iterator[Finding]:
    if not report["region"]:
        return
    sub_bands = report["region"]["sub_bands"]
    if not any(each["listened"] or each["worst_hour"] for each in sub_bands):
        yield CAUTION, f"No sub-band of {report['region']['name']} was listened to."
        return
    found = [finding for sub_band in sub_bands for finding in _sub_band(sub_band)]
    yield from found
    if not report["devices"]:
        yield FACT, "No device was named, so none could be held to a duty-cycle limit."
    elif not any(kind == BREACH for kind, _ in found):
        yield FACT, "No named device was shown to be over its duty-cycle limit."


def _sub_band(sub_band: Fields) -> Iterator[Finding]:
    limit, name = percent(sub_band["limit"]), band(sub_band["lower"], sub_band["upper"])
    allowance, accused = length(sub_band["limit"] * HOUR_S), False
    for device in sub_band["devices"]:
        duty, airtime = percent(device["duty_cycle"]), length(device["airtime"])
        heard = f"{airtime} in the {length(device['listened'])} that were listened to"
        if device["verdict"] in (OVER, LIKELY_OVER):
            accused, is_sure = True, device["verdict"] == OVER
            if is_sure and device["listened"] < HOUR_S / 2:  # too little to speak for the hour
                duty = f"{percent(device['airtime'] / HOUR_S)} or more"
            text = (
                f"{device['name']} is {'' if is_sure else 'probably '}over the {limit} duty-cycle "
                f"limit of {name}, at {duty}. In {_hour(device)} it was on the air for "
                f"{airtime if device['listened'] > HOUR_S - 1 else heard}; the limit allows "
                f"{allowance} an hour. {sub_band['note']}"
            )
            yield BREACH, text.rstrip()
        elif device["verdict"] == UNSURE:
            text = (
                f"{device['name']} used {duty} of {name}, where the limit is {limit}, but {heard}"
            )
            yield CAUTION, f"{text} is too little to judge a whole hour by."
    hour = sub_band["worst_hour"]
    if hour and not accused and hour["duty_cycle"] > sub_band["limit"] * (1 + DURATION_ERROR):
        text = (
            f"All senders together used {percent(hour['duty_cycle'])} of {name} in {_hour(hour)}, "
            f"most of it on {megahertz(hour['frequency'])}. The {limit} limit binds each device "
            "alone, so this shows a busy channel and not a breach."
        )
        yield FACT, text


def _hour(hour: Fields) -> str:
    return f"the hour from {moment(hour['start'])} UTC" if hour["start"] else "the worst hour"


def _changes(report: Fields) -> Iterator[Finding]:
    if not report["gone"]:
        return

    def grown(each: Fields) -> str:
        was, now = percent(each["baseline_duty_cycle"]), percent(each["duty_cycle"])
        return f"{_name(each)} (from {was} to {now})"

    found: list[Finding] = []
    for key in NOUNS:
        entries = sorted(report[key], key=lambda each: -each["airtime"])
        new = [each for each in entries if each["new"]]
        found += _naming(key, "new", [each for each in new if each["listened_before"]])
        unheard = [each for each in new if not each["listened_before"]]
        found += _naming(key, "where the baseline did not listen", unheard)
        found += _naming(key, "much busier", [each for each in entries if each["busier"]], grown)
        found += _naming(key, "gone", report["gone"][key])
    yield from found or [(FACT, "Nothing is new, gone or much busier than in the baseline.")]


def _name(entry: Fields) -> str:
    return entry["name"] if "name" in entry else megahertz(entry["frequency"])


def _naming(
    key: str, state: str, entries: list[Fields], name: Callable[[Fields], str] = _name
) -> list[Finding]:
    subject = f"{counted(len(entries), *NOUNS[key])} {'is' if len(entries) == 1 else 'are'}"
    return [(CHANGE, f"{subject} {state}: {listed([*map(name, entries)])}.")] if entries else []


def _facts(report: Fields) -> Iterator[Finding]:
    channels = report["channels"]
    bands = listed([band(each["lower"], each["upper"]) for each in report["bands"]])
    scope = f" in {length(report['listened'])} of listening to {bands}" if bands else ""
    if not channels:
        yield FACT, f"No transmission was heard{scope}."
        return
    verb = "is" if len(channels) == 1 else "are"
    heard = counted(report["count"], "transmission")
    yield FACT, f"{counted(len(channels), 'channel')} {verb} in use, with {heard}{scope}."
    busiest = max(channels, key=lambda each: each["duty_cycle"] or 0)
    if busiest["duty_cycle"]:
        text = f"The busiest channel is {_name(busiest)} (mostly {busiest['technology']})"
        yield FACT, f"{text}, which is occupied for {percent(busiest['duty_cycle'])} of the time."
    if devices := report["devices"]:
        share = percent(sum(each["count"] for each in devices) / report["count"])
        yield (
            FACT,
            f"{share} of the transmissions came from {counted(len(devices), 'named device')}.",
        )
    if unknowns := report["unknowns"]:
        share = percent(sum(each["count"] for each in unknowns) / report["count"])
        kinds = f"{len(unknowns):,} kinds, the busiest of them" if unknowns[1:] else "one kind:"
        yield FACT, f"{share} of the transmissions are unknown, in {kinds} {unknowns[0]['name']}."


def _cautions(report: Fields) -> Iterator[Finding]:
    channels = report["channels"]
    if any(each["duty_cycle"] is None for each in channels):
        text = "Some duty cycles are missing, because no status event says for how long"
        yield CAUTION, f"{text} their channels were listened to."
    if report["dropped"]:
        dropped = counted(report["dropped"], "burst or candidate", "bursts or candidates")
        yield CAUTION, f"Counts may be too low: the sensors had no time for {dropped}."
    if any(each["lower"] < 0 < each["upper"] for each in report["bands"]):
        yield CAUTION, "Some recordings give no centre, so their frequencies are relative to it."
