"""The structure of IEEE 802.15.4g SUN FSK: a preamble at one of its rates, then a delimiter.

Each bit is judged from several bits' worth of waveform, which gains some dB on a frequency
discriminator. The evidence is the log-likelihood of a delimiter against any other bits.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...arrays import Floats, Samples
from ...dsp.arrays import mixed, padded
from .baseband import Baseband
from .preamble import FIT_BITS, SPB, Preamble, first_alternation, fit_preamble, waveform

BIT_RATES = (50e3, 100e3, 150e3, 200e3)
DELIMITERS = (0x904E, 0x6F4E, 0x7A0E, 0x632D)
DELIMITER_BITS = 16
PREAMBLE_WITHIN_S = 4e-3  # some radios send a bare carrier first
START_WITHIN_S = 2e-4
BITS_READ = (160, 1100)  # the second only if the preamble outlasts the first
MAX_RATE_A_WIDTH, WEAK_MAX_RATE_A_WIDTH = 2.6, 8.0  # of a weak signal only the peak shows
SHAPES = {0.0: 1.0, 0.5: 0.5**0.5}  # Gaussian BT (0 is no filter), and its gain for 0101
USUAL_INDICES, INDEX_DOUBT = (0.5, 1.0), 0.25
WORD_BITS = 5
WIDE_INDEX, WIDE_WORD_BITS = 1.5, 3  # a wide swing carries the phase less surely from bit to bit
SHORT_FIT_BITS = 14
WEAK_LEVEL = 20.0
FIT_SHARE = 0.5  # of the fit that the noise allows for
MIN_FIT, NOISY_FIT, CLEAN_FIT = 0.12, 0.6, 0.85
CAUTION = 0.7  # neighbouring bits share their noise, so each is less sure than it seems
MAX_CERTAINTY, MAX_PREAMBLE_CERTAINTY = 0.9998, 0.98
MIN_PREAMBLE_NATS, SURE_NATS = 4.0, (3.5, 7.5)  # the latter for a noisy fit and a perfect one


@dataclass(frozen=True)
class Framing:
    bit_rate: float
    deviation: float
    centre: float
    fit: float  # the share of the power that a 0101 preamble explains
    evidence: float  # for a delimiter after it, in nats; 16 clear bits give about 10
    seconds: float  # from the start of the samples to the end of the preamble

    @property
    def clearness(self) -> float:
        """The cleaner the signal, the less excuse there is for a doubtful bit."""
        return self.evidence / float(np.interp(self.fit, (NOISY_FIT, 1), SURE_NATS))

    @property
    def sure(self) -> bool:
        return self.clearness > 1

    @property
    def edges(self) -> tuple[float, float]:
        reach = self.deviation + self.bit_rate / 2
        return self.centre - reach, self.centre + reach


def find_framing(baseband: Baseband, centre: float, width: float, level: float) -> Framing | None:
    """For a signal whose mean excess over `width` is `level`."""
    best = None
    for framing in _attempts(baseband, centre, width, level):
        if framing and (not best or framing.evidence > best.evidence):
            best = framing
        if best and (best.sure or best.fit > CLEAN_FIT):
            break
    return best


def _attempts(
    baseband: Baseband, centre: float, width: float, level: float
) -> Iterator[Framing | None]:
    """A weak signal's preamble may not show by itself, and is also sought at its start."""
    head, weak = baseband.head(PREAMBLE_WITHIN_S), level < WEAK_LEVEL
    fastest = width * (WEAK_MAX_RATE_A_WIDTH if weak else MAX_RATE_A_WIDTH)
    for bit_rate in (each for each in BIT_RATES if each <= fastest):
        passband = max(1.25 * width, (2 if weak else 1.5) * bit_rate)
        channel = head.channel(
            centre, passband, head.quick_rate(max(1.5 * passband, 2.5 * bit_rate))
        )
        least_fit = max(MIN_FIT, FIT_SHARE / (1 + passband / max(level * width, 1)))
        for fit_bits in (FIT_BITS,) if weak else (FIT_BITS, SHORT_FIT_BITS):
            start = first_alternation(channel, bit_rate, fit_bits)
            if weak or start is not None:
                search = _Search(centre, passband, bit_rate, fit_bits, least_fit)
                yield search.framing(baseband, START_WITHIN_S if start is None else start)


@dataclass(frozen=True)
class _Search:
    centre: float
    passband: float
    bit_rate: float
    fit_bits: int
    least_fit: float

    def framing(self, baseband: Baseband, start: float) -> Framing | None:
        for bits in BITS_READ:
            head = baseband.head(start + bits / self.bit_rate)
            channel = head.channel(self.centre, self.passband, SPB * self.bit_rate)
            framing = self._read(channel, round(start * channel.rate))
            if not framing or (framing.seconds - start) * self.bit_rate < bits - 2 * DELIMITER_BITS:
                break
        return framing

    def _read(self, channel: Baseband, start: int) -> Framing | None:
        if len(channel.samples) - start < (self.fit_bits + DELIMITER_BITS) * SPB:
            return None
        preamble = fit_preamble(channel.samples[start : start + self.fit_bits * SPB], self.bit_rate)
        if preamble.fit < self.least_fit:
            return None
        reach = WORD_BITS // 2 * SPB
        samples = padded(channel.samples, reach, reach)[start + preamble.delay :]
        words = sliding_window_view(mixed(samples, -preamble.offset), WORD_BITS * SPB)[::SPB].copy()
        span = WORD_BITS if preamble.index < WIDE_INDEX else WIDE_WORD_BITS
        matches = {each: np.abs(_words(*each, span) @ words.T) for each in _modulations(preamble)}
        index, shape = max(matches, key=lambda each: matches[each].max(0).sum())
        evidence, bits = _find_delimiter(self._beliefs(matches[index, shape], preamble.fit, span))
        centre = channel.centre + preamble.offset * channel.rate
        seconds = start / channel.rate + bits / self.bit_rate
        deviation = index * self.bit_rate / 2
        return Framing(self.bit_rate, deviation, centre, preamble.fit, evidence, seconds)

    def _beliefs(self, matches: Floats, fit: float, span: int) -> Floats:
        """Each bit from -1 (surely 0) to 1 (surely 1), from how well each word matches there."""
        side = 2 ** (WORD_BITS // 2)
        zero, one = matches.reshape(side, 2, side, -1).max((0, 2))  # by the middle bit
        amplitude = np.maximum(zero, one)[: self.fit_bits].mean() / (span * SPB) or 1.0
        band_share = min(self.passband / (SPB * self.bit_rate), 1)
        clearness = CAUTION * fit / max(1 - fit, 0.01) * band_share
        return np.tanh((one - zero) * np.float32(clearness / amplitude))


def _find_delimiter(beliefs: Floats) -> tuple[float, int]:
    """The evidence for the best delimiter of either polarity, and the bits of preamble."""
    alternating = 1 - 2 * (np.arange(len(beliefs)) % 2)
    preamble = np.cumsum(np.log1p(MAX_PREAMBLE_CERTAINTY * alternating * beliefs), dtype=float)
    end = int(np.argmax(preamble))
    near = slice(
        max(end - DELIMITER_BITS, 0), min(end + DELIMITER_BITS, len(beliefs) - DELIMITER_BITS)
    )
    if preamble[end] < MIN_PREAMBLE_NATS or near.start >= near.stop:
        return -np.inf, end
    following = sliding_window_view(beliefs[1:], DELIMITER_BITS)[near]
    delimiters = np.log1p(MAX_CERTAINTY * _delimiters()[:, None] * following).sum(-1)
    return float((preamble[near] + delimiters).max() - np.logaddexp.reduce(preamble)), end


@cache
def _delimiters() -> Floats:
    bits = [[int(bit) for bit in f"{word:0{DELIMITER_BITS}b}"] for word in DELIMITERS]
    tones = 2 * np.array(bits, np.float32) - 1
    return np.concatenate([tones, -tones])


def _modulations(preamble: Preamble) -> list[tuple[float, float]]:
    """Indices and shapes that suit the preamble. A Gaussian filter narrows the swing of 0101."""
    found = []
    for shape, narrowing in SHAPES.items():
        index = preamble.index / narrowing
        usual = [each for each in USUAL_INDICES if abs(index - each) < INDEX_DOUBT]
        found += [(each, shape) for each in (index, *usual)]
    return found


@cache
def _words(index: float, shape: float, span: int) -> Samples:
    """The conjugate waveform of each word, of which only the middle `span` bits count."""
    tones = np.array(list(product([-1, 1], repeat=WORD_BITS)))
    counted = np.pad(np.ones(span * SPB, np.float32), (WORD_BITS - span) // 2 * SPB)
    return waveform(tones, index, shape).conj() * counted
