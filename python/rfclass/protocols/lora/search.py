"""Find the packets that energy can't show: those below the noise, and those inside another."""

from collections.abc import Iterator, Sequence

from ...detect.burst import Box, Burst, Sighting
from ...detect.recogniser import Search
from ...dsp.baseband import Baseband
from .chirps import Mode, Sync
from .fit import Source, best_fit, surroundings
from .follower import Followed, Follower
from .interference import without_carriers, without_packet, without_pulses
from .packet import Packet
from .preamble import GATEWAY_FACTORS, Candidate, PreambleScan
from .symbols import Symbols, is_image

# Each scan also shows the modes of its slope that are wider, though not as far down.
DEEP_MODES = (
    *(Mode(factor, 125e3) for factor in GATEWAY_FACTORS),
    Mode(7, 250e3),
    Mode(8, 250e3),
    Mode(7, 500e3),
    Mode(8, 500e3),
)
BATCH_S = 0.12  # several blocks are searched at once, which takes fewer calls
MAX_TRIES, TRIES_HZ = 6, 250e3  # candidates in one batch, in each such part of the band


class LoraSearch(Search):
    def __init__(self, sample_rate: float, deep: bool) -> None:
        widest = max(sample_rate / 1.5, min(sample_rate, 125e3)) if deep else 0
        modes = [mode for mode in DEEP_MODES if mode.bandwidth <= widest]
        self._scans = [PreambleScan(mode, sample_rate, 0.0) for mode in modes]
        self._max_tries = MAX_TRIES * max(round(sample_rate / TRIES_HZ), 1)
        self._hosts: dict[Sync, Packet] = {}
        self._followers: list[Follower] = []
        self._waiting: list[Candidate] = []
        self._searched = 0.0

    def advance(self, air: Baseband, heard: Sequence[Burst], final: bool) -> list[Sighting]:
        self._note(heard)
        for follower in self._followers:
            if follower.clear:  # it masks weaker packets until its end is known
                follower.advance(self._source(air, follower.mode), air.stop, final)
            follower.presume(air.stop)
        if air.stop - self._searched < BATCH_S and not final:
            return []
        self._searched = air.stop
        if self._scans:
            band = air.between(min(scan.next for scan in self._scans), air.stop)
            band = without_pulses(without_carriers(band))
            self._waiting += [each for scan in self._scans for each in scan.advance(band)]
        for host in self._hosts.values():
            self._waiting += host.hidden_preambles(air)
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
            if (known := burst.recognition) and isinstance(known.sighting, Followed):
                self._followers.append(known.sighting.follower)
            elif known and isinstance(sync := known.sync, Sync):
                half = sync.mode.bandwidth / 2
                box = Box(burst.box.start, burst.box.stop, sync.centre - half, sync.centre + half)
                host = self._hosts.setdefault(sync, Packet(sync.mode, box, False))
                host.box, host.ended, host.noise = box, burst.ended, burst.noise
                host.power = min(host.power or burst.power, burst.power)  # without what it hides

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
        hosts = self._covering(candidate.mode, candidate.centre, *candidate.span)

        def plausible(symbols: Symbols) -> bool:
            return not any(host.could_leave(symbols) for host in hosts)

        fit = best_fit(source, candidate.mode, candidate.centre, *candidate.span, plausible)
        if not fit or abs(fit.centre) > air.rate / 2:
            return None
        mode, centre = fit.mode, fit.centre
        if self._is_known(mode, centre, *candidate.span):
            return None
        if mode.factor > candidate.mode.factor:
            self._waiting.append(candidate.widened(mode, centre))
            return None
        if not (fit.sure and plausible(fit.symbols)):
            return None
        if is_image(air, fit.symbols):
            for host in self._hosts.values():
                host.imaged |= host.explains(mode, -centre, *candidate.span)
            return None
        follower = Follower(fit, source, air.start)
        box = follower.sighting.box
        if any(host.made(fit.symbols, box, fit.signal_power) for host in hosts):
            return None
        return (
            None
            if self._is_known(mode, centre, box.start + 2 * mode.period, box.stop)
            else follower
        )

    def _is_known(self, mode: Mode, centre: float, start: float, stop: float) -> bool:
        own = (
            Packet(each.mode, each.sighting.box, each.sighting.ended) for each in self._followers
        )
        return any(
            each.explains(mode, centre, start, stop) for each in (*self._hosts.values(), *own)
        )

    def _covering(self, mode: Mode, centre: float, start: float, stop: float) -> list[Packet]:
        return [each for each in self._hosts.values() if each.covers(mode, centre, start, stop)]

    def _source(self, air: Baseband, mode: Mode) -> Source:
        """The air, less the known packets of other slopes."""

        def source(centre: float, bandwidth: float, start: float, stop: float) -> Baseband:
            band = surroundings(air, centre, bandwidth, start, stop)
            for host in self._covering(mode, centre, start, stop):
                band = without_packet(band, host.mode, mode)
            return band

        return source


def _lasts(packet: Sighting | Packet, time: float) -> bool:
    return not packet.ended or packet.box.stop > time
