"""Work out from a radio's time stamps, and the host's clock, how many samples went missing."""

from collections import deque
from dataclasses import dataclass

UTC_FROM = 1e9  # a device time beyond this was set from GPS or the host, and is UTC already
SILENCE_S = 0.5  # after this long with no samples, no backlog hides behind an arrival time
CLOCKS_AGREE_S = 1.5  # the first samples after a silence can be half a second late

# UHD misses a loss of 16 packets, or of any multiple, and other drivers report none at all.
# It shows as a lasting step in how late the samples arrive.
LOOK_S, LOOKS = 0.25, 5
STEADY_S, LEAST_STEP_S = 0.0008, 0.002

DeviceTime = tuple[int, float]  # whole and fractional seconds, as in an rx_time tag

# The Radio Source's own tags, and how it signs them if the host, not the radio, gave the time.
RETUNE_KEY, BANDWIDTH_KEY = "rfclass_retune", "rfclass_bandwidth"
RADIO_TIMED, HOST_TIMED = "rfclass_radio_source", "rfclass_radio_source_host_clock"


@dataclass(frozen=True)
class Loss:
    count: int
    estimated: bool  # from the host's clock, and so not exact


class RadioClock:
    """Arrival times are of the host's monotonic clock, and are given only for a live radio."""

    def __init__(self, rate: float) -> None:
        self.rate = rate
        self._stamp: DeviceTime | None = None
        self._since_stamp_s = 0.0  # up to the last change of rate
        self._count = 0  # since the stamp or the change of rate, lost samples included
        self._stream_s = 0.0  # all stream time before `_count`
        self._last_arrival: float | None = None
        self._usual_lag: float | None = None
        self._looks: deque[float] = deque(maxlen=LOOKS)  # the least lag in each
        self._look_ends = 0.0

    def set_rate(self, rate: float) -> None:
        self._fold()
        self.rate = rate

    def stamp(
        self,
        time: DeviceTime,
        arrival: float | None = None,
        *,
        estimated: bool = False,
        may_run_fast: bool = False,
    ) -> Loss | None:
        """The next sample was taken at `time`. It arrived at `arrival`.

        SoapyRTLSDR's clock runs at twice the true speed, so at each stamp it seems to have lost
        about as much as it gave. With `may_run_fast`, such a jump is not believed.
        """
        self._fold()
        previous, expected_s = self._stamp, self._since_stamp_s
        self._stamp, self._since_stamp_s = time, 0.0
        if previous is None:
            return None
        jump_s = (time[0] - previous[0]) + (time[1] - previous[1]) - expected_s
        if (may_run_fast and jump_s > expected_s / 2) or (estimated and jump_s < LEAST_STEP_S):
            jump_s = 0.0
        if arrival is not None and self._usual_lag is not None:
            host_jump_s = arrival - self._stream_s - self._usual_lag
            was_silent = arrival - (self._last_arrival or arrival) > SILENCE_S
            # A radio that was reopened may have started its clock anew.
            if abs(jump_s - host_jump_s) > CLOCKS_AGREE_S and (was_silent or jump_s > host_jump_s):
                jump_s, estimated = host_jump_s, True
        count = max(round(jump_s * self.rate), 0)
        if not count:
            return None
        self._stream_s += count / self.rate
        self._looks.clear()
        return Loss(count, estimated)

    def deliver(self, count: int, arrival: float | None = None) -> Loss | None:
        """`count` samples came, the last at `arrival`. Returns a loss that no stamp has shown."""
        self._count += count
        if arrival is None:
            return None
        self._last_arrival = arrival
        lag = arrival - self._stream_s - self._count / self.rate
        self._usual_lag = lag if self._usual_lag is None else min(lag, self._usual_lag)
        if self._looks and arrival < self._look_ends:
            self._looks[-1] = min(lag, self._looks[-1])
            return None
        loss = self._lasting_step(self._usual_lag) if len(self._looks) == LOOKS else None
        if not loss:
            self._looks.append(lag)
            self._look_ends = arrival + LOOK_S
        return loss

    def silent_since(self, now: float) -> Loss | None:
        """What a radio that has fallen silent would have sent by `now`."""
        if self._last_arrival is None or now - self._last_arrival < SILENCE_S:
            return None
        return self._lose(now - self._last_arrival)

    def _lasting_step(self, usual_lag: float) -> Loss | None:
        least = min(self._looks)
        if max(self._looks) - least > STEADY_S:  # a backlog, which will be made up
            return None
        if least - usual_lag > LEAST_STEP_S:
            return self._lose(least - usual_lag)
        self._usual_lag = least  # the two clocks drift apart
        return None

    def _lose(self, seconds: float) -> Loss:
        count = round(seconds * self.rate)
        self._count += count
        self._looks.clear()
        return Loss(count, estimated=True)

    def _fold(self) -> None:
        self._since_stamp_s += self._count / self.rate
        self._stream_s += self._count / self.rate
        self._count = 0
