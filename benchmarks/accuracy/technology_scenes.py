"""Simulated scenes, and the rule by which a transmission counts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from gnuradio.rfclass.models.card import UNKNOWN
from gnuradio.rfclass.pipeline.events import Event
from gnuradio.rfclass.signals import TECHNOLOGIES, Air, Box, Receiver, Scene, random_message
from gnuradio.rfclass.signals.scene import MAX_ECHO_DELAY, USABLE_BAND

# Of intersection over union. A foreign signal's width is a matter of convention, so its box need
# only hold its centre.
MIN_TIME_OVERLAP, MIN_BAND_OVERLAP = 0.7, 0.5
LANE_FILL, PAUSE_SECONDS = 0.8, 0.01


def _overlap(one: tuple[float, float], other: tuple[float, float]) -> float:
    return (min(one[1], other[1]) - max(one[0], other[0])) / (max(*one, *other) - min(*one, *other))


def is_at(event: Event, box: Box) -> bool:
    times = event.sample_start, event.sample_start + event.sample_count
    band = event.freq_lower_edge, event.freq_upper_edge
    if _overlap(times, (box.start, box.stop)) < MIN_TIME_OVERLAP:
        return False
    if UNKNOWN in (event.label, box.label):
        return band[0] <= (box.lower_edge + box.upper_edge) / 2 <= band[1]
    return _overlap(band, (box.lower_edge, box.upper_edge)) >= MIN_BAND_OVERLAP


@dataclass
class Score:
    sent: Counter[str] = field(default_factory=Counter)
    right: Counter[str] = field(default_factory=Counter)
    extra: list[Event] = field(default_factory=list)  # all that are not right, wrong labels too
    missed: list[Box] = field(default_factory=list)

    def add(self, events: Sequence[Event], boxes: Sequence[Box]) -> "Score":
        left = list(events)
        for box in boxes:
            self.sent[box.label] += 1
            if found := [each for each in left if each.label == box.label and is_at(each, box)]:
                self.right[box.label] += 1
                left.remove(found[0])
            else:
                self.missed.append(box)
        self.extra += left
        return self

    def __add__(self, other: "Score") -> "Score":
        return Score(*(mine + vars(other)[name] for name, mine in vars(self).items()))

    @property
    def accuracy(self) -> float:
        return self.right.total() / self.sent.total()

    def faults(self, rate: float) -> str:
        boxes = [
            ("missed", box.label, box.start, box.stop, box.lower_edge, box.upper_edge, box.snr_db)
            for box in self.missed
        ]
        for each in self.extra:
            times = each.sample_start, each.sample_start + each.sample_count
            boxes.append(
                (
                    "extra",
                    each.label,
                    *times,
                    each.freq_lower_edge,
                    each.freq_upper_edge,
                    each.snr_db,
                )
            )
        return "; ".join(
            f"{fault} {label}, {start / rate:.4f} to {stop / rate:.4f} s, "
            f"{lower / 1e3:.1f} to {upper / 1e3:.1f} kHz, {snr_db:.0f} dB"
            for fault, label, start, stop, lower, upper, snr_db in boxes
        )

    def __str__(self) -> str:
        sent, named = self.sent.total(), sum(event.label != UNKNOWN for event in self.extra)
        if not sent:
            return f"{len(self.extra)} events"
        return (
            f"{self.right.total()} of {sent} right ({self.accuracy:.1%}); {len(self.extra)} extra "
            f"({len(self.extra) / sent:.1%}), {named} of them with a technology's name"
        )


def busy_scene(
    seed: int | Sequence[int],
    sample_rate: float,
    seconds: float,
    lanes: int,
    kinds: Sequence[str] = TECHNOLOGIES,
) -> Scene:
    """`lanes` transmissions at 10 to 30 dB begin together, and each is soon followed by another.

    Those that the scene's end would cut short of a quarter second are left out.
    """
    rng = np.random.default_rng(seed)
    air, width = Air(rng, sample_rate, seconds), USABLE_BAND * sample_rate / lanes
    pause = round(PAUSE_SECONDS * sample_rate)
    for lane in range(lanes):
        start = 2 * pause
        while start < len(air.samples) - 0.25 * sample_rate:
            kind = str(rng.choice(kinds))
            waveform = random_message(rng, kind, sample_rate, LANE_FILL * width)[0]
            play = rng.uniform(-0.5, 0.5) * (LANE_FILL * width - waveform.bandwidth)
            frequency = (lane - (lanes - 1) / 2) * width + play
            box = air.add(
                waveform, start, frequency, rng.uniform(10, 30), echo_delay=MAX_ECHO_DELAY
            )
            start = box.stop + pause
    return air.received(Receiver.random(rng))


def joined_late(scene: Scene, seconds: float) -> Scene:
    """As a receiver hears it that starts this much later."""
    skipped = round(seconds * scene.sample_rate)
    boxes = [
        replace(box, start=max(box.start - skipped, 0), stop=box.stop - skipped)
        for box in scene.boxes
        if box.stop > skipped
    ]
    return Scene(scene.samples[skipped:], scene.sample_rate, boxes)
