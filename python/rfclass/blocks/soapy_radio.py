"""An RTL-SDR, a HackRF or any other radio of SoapySDR's, through gr-soapy."""

import ctypes
import math
import time
from collections.abc import Sequence

from gnuradio import filter as gr_filter
from gnuradio import soapy

from .radios import RadioSettings

SETTLE_S = 0.03  # for the oscillator, and for the least delay from the antenna to us
# SoapyRTLSDR's own buffer lasts 0.5 s at 250 kS/s. Short ones must be many, to outlast a stall.
RTL_BUFFER_S, RTL_BUFFER_STEP, RTL_BUFFERS = 0.008, 512, "buffers=128,asyncBuffs=64"
CLEAN_SHARE = 0.9  # of the radio's own band
MOST_DECIMATION = 64
HACKRF_STAGES = {"LNA": (40, 8), "VGA": (62, 2), "AMP": (14, 14)}  # the most, and the step, in dB
COMMON_SERIALS = ("00000000", "00000001")  # which most RTL-SDRs share

Ranges = Sequence[tuple[float, float]]


class SoapyRadio:
    has_clock = False  # most have none, and SoapyRTLSDR's runs at twice the true speed

    def __init__(self, settings: RadioSettings) -> None:
        pairs = (part.partition("=") for part in settings.args.split(","))
        self._driver = {key.strip(): value.strip() for key, _, value in pairs}.get("driver", "")
        self.serial, self.warnings = _serial_of(settings.args), list[str]()
        source = self._open(settings.args, "")
        self._offset = settings.lo_offset
        radio_rate, self._decimation = self._choose_rate(
            _ranges(source.get_sample_rate_range(0)), settings.sample_rate
        )
        if self._driver == "rtlsdr":  # gr-soapy takes the stream's arguments only as it opens
            size = RTL_BUFFER_STEP * math.ceil(2 * radio_rate * RTL_BUFFER_S / RTL_BUFFER_STEP)
            source = self._open(settings.args, f"bufflen={size},{RTL_BUFFERS}")
        self._source = source
        if settings.clock_source:
            source.set_clock_source(settings.clock_source)
        if settings.clock_source == "gpsdo":
            self.warnings.append("Through SoapySDR, times come from this computer's clock")
        if settings.antenna:
            source.set_antenna(0, settings.antenna)
        source.set_sample_rate(0, radio_rate)
        self.chain = [source, *self._down_converter(source.get_sample_rate(0))]
        self.tune(settings.frequency)
        if source.has_gain_mode(0):
            source.set_gain_mode(0, False)  # automatic gain would reshape each burst
        self.set_gain(self._middle_gain() if settings.gain is None else settings.gain)

    def tune(self, frequency: float) -> float:
        reach = _ranges(self._source.get_frequency_range(0))
        self._source.set_frequency(0, _nearest(frequency + self._offset, reach))
        return time.monotonic() + SETTLE_S

    def set_gain(self, gain: float) -> None:
        """SoapySDR ignores a gain out of range, so it is clamped here."""
        gain = _nearest(gain, _ranges([self._source.get_gain_range(0)]))
        if self._driver == "hackrf":
            stages = _hackrf_stages(gain)
            # Before streaming, SoapyHackRF switches the amplifier only through the overall gain.
            self._source.set_gain(0, gain if stages["AMP"] else 0)
            for name in ("LNA", "VGA"):
                self._source.set_gain(0, name, stages[name])
            self._gain = float(sum(stages.values()))
        else:
            self._source.set_gain(0, gain)
            self._gain = self._source.get_gain(0)

    def restart(self) -> None:
        """gr-soapy has no start command, so a silent radio is reopened instead."""

    def actual(self) -> dict[str, float]:
        return {
            "sample_rate": self._source.get_sample_rate(0) / self._decimation,
            "frequency": self._source.get_frequency(0) - self._offset,
            "gain": self._gain,
        }

    def _open(self, args: str, stream_args: str) -> soapy.source:
        return soapy.source(f"driver={self._driver}", "fc32", 1, args, stream_args, [""], [""])

    def _choose_rate(self, offered: Ranges, rate: float) -> tuple[float, int]:
        """The radio's rate, and by how much to decimate it.

        These radios refuse a rate that they lack, and have no down-converter for an LO offset.
        Where a multiple of the rate is on offer, ours does both jobs.
        """
        least = (2 * abs(self._offset) + rate) / CLEAN_SHARE if self._offset else rate
        for decimation in range(1, MOST_DECIMATION + 1):
            if (wider := decimation * rate) >= least and _nearest(wider, offered) == wider:
                return wider, decimation
        if self._offset:
            self.warnings.append(
                f"The LO offset is left out: it needs a multiple of the sample rate above "
                f"{least:.4g}, which this radio lacks"
            )
            self._offset = 0.0
            return self._choose_rate(offered, rate)
        return _nearest(rate, [span for span in offered if span[1] >= rate] or offered), 1

    def _down_converter(self, radio_rate: float) -> list[gr_filter.freq_xlating_fir_filter_ccf]:
        if self._decimation == 1:
            return []
        rate = radio_rate / self._decimation
        taps = gr_filter.firdes.low_pass(1, radio_rate, 0.47 * rate, 0.1 * rate)
        return [
            gr_filter.freq_xlating_fir_filter_ccf(self._decimation, taps, -self._offset, radio_rate)
        ]

    def _middle_gain(self) -> float:
        gains = self._source.get_gain_range(0)
        amplifier = HACKRF_STAGES["AMP"][0] if self._driver == "hackrf" else 0
        return (gains.minimum() + gains.maximum() - amplifier) / 2


def _hackrf_stages(gain: float) -> dict[str, int]:
    """A strong signal can destroy the RF amplifier, so it is on only where the rest falls short."""
    (lna_most, lna_step), (vga_most, vga_step), (amp_most, _) = HACKRF_STAGES.values()
    amp = amp_most if gain > lna_most + vga_most else 0
    lna = min(lna_step * round((gain - amp) / 2 / lna_step), lna_most)
    return {"AMP": amp, "LNA": lna, "VGA": vga_step * round((gain - amp - lna) / vga_step)}


def _ranges(ranges: Sequence[soapy.range_t]) -> Ranges:
    return [(each.minimum(), each.maximum()) for each in ranges]


def _nearest(value: float, ranges: Ranges) -> float:
    within = (min(max(value, lowest), highest) for lowest, highest in ranges)
    return min(within, key=lambda each: abs(each - value), default=value)


class _Kwargs(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("keys", ctypes.POINTER(ctypes.c_char_p)),
        ("values", ctypes.POINTER(ctypes.c_char_p)),
    )


def _serial_of(args: str) -> str | None:
    """Of the first radio that matches. gr-soapy doesn't tell, so ask the library that it loaded."""
    search = ctypes.CDLL(soapy.soapy_python.__file__).SoapySDRDevice_enumerateStrArgs
    search.restype, count = ctypes.POINTER(_Kwargs), ctypes.c_size_t()
    found = search(args.encode(), ctypes.byref(count))
    if not count.value:
        return None
    facts = dict(zip(found[0].keys[: found[0].size], found[0].values[: found[0].size], strict=True))
    serial = facts.get(b"serial", b"").decode(errors="replace")
    return serial if serial and serial not in COMMON_SERIALS else None
