"""Open and tune a radio through UHD or SoapySDR, and say what it really gave."""

import re
from dataclasses import dataclass
from typing import Any, Protocol

BATCH_S = 0.001  # of samples in one call to the driver

# What the driver says, and the cure.
CURES = {
    r"uhd_images_downloader|Could not find (the )?(path for )?image": (
        "UHD lacks this radio's firmware or FPGA image; run `uhd_images_downloader`"
    ),
    r"insufficient permissions|LIBUSB_ERROR_ACCESS|usb_open error -3|Access denied": (
        "you may not open the USB device; install its udev rules (for a USRP, copy "
        "uhd-usrp.rules to /etc/udev/rules.d), run `udevadm control --reload-rules` and replug it"
    ),
    r"make\(\) no match|no driver": (
        "SoapySDR finds no such radio; check the cable and install its module, "
        "such as soapysdr-module-rtlsdr"
    ),
    r"No devices found|No control response": (
        "no radio answers; check its power, cable and address, and that no other program has it"
    ),
    r"No module named|cannot import name": "GNU Radio lacks its driver; install gr-uhd or gr-soapy",
}


@dataclass(frozen=True)
class RadioSettings:
    args: str  # UHD's device address or, with `driver=`, SoapySDR's
    frequency: float
    sample_rate: float
    gain: float | None = None  # dB; None is the middle of the range
    antenna: str = ""
    clock_source: str = ""
    lo_offset: float = 0.0


class Radio(Protocol):
    source: Any  # the GNU Radio block

    def tune(self, frequency: float) -> None: ...

    def set_gain(self, gain: float) -> None: ...

    def restart(self) -> None: ...

    def actual(self) -> dict[str, float]:
        """`sample_rate`, `frequency` and `gain`: drivers round and clamp them silently."""
        ...


class UhdRadio:
    def __init__(self, settings: RadioSettings) -> None:
        from gnuradio import uhd

        self._uhd, self._lo_offset = uhd, settings.lo_offset
        self.source = source = uhd.usrp_source(settings.args, uhd.stream_args(cpu_format="fc32"))
        if settings.clock_source:
            source.set_clock_source(settings.clock_source, 0)
        if settings.antenna:
            source.set_antenna(settings.antenna, 0)
        source.set_samp_rate(settings.sample_rate)
        self.tune(settings.frequency)
        self.set_gain(
            _gain(settings, source.get_gain_range(0).start(), source.get_gain_range(0).stop())
        )
        source.set_recv_timeout(0.1, False)
        source.set_max_noutput_items(max(round(BATCH_S * source.get_samp_rate()), 256))

    def tune(self, frequency: float) -> None:
        request = (frequency, self._lo_offset) if self._lo_offset else (frequency,)
        self.source.set_center_freq(self._uhd.tune_request(*request), 0)

    def set_gain(self, gain: float) -> None:
        self.source.set_gain(gain, 0)

    def restart(self) -> None:
        """After a true overflow an N210 waits for a new start command."""
        command = self._uhd.stream_cmd_t(self._uhd.stream_mode_t.STREAM_MODE_START_CONTINUOUS)
        command.stream_now = True
        self.source.issue_stream_cmd(command)

    def actual(self) -> dict[str, float]:
        return {
            "sample_rate": self.source.get_samp_rate(),
            "frequency": self.source.get_center_freq(0),
            "gain": self.source.get_gain(0),
        }


class SoapyRadio:
    def __init__(self, settings: RadioSettings) -> None:
        from gnuradio import soapy

        driver = next(part for part in settings.args.split(",") if "driver=" in part).strip()
        tuning = f"OFFSET={settings.lo_offset}" if settings.lo_offset else ""
        self.source = source = soapy.source(driver, "fc32", 1, settings.args, "", [tuning], [""])
        if settings.clock_source:
            source.set_clock_source(settings.clock_source)
        if settings.antenna:
            source.set_antenna(0, settings.antenna)
        source.set_sample_rate(0, settings.sample_rate)
        self.tune(settings.frequency)
        if source.has_gain_mode(0):
            source.set_gain_mode(0, False)  # automatic gain would reshape each burst
        gains = source.get_gain_range(0)
        self.set_gain(_gain(settings, gains.minimum(), gains.maximum()))

    def tune(self, frequency: float) -> None:
        self.source.set_frequency(0, frequency)

    def set_gain(self, gain: float) -> None:
        self.source.set_gain(0, gain)

    def restart(self) -> None:
        """gr-soapy has no start command, so a silent radio is reopened instead."""

    def actual(self) -> dict[str, float]:
        return {
            "sample_rate": self.source.get_sample_rate(0),
            "frequency": self.source.get_frequency(0),
            "gain": self.source.get_gain(0),
        }


def is_soapy(args: str) -> bool:
    return "driver=" in args


def open_radio(settings: RadioSettings) -> Radio:
    return (SoapyRadio if is_soapy(settings.args) else UhdRadio)(settings)


def explain(error: str, driver_log: str) -> str:
    """The cause of a failure to open, and its cure, from what the driver raised and logged."""
    for symptom, cure in CURES.items():
        if re.search(symptom, f"{error}\n{driver_log}", re.IGNORECASE):
            return cure
    return " ".join(error.split()) or "the driver crashed; try the radio with its maker's tools"


def _gain(settings: RadioSettings, lowest: float, highest: float) -> float:
    return (lowest + highest) / 2 if settings.gain is None else settings.gain
