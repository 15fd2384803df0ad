"""What a fingerprint model says of streams whose truth is known; the tests share these."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from gnuradio.rfclass.models.file import Model
from gnuradio.rfclass.options import Options
from gnuradio.rfclass.pipeline.bursts import bursts_in
from gnuradio.rfclass.pipeline.events import Event
from gnuradio.rfclass.pipeline.fingerprint import Fingerprint, fingerprint_of
from gnuradio.rfclass.pipeline.offline import classify_recording
from gnuradio.rfclass.recordings import Labelled, Recording
from gnuradio.rfclass.signals import Box, Fleet, Scene, hopping
from gnuradio.rfclass.signals.waveform import shifted
from gnuradio.rfclass.training.fingerprint.senders import senders_of
from sklearn.metrics import adjusted_rand_score


def heard_in(model: Model, recording: Recording, options: Options | None = None) -> list[Event]:
    return [e for e in classify_recording(model, recording, options) if e.type == "transmission"]


def outcome(true: str, given: str) -> str:
    return "right" if given == true else "unknown" if given == "unknown" else "wrong"


def events_of(box: Box, events: Sequence[Event], centre: float) -> list[Event]:
    return [
        event
        for event in events
        if box.lower_edge
        < (event.freq_lower_edge + event.freq_upper_edge) / 2 - centre
        < box.upper_edge
        and box.start < event.sample_start + event.sample_count / 2 < box.stop
    ]


def hopping_answers(model: Model, fleet: Fleet, units: Sequence[int], packets: int) -> list[str]:
    """For each LoRa packet. It is right with one event that has its device and its technology."""
    scene = hopping.hopping_scene(fleet, units, packets)
    events = heard_in(model, Recording.from_array(scene.samples, hopping.RATE, hopping.FREQUENCY))
    answers = []
    for box in scene.boxes:
        found = events_of(box, events, hopping.FREQUENCY)
        if any(event.device not in (box.label, "unknown") for event in found):
            answers.append("wrong")
        elif box.label != "ieee802154g":
            said = [(event.device, event.technology) for event in found]
            answers.append("right" if said == [(box.label, box.description)] else "unknown")
    return answers


def in_turn(fleet: Fleet, units: Sequence[int], day: int = 1) -> Scene:
    """One stream with a packet from each of `units`, which may repeat."""
    takes = [fleet.record(unit, day, 1, take) for take, unit in enumerate(units, 1)]
    starts = np.cumsum([0, *(len(take.samples) for take in takes)])
    boxes = [
        replace(box, start=box.start + start, stop=box.stop + start)
        for take, start in zip(takes, starts.tolist(), strict=False)
        for box in take.boxes
    ]
    return Scene(np.concatenate([take.samples for take in takes]), fleet.rate, boxes)


def judged_in_turn(
    model: Model,
    fleet: Fleet,
    units: Sequence[int],
    day: int = 1,
    ppm: float = 0.0,
    options: Options | None = None,
) -> tuple[list[tuple[str, list[Event]]], float | None]:
    """With all signals moved up by `ppm`: each packet's unit and events, and the offset found."""
    scene = in_turn(fleet, units, day)
    samples = shifted(scene.samples, fleet.rate, 1e-6 * ppm * fleet.frequency)
    recording = Recording.from_array(samples, fleet.rate, fleet.frequency)
    events = list(classify_recording(model, recording, options))
    heard = [event for event in events if event.type == "transmission"]
    packets = [(box.label, events_of(box, heard, fleet.frequency)) for box in scene.boxes]
    return packets, events[-1].ppm


def main_name(events: Sequence[Event]) -> str:
    """The name with the most airtime; `unknown` only if there is none, as files hold neighbours."""
    airtime = Counter[str]()
    for event in events:
        airtime[event.label] += event.sample_count * (event.label != "unknown")
    return airtime.most_common(1)[0][0] if airtime else "unknown"


def samples_of(recording: Recording) -> np.ndarray:
    return recording.read(0, recording.sample_count or 0)


def shifted_stream(
    model: Model, items: Sequence[Labelled], ppm: float, options: Options | None = None
) -> tuple[list[tuple[str, Event]], float | None]:
    """Of the recordings as one stream, moved up by `ppm`: true labels and events; the offset."""
    first = items[0].recording
    rate, frequency = first.sample_rate, first.frequency or 0.0
    parts = [samples_of(item.recording) for item in items]
    samples = shifted(np.concatenate(parts), rate, 1e-6 * ppm * frequency)
    events = list(
        classify_recording(model, Recording.from_array(samples, rate, frequency), options)
    )
    ends = np.cumsum([len(part) for part in parts])
    heard = [
        (items[ends.searchsorted(event.sample_start + event.sample_count // 2)].label, event)
        for event in events
        if event.type == "transmission"
    ]
    return heard, events[-1].ppm


def fingerprints_in(recording: Recording) -> Iterator[tuple[float, Fingerprint | None]]:
    """Each with the time of its burst's middle."""
    for burst in bursts_in(recording):
        yield burst.box.start + burst.box.duration / 2, fingerprint_of(burst, recording.frequency)


def rand_index(truth: Sequence[object], prints: Sequence[Fingerprint | None]) -> float:
    """Adjusted, of the grouping that `discover --by device` makes. Each loner is a group."""
    found = senders_of(prints)
    return adjusted_rand_score(truth, np.where(found < 0, -1 - np.arange(len(found)), found))


def grouped_in_turn(fleet: Fleet, units: Sequence[int]) -> float:
    """The Rand index of a stream's bursts, each of which is the nearest packet's."""
    scene = in_turn(fleet, units)
    found = list(fingerprints_in(Recording.from_array(scene.samples, fleet.rate, fleet.frequency)))
    middles = np.array([box.start + box.stop for box in scene.boxes]) / (2 * fleet.rate)
    truth = [units[np.abs(middles - middle).argmin()] for middle, _ in found]
    return rand_index(truth, [each for _, each in found])


def tally(outcomes: Sequence[str]) -> str:
    right, wrong = outcomes.count("right"), outcomes.count("wrong")
    return f"{right} right and {wrong} wrong of {len(outcomes)}"


def show(title: str, rows: dict[str, str]) -> None:
    print(title, *(f"  {name:38}{value}" for name, value in rows.items()), sep="\n", flush=True)
