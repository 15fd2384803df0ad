"""Find the packets that energy can't show: those below the noise, and those inside another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...detect.burst import Box, Burst
from ...detect.recogniser import Search, Sighting
from ...dsp.baseband import Baseband
from .chirps import Mode, Sync
from .fit import Source, best_fit, surroundings
from .follower import Follower
from .interference import without_carriers, without_packet, without_pulses
from .preamble import GATEWAY_FACTORS, Candidate, PreambleScan
from .symbols import is_image

# Each scan also shows the modes of its slope that are wider, though not as far down.
DEEP_MODES = (
    *(Mode(factor, 125e3) for factor in GATEWAY_FACTORS),
    Mode(7, 250e3),
    Mode(8, 250e3),
    Mode(8, 500e3),
)
BATCH_S = 0.12  # several blocks are searched at once, which takes fewer calls
GUEST_SYMBOLS = 8  # a packet is searched for preambles that it is long enough to hide
ROUGH_REACH = 0.6  # bandwidths beyond a packet's edge, at which its candidates may lie
MAX_TRIES, TRIES_HZ = 6, 250e3  # candidates in one batch, in each such part of the band


@dataclass
class _Packet:
    """One that is known. It explains its own candidates, and may hide other packets."""

    mode: Mode
    box: Box
    ended: bool
    imaged: bool = False  # the receiver has been seen to mirror it
    scans: dict[int, PreambleScan] = field(default_factory=dict)

    def holds(self, mode: Mode, centre: float, start: float, stop: float) -> bool:
        apart = abs(centre - self.box.centre)
        if self.imaged:
            apart = min(apart, abs(centre + self.box.centre))
        return (
            abs(mode.slope) == abs(self.mode.slope)
            and apart < self.mode.bandwidth / 2 + ROUGH_REACH * mode.bandwidth
            and stop > self.box.start
            and (start < self.box.stop or not self.ended)
        )


class LoraSearch(Search):
    def __init__(self, sample_rate: float, deep: bool) -> None:
        widest = max(sample_rate / 1.5, min(sample_rate, 125e3)) if deep else 0
        modes = [mode for mode in DEEP_MODES if mode.bandwidth <= widest]
        self._scans = [PreambleScan(mode, sample_rate, 0.0) for mode in modes]
        self._max_tries = MAX_TRIES * max(round(sample_rate / TRIES_HZ), 1)
        self._hosts: dict[Sync, _Packet] = {}
        self._followers: list[Follower] = []
        self._waiting: list[Candidate] = []
        self._searched = 0.0

    def advance(self, air: Baseband, heard: Sequence[Burst], final: bool) -> list[Sighting]:
        self._note(heard)
        if air.stop - self._searched < BATCH_S and not final:
            return []
        self._searched = air.stop
        if self._scans:
            band = air.between(min(scan.next for scan in self._scans), air.stop)
            band = without_pulses(without_carriers(band))
            self._waiting += [each for scan in self._scans for each in scan.advance(band)]
        for host in self._hosts.values():
            self._waiting += self._guests(air, host)
        for follower in self._followers:
            follower.advance(self._source(air, follower.mode), air.stop, final)
        new = list(self._confirmed(air, final))
        # What has ended is kept until no candidate can come of it.
        oldest = air.stop - 4 * BATCH_S
        self._followers = [each for each in self._followers if _lasts(each.sighting, oldest)]
        self._hosts = {key: host for key, host in self._hosts.items() if _lasts(host, oldest)}
        return new

    def _note(self, heard: Sequence[Burst]) -> None:
        for host in self._hosts.values():
            host.ended = True
        for burst in heard:
            if burst.recognition and isinstance(sync := burst.recognition.sync, Sync):
                half = sync.mode.bandwidth / 2
                box = Box(burst.box.start, burst.box.stop, sync.centre - half, sync.centre + half)
                host = self._hosts.setdefault(sync, _Packet(sync.mode, box, False))
                host.box, host.ended = box, burst.ended

    def _guests(self, air: Baseband, host: _Packet) -> list[Candidate]:
        """Preambles of other spreading factors on the host's channel."""
        box, bandwidth = host.box, host.mode.bandwidth
        scans = []
        for factor in GATEWAY_FACTORS:
            mode = Mode(factor, bandwidth)
            if factor != host.mode.factor and GUEST_SYMBOLS * mode.period < box.duration:
                if factor not in host.scans:
                    host.scans[factor] = PreambleScan(mode, 2 * bandwidth, box.start)
                if host.scans[factor].next + 1.01 * mode.period < box.stop:
                    scans.append(host.scans[factor])
        if not scans:
            return []
        start = min(scan.next for scan in scans)
        band = air.channel(
            box.centre, bandwidth, 2 * bandwidth, start=start, stop=box.stop, skirt=1
        )
        band = without_packet(band, host.mode)
        return [each for scan in scans for each in scan.advance(band)]

    def _confirmed(self, air: Baseband, final: bool) -> Iterator[Sighting]:
        tries = self._max_tries
        while due := [each for each in self._waiting if final or each.span[1] <= air.stop]:
            self._waiting = [each for each in self._waiting if each not in due]
            for candidate in sorted(due, key=lambda each: -each.strength):
                if tries and not self._is_known(
                    candidate.mode, candidate.centre, candidate.start, candidate.stop
                ):
                    tries -= 1
                    if follower := self._tried(air, candidate):
                        follower.advance(self._source(air, follower.mode), air.stop, final)
                        self._followers.append(follower)
                        yield follower.sighting

    def _tried(self, air: Baseband, candidate: Candidate) -> Follower | None:
        source = self._source(air, candidate.mode)
        fit = best_fit(source, candidate.mode, candidate.centre, *candidate.span)
        if not fit or abs(fit.centre) > air.rate / 2:
            return None
        mode, centre = fit.mode, fit.centre
        if self._is_known(mode, centre, *candidate.span):
            return None
        if mode.factor > candidate.mode.factor:
            self._waiting.append(candidate.widened(mode, centre))
            return None
        if not fit.sure:
            return None
        if is_image(air, fit.symbols):
            for host in self._hosts.values():
                host.imaged |= host.holds(mode, -centre, *candidate.span)
            return None
        follower = Follower(fit, source, air.start)
        box = follower.sighting.box
        return (
            None
            if self._is_known(mode, centre, box.start + 2 * mode.period, box.stop)
            else follower
        )

    def _is_known(self, mode: Mode, centre: float, start: float, stop: float) -> bool:
        own = (
            _Packet(each.mode, each.sighting.box, each.sighting.ended) for each in self._followers
        )
        return any(each.holds(mode, centre, start, stop) for each in (*self._hosts.values(), *own))

    def _source(self, air: Baseband, mode: Mode) -> Source:
        """The air, less the known packets of other slopes."""

        def source(centre: float, bandwidth: float, start: float, stop: float) -> Baseband:
            band = surroundings(air, centre, bandwidth, start, stop)
            view = Box(start, stop, centre - bandwidth / 2, centre + bandwidth / 2)
            for host in self._hosts.values():
                if host.box.meets(view) and abs(host.mode.slope) != abs(mode.slope):
                    band = without_packet(band, host.mode)
            return band

        return source


def _lasts(packet: Sighting | _Packet, time: float) -> bool:
    return not packet.ended or packet.box.stop > time
