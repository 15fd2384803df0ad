"""The flaws of a transmitter that keys its carrier on and off."""

import numpy as np

from ...arrays import Samples
from ...detect.burst import Burst
from ...dsp.arrays import in_rows, mixed, power_of, smoothed
from ...dsp.baseband import Baseband
from ...dsp.fft import fft
from ...models.fingerprint import CARRIER, Measurement
from ...protocols.blind import Signature
from .carrier import frequency_of, head_of, noise_of, pull_of, tone_turns
from .timing import clock_of, crossings, shortest_class

WIDTH = 50e3  # hertz, at least, where no neighbour is nearer: the edges lie far from the carrier
SLICED_SNR = 100.0  # smoothing aims at it, and lasts no more than a third of a symbol
SPECTRUM_BINS = 256
PHASE_MEMORY = 16  # symbols over which a carrier keeps its phase through a gap
LEAST_PULSES = 3


def measure(burst: Burst, kind: Signature) -> Measurement | None:
    box = burst.box
    rooms = [box.width - box.shared_band(other) for other in burst.neighbours]
    width = max(min([WIDTH, *(room for room in rooms if room > box.width)]), burst.passband)
    if not (head := head_of(burst, width)):
        return None
    rate, rough = head.rate, _strongest_line(head, box.width)
    symbol = rate / (kind.symbol_rate or box.width)
    centred = mixed(head.samples, -rough)
    smoothing = int(np.clip(SLICED_SNR * rate * burst.noise / burst.power, 1, symbol / 3 + 1))
    size = np.abs(smoothed(centred, smoothing))
    level = np.median(size[size > 0.5 * np.sqrt((size**6).sum() / (size**4).sum())])
    rising, falling = crossings(size - level / 2)
    if min(len(rising), len(falling)) < LEAST_PULSES:
        return None
    ends = falling[falling > rising[0]]
    pulses, on = ends - rising[: len(ends)], size > level / 2
    real = np.flatnonzero(pulses > symbol / 3)
    if not len(real):
        return None
    pulse = shortest_class(pulses[real]).mean()

    length = max(int(pulse / 3), 1)
    turns = tone_turns(centred, on, 0.0, length)
    fine = np.nan_to_num(frequency_of(turns, length))
    body = slice(int(rising[real[0]]), int(ends[real[-1]]))
    leak = _off_leak(mixed(centred[body], -fine), on[body], pulse)
    values = {
        CARRIER: head.centre + (rough + fine) * rate,
        **clock_of(rising, falling, rate),
        "pulse": np.log(pulse / rate),
        "first_pulse": np.log(pulses[real[0]] / pulse) if body.start > pulse else np.nan,
        "pull": pull_of(turns[body], length) * rate,
        "off_leak_i": leak.real,
        "off_leak_q": leak.imag,
    }
    return Measurement(values, noise_of(burst, on.sum() / rate))


def _strongest_line(head: Baseband, width: float) -> float:
    """In cycles a sample, within the burst's own width."""
    size = min(SPECTRUM_BINS, len(head.samples))
    frequencies = np.fft.fftfreq(size)
    spectrum = power_of(fft(in_rows(head.samples, size))).sum(axis=0)
    inside = np.abs(frequencies) <= width / head.rate / 2 + 1 / size
    return float(frequencies[np.argmax(spectrum * inside)])


def _off_leak(centred: Samples, on: np.ndarray, pulse: float) -> complex:
    """The carrier that gets out between pulses, relative to that in them."""
    off, memory = smoothed(on, int(pulse / 2) | 1) == 0, int(PHASE_MEMORY * pulse)
    if off.sum() < pulse:
        return complex(np.nan, np.nan)
    inner = smoothed(on, int(pulse / 4) | 1) > 1 - 1e-6
    carrier, share = smoothed(centred * inner, memory)[off], smoothed(inner, memory)[off]
    expected = (power_of(carrier) / np.maximum(share, 1e-9)).sum()
    return complex(np.vdot(carrier, centred[off]) / (expected + 1e-30))
