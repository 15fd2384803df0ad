"""Tell a burst's modulation from its amplitude and its frequency, and slice it if it is keyed."""

from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

import numpy as np

from ...arrays import Samples
from ...detect.burst import MARGIN_S, Box, Burst
from ...dsp.arrays import kurtosis, smoothed
from ...dsp.baseband import Baseband
from .keying import Keying, symbol_length, without_glitches
from .unkeyed import envelope_rate, is_chirped, is_steady, is_tone, ofdm_rate, psk_rate

MOST_SECONDS, MOST_SAMPLES = 0.6, 1 << 16  # of one burst that are looked at
LEAST_SAMPLES, LEAST_TONE, LEAST_SYMBOL = 48, 16, 1.5
KEYED_AMPLITUDE, KEYED_FREQUENCY, CLEAR, PLAIN = 1.6, 1.5, 2.2, 3.2  # separations: see Keying
OFF_LEVEL = 0.65  # of the amplitude of a pulse
LEAST_PULSES, LEAST_SHIFTS = 3, 8
LEAST_INDEX = 0.2  # of FSK; phase noise and a carrier's pull stay below it
DIP_LEVEL, DIP_SHARE = 0.2, 0.45  # gaps so shallow and brief may be the phase reversals of PSK
WEAK, WEAK_WIDTH = 30.0, 0.7  # the SNR in its passband; the share of its width that is then kept
CARRIER_LIKE = 1.4  # kurtosis
BEAT_SHARE, BEAT_SAMPLES = 0.2, 4  # of the runs; the smoothing that removes them
UNCLOCKED = 0.7  # how much less a slicing counts if no clock fits it
WEAK_LAG = 0.9  # of the discriminator then, times that width


@dataclass(frozen=True)
class Demodulated:
    modulation: str
    symbol_rate: float | None = None
    runs: np.ndarray = field(default_factory=lambda: np.zeros(0))  # seconds: high, low, high...
    clocked: bool = False  # the runs are whole symbols
    shift: float | None = None  # hertz between the tones of FSK
    separation: float = 0.0  # of the two levels
    heard: float = 0.0  # seconds of the burst that were looked at


_measured: WeakKeyDictionary[Burst, tuple[Box, Demodulated]] = WeakKeyDictionary()


def demodulated(burst: Burst) -> Demodulated:
    """Measured once, however many judges ask."""
    box, found = _measured.get(burst, (None, None))
    if found is None or box != burst.box:
        head = head_of(burst)
        found = replace(_demodulate(head, burst), heard=head.stop - head.start)
        _measured[burst] = burst.box, found
    return found


def head_of(burst: Burst) -> Baseband:
    """The burst's own samples, or the first of them, so that a long one costs no more."""
    box, passband = burst.box, burst.passband
    seconds = min(MOST_SECONDS, MOST_SAMPLES / min(1.25 * passband, burst.air.rate))
    if box.duration <= seconds:
        return burst.signal
    start = max(box.start - MARGIN_S, burst.air.start)
    return burst.air.channel(box.centre, passband, start=start, stop=start + seconds, skirt=0.25)


def _demodulate(signal: Baseband, burst: Burst) -> Demodulated:
    box = burst.box
    samples = signal.between(box.start, box.stop).samples
    if len(samples) < LEAST_TONE or not (peak := np.abs(samples.real).max()):
        return Demodulated("other")
    samples, rate = samples * (1 / peak), signal.rate
    lag = max(round(rate / burst.passband), 1)
    found = _keyed(samples, rate, lag)
    if _clarity(found) < PLAIN and burst.power < WEAK * burst.noise * burst.passband:
        # The room that its skirts were given holds more noise than signal.
        samples = Baseband(samples, rate).channel(0, WEAK_WIDTH * box.width, rate).samples
        narrow = _keyed(samples, rate, max(int(WEAK_LAG * rate / box.width), lag))
        found = max(found, narrow, key=_clarity)
    return found or _unkeyed(samples, rate)


def _clarity(found: Demodulated | None) -> float:
    return found.separation * (1 if found.clocked else UNCLOCKED) if found else -1


def _keyed(samples: Samples, rate: float, lag: int) -> Demodulated | None:
    if len(samples) < LEAST_SAMPLES:
        return None
    amplitude = Keying.of_amplitude(samples)
    if amplitude.smoothing == 1 and _is_too_fast(amplitude.runs):
        # No symbol is so short: it is the beat of two carriers, or noise.
        amplitude = Keying.of_amplitude(smoothed(np.abs(samples), BEAT_SAMPLES))
    keyed = amplitude.separation > KEYED_AMPLITUDE and amplitude.low < OFF_LEVEL * amplitude.high
    if not keyed or not len(amplitude.edges):
        return _fsk(samples, rate, lag)
    bounds = np.concatenate(([0], amplitude.edges, [len(samples)]))[not amplitude.starts_high :]
    runs = (bounds[1:] - bounds[:-1])[: len(bounds) // 2 * 2 - 1]  # from a pulse to a pulse
    shallow = amplitude.low > DIP_LEVEL * amplitude.high
    gaps = samples[(bounds[1 : len(runs) : 2] + runs[1::2] / 2).astype(int)]
    if shallow and kurtosis(gaps) < CARRIER_LIKE and (found := _fsk(samples, rate, lag)):
        return found  # its gaps hold the other tone, which an echo has faded
    longest, edge = 2 * int(np.argmax(runs[::2])), amplitude.smoothing / 2
    pulse = samples[round(bounds[longest] + edge) : max(round(bounds[longest + 1] - edge), 0)]
    if found := _fsk(pulse, rate, lag):  # packets that follow each other closely, or a fade
        return found
    if len(runs) < 2 * LEAST_PULSES - 1:
        return _unkeyed(pulse, rate)
    dips = shallow and runs[1::2].sum() < DIP_SHARE * bounds[-1]
    if dips and (baud := psk_rate(samples)):
        return Demodulated("psk", baud * rate)
    symbol, clocked = symbol_length(runs)
    runs = without_glitches(runs, symbol)
    return Demodulated(
        "ook", symbol and rate / symbol, runs / rate, clocked, None, amplitude.separation
    )


def _is_too_fast(runs: np.ndarray) -> bool:
    return bool(np.count_nonzero(runs < LEAST_SYMBOL) > BEAT_SHARE * len(runs))


def _fsk(samples: Samples, rate: float, lag: int) -> Demodulated | None:
    if len(samples) < LEAST_SAMPLES:
        return None
    tones = Keying.of_frequency(samples, lag)
    if tones.separation < KEYED_FREQUENCY or len(tones.edges) < LEAST_SHIFTS:
        return None
    symbol, clocked = symbol_length(runs := tones.runs)
    shift = (tones.high - tones.low) / (2 * np.pi)
    if (
        not symbol
        or shift * symbol < LEAST_INDEX
        or symbol < max(tones.smoothing / 2, LEAST_SYMBOL)
    ):
        return None
    if tones.separation < CLEAR and (not clocked or is_chirped(samples)):
        return None
    if tones.separation < PLAIN and psk_rate(samples):
        return None
    runs = without_glitches(runs, symbol)
    return Demodulated("fsk", rate / symbol, runs / rate, clocked, shift * rate, tones.separation)


def _unkeyed(samples: Samples, rate: float) -> Demodulated:
    if len(samples) < LEAST_SAMPLES:
        return Demodulated("tone" if len(samples) >= LEAST_TONE and is_steady(samples) else "other")
    if is_chirped(samples):
        return Demodulated("css")
    if is_tone(samples):
        return Demodulated("tone")
    if baud := psk_rate(samples):
        return Demodulated("psk", baud * rate)
    if baud := ofdm_rate(samples):
        return Demodulated("ofdm", baud * rate)
    baud = envelope_rate(samples)
    return Demodulated("other", baud and baud * rate)
