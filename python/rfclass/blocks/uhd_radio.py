"""A USRP, through gr-uhd."""

import time
from collections.abc import Callable

from gnuradio import uhd

from .clock import UTC_FROM
from .radios import RadioSettings

BATCH_S = 0.004  # of samples in one call to the driver, and so to each Python block after it
LOCK_S = 0.1
SETTLE_S = 0.01  # after the oscillator has locked, for the filters and the DC correction
PPS_S, GPS_TRIES = 1.5, 3


class UhdRadio:
    has_clock = True

    def __init__(self, settings: RadioSettings) -> None:
        self._source = source = uhd.usrp_source(settings.args, uhd.stream_args(cpu_format="fc32"))
        self.chain, self.warnings, self._lo_offset = [source], list[str](), settings.lo_offset
        self.serial: str | None = source.get_usrp_info(0).get("mboard_serial") or None
        self._reports_lock = "lo_locked" in source.get_sensor_names(0)
        if settings.clock_source:
            source.set_clock_source(settings.clock_source, 0)
        if settings.antenna:
            source.set_antenna(settings.antenna, 0)
        source.set_samp_rate(settings.sample_rate)
        self._set_time(from_gps=settings.clock_source == "gpsdo")
        self.tune(settings.frequency)
        gains = source.get_gain_range(0)
        middle = (gains.start() + gains.stop()) / 2
        self.set_gain(middle if settings.gain is None else settings.gain)
        source.set_recv_timeout(0.1, False)
        source.set_max_noutput_items(max(round(BATCH_S * source.get_samp_rate()), 256))

    def tune(self, frequency: float) -> float:
        request = (frequency, self._lo_offset) if self._lo_offset else (frequency,)
        self._source.set_center_freq(uhd.tune_request(*request), 0)
        if self._reports_lock:
            _wait_for(lambda: self._source.get_sensor("lo_locked", 0).to_bool(), LOCK_S)
        return self._source.get_time_now(0).get_real_secs() + SETTLE_S

    def set_gain(self, gain: float) -> None:
        self._source.set_gain(gain, 0)

    def restart(self) -> None:
        """After a true overflow an N210 waits for a new start command."""
        command = uhd.stream_cmd_t(uhd.stream_mode_t.STREAM_MODE_START_CONTINUOUS)
        command.stream_now = True
        self._source.issue_stream_cmd(command)

    def actual(self) -> dict[str, float]:
        return {
            "sample_rate": self._source.get_samp_rate(),
            "frequency": round(self._source.get_center_freq(0), 0),  # it is off by millihertz
            "gain": self._source.get_gain(0),
        }

    def _set_time(self, from_gps: bool) -> None:
        source = self._source
        has_gps = "gps_locked" in source.get_mboard_sensor_names(0)
        locked = has_gps and source.get_mboard_sensor("gps_locked", 0).to_bool()
        if from_gps and locked and self._take_gps_time():
            return
        if from_gps:
            why = "The radio did not take the GPS time" if locked else "The GPSDO has no fix"
            self.warnings.append(f"{why}, so times come from this computer's clock")
        # UHD may have set the clock from a GPSDO that has no fix, and so a wrong date.
        doubtful = from_gps or (has_gps and not locked)
        if doubtful and source.get_time_now(0).get_real_secs() > UTC_FROM:
            source.set_time_now(uhd.time_spec(0.0), 0)

    def _take_gps_time(self) -> bool:
        """The GPSDO names each second just after its pulse, and the clock is set at the next."""
        source = self._source
        source.set_time_source("gpsdo", 0)

        def last_pulse() -> float:
            return source.get_time_last_pps(0).get_real_secs()

        def await_pulse() -> None:
            before = last_pulse()
            _wait_for(lambda: last_pulse() != before, PPS_S)

        for _ in range(GPS_TRIES):
            await_pulse()
            second = source.get_mboard_sensor("gps_time", 0).to_int()
            if abs(last_pulse() - second) < 1e-6:
                return True
            source.set_time_next_pps(uhd.time_spec(second + 1.0))
            await_pulse()  # an N210 shows the new time only from the pulse after this one
        return False


def _wait_for(condition: Callable[[], bool], most_s: float) -> None:
    deadline = time.monotonic() + most_s
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.002)
