"""What a radio is asked for, what each driver must offer, and why one fails to open."""

import re
from dataclasses import dataclass
from typing import Any, Protocol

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
    usable: float = 1.0  # the share of the band in which transmissions are to be reported


class Radio(Protocol):
    chain: list[Any]  # GNU Radio blocks, from the driver's own to the one that gives the stream
    has_clock: bool  # whose rx_time can be believed; if not, the host times the samples
    serial: str | None
    warnings: list[str]

    def tune(self, frequency: float) -> float:
        """Returns the time from which samples are good: the radio's, or the host's monotonic."""
        ...

    def set_gain(self, gain: float) -> None: ...

    def restart(self) -> None: ...

    def actual(self) -> dict[str, float]:
        """`sample_rate`, `frequency` and `gain`: drivers round and clamp them silently."""
        ...


def explain(error: str, driver_log: str) -> str:
    """The cause of a failure to open, and its cure, from what the driver raised and logged."""
    for symptom, cure in CURES.items():
        if re.search(symptom, f"{error}\n{driver_log}", re.IGNORECASE):
            return cure
    return " ".join(error.split()) or "the driver crashed; try the radio with its maker's tools"
