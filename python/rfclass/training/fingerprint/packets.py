"""Read the bursts of one device's recordings, and tell its own from those of others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ...detect.burst import MARGIN_S, Burst
from ...dsp.baseband import Baseband
from ...errors import RfclassError
from ...grouping import LONER
from ...pipeline.bursts import bursts_in
from ...pipeline.fingerprint import Fingerprint, fingerprint_of
from ...protocols.blind import SAME_KIND, likeness
from ...recordings import Labelled, Recording
from ..labelled import evenly
from .senders import describe_sender, senders_of, surely_differ

MOST_PACKETS, MOST_RECORDINGS, LEAST_OF_A_RECORDING = 128, 128, 8  # of one device
KEPT_SAMPLES, KEPT_WIDTH, KEPT_LEAD_S = 1 << 18, 100e3, 0.04
SUBSTANTIAL_SHARE, SUBSTANTIAL_PACKETS = 1 / 3, 4  # of a second sender, beside the first
INTERLEAVED = 4  # changes from one sender to the other and back, which no drift explains
BACKGROUND, BACKGROUND_SHARE = 100.0, 0.1  # times weaker than the device; its least share beside it
ALONG = 0.7  # of the time, and of the bursts
MEANINGLESS = ("other", "tone")  # as interference and the receiver's own faults mostly are


@dataclass(frozen=True)
class Packet:
    burst: Burst
    fingerprint: Fingerprint
    recording: Recording

    def is_during(self, other: "Packet") -> bool:
        one, two = self.burst.box, other.burst.box
        shared = one.shared_time(two) / min(one.duration, two.duration)
        return self.recording is other.recording and shared > ALONG


@dataclass(frozen=True)
class Heard:
    own: list[Packet]
    foreign: list[Fingerprint]


def read_device(items: Sequence[Labelled]) -> Heard:
    """Refuses recordings in which two senders both have a large share."""
    chosen, packets = evenly(items, MOST_RECORDINGS), list[Packet]()
    for item in chosen:
        packets += islice(_packets(item), max(LEAST_OF_A_RECORDING, MOST_PACKETS // len(chosen)))
    name, label = items[0].recording.name, items[0].label
    if not packets:
        raise RfclassError(
            f"{name}: no transmission found for {label!r}; "
            "record it again with the transmitter nearer, or remove that label"
        )
    prints = [packet.fingerprint for packet in packets]
    main, *others = _senders(prints)
    own = list(main)
    for other in others:
        ours, theirs = [prints[each] for each in main], [prints[each] for each in other]
        order = np.isin(sorted(main + other), other)
        substantial = len(other) >= max(SUBSTANTIAL_SHARE * len(main), SUBSTANTIAL_PACKETS)
        alternate = substantial and int(np.diff(order).sum()) >= INTERLEAVED
        sources = [{id(packets[each].recording) for each in some} for some in (main, other)]
        if not surely_differ(ours, theirs, at_one_time=alternate or sources[1] <= sources[0]):
            own += other
        elif substantial and not (
            _is_background(prints, other, main) or _is_by_product(packets, other, main)
        ):
            raise RfclassError(
                f"{name}: the recordings of {label!r} hold two senders: {describe_sender(ours)}; "
                f"and {describe_sender(theirs)}. Part them with "
                "`rfclass discover FILE... --by device -o DIR`, and keep the one that is yours"
            )
    foreign = [each for number, each in enumerate(prints) if number not in own]
    return Heard([packets[each] for each in sorted(own)], foreign)


def _senders(prints: Sequence[Fingerprint]) -> list[list[int]]:
    """The packets of each, the likeliest device first."""
    groups = senders_of(prints)
    senders = [np.flatnonzero(groups == each).tolist() for each in range(groups.max() + 1)]
    senders += [[each] for each in np.flatnonzero(groups == LONER).tolist()]

    def weight(sender: list[int]) -> tuple[float, float]:
        share = SUBSTANTIAL_SHARE if prints[sender[0]].kind.modulation in MEANINGLESS else 1
        return share * len(sender), prints[sender[0]].snr

    senders.sort(key=weight, reverse=True)
    # Far-off senders of other kinds may well be busier than the device.
    least = max(SUBSTANTIAL_PACKETS, BACKGROUND_SHARE * len(senders[0]))
    for sender in senders:
        if len(sender) >= least and _is_background(prints, senders[0], sender):
            return [sender, *(other for other in senders if other is not sender)]
    return senders


def _is_background(prints: Sequence[Fingerprint], faint: list[int], loud: list[int]) -> bool:
    low, high = (np.median([prints[each].snr for each in sender]) for sender in (faint, loud))
    other_kind = likeness([prints[faint[0]].kind], [prints[loud[0]].kind]).item() < SAME_KIND
    return bool(other_kind and BACKGROUND * low < high)


def _is_by_product(packets: Sequence[Packet], other: list[int], main: list[int]) -> bool:
    """Weaker bursts that carry no data, or that come only while the device's own are on."""
    theirs, ours = ([packets[each] for each in sender] for sender in (other, main))
    low, high = (np.median([each.burst.power for each in own]) for own in (theirs, ours))
    along = np.mean([any(each.is_during(own) for own in ours) for each in theirs])
    return bool(
        low < high and (theirs[0].fingerprint.kind.modulation in MEANINGLESS or along > ALONG)
    )


def _packets(item: Labelled) -> Iterator[Packet]:
    """An annotation speaks only for its own band."""
    lower, upper = item.band or (-np.inf, np.inf)
    for recording in _tunings(item.recording):
        for burst in bursts_in(recording):
            inside = burst.box.lower <= upper and burst.box.upper >= lower
            if inside and (fingerprint := fingerprint_of(burst, recording.frequency)):
                yield Packet(_kept(burst), fingerprint, recording)


def _tunings(recording: Recording) -> Iterator[Recording]:
    return (segment.recording for segment in recording.segments())


def _kept(burst: Burst) -> Burst:
    """With a copy of as much air as measuring it again takes."""
    box, air = burst.box, burst.air
    width = min(max(1.5 * burst.passband, KEPT_WIDTH), air.rate)
    lead = min(max(box.duration / 8, MARGIN_S), box.duration, KEPT_LEAD_S)
    stop = min(box.stop + lead, box.start + KEPT_SAMPLES / width)
    if air.rate < 2.5 * width:
        kept = air.between(box.start - lead, stop)
        return replace(
            burst,
            air=Baseband(kept.samples - np.complex64(air.dc), air.rate, air.centre, kept.start),
            _signal=None,
        )
    kept = air.channel(box.centre, width, start=box.start - lead, stop=stop, skirt=0.25)
    return replace(burst, air=kept, _signal=None)
