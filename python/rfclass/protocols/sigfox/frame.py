"""A Sigfox uplink's signature: a preamble and a frame type, in DBPSK at its baud rate."""

import cmath
from dataclasses import dataclass

import numpy as np

from ...arrays import Samples
from ...detect.burst import Box, Recognition
from ...dsp.arrays import moving_sum, padded, power_of
from ...dsp.baseband import Baseband
from ...signals.sigfox import CONTROL_TYPES, FRAME_TYPES, PREAMBLE

SIGNATURE_BITS, TYPE_BITS = 32, 12
OVERHEAD_BITS, MOST_BITS = 112, 208  # of a frame, beside its payload; with the longest one
SPS = 8  # samples a symbol
UNTRIED_BITS = 2  # the first, which a transmitter may send as it ramps up
ALTERNATING_BITS = 14  # that keep a candidate alive
MISSING_BITS = 12  # of those that are tried, at the start of a stream
FIRST_PEAK = 0.8  # symbols from a frame's start to the middle of its first one
MAX_WRONG = 0.5  # the sum of the wrong soft bits, so any clear bit must be right
MAX_TURN = 1.0  # radians a symbol, that the tuning may be off
LEAST_MATCH = 0.7  # the correlation; noise passes this and MAX_WRONG once in a million tries
CLEAR_MATCH = 0.85  # far above the noise
LEAST_TYPE_SHARE = 0.27  # of that, where 0.4 is due: the noise after a beat can spell a type
# In place of a known type, these many bits must show an open eye, and not go on as the preamble.
BLIND_BITS, LEAST_BLIND_MATCH, LEAST_CHANGES = 16, 0.8, 2
CLEAR_BIT, LEAST_CLEAR = 0.35, 0.75  # a soft bit's size; the share of those bits that have it
SILENT_BITS, MAX_BEFORE = 3, 0.3  # that must come before such a frame; of its level
MATCHED_NOISE, MATCHED_GAIN = 1.1, 0.88  # the symbol filter's bandwidth in bauds; a frame's share
LEAST_SNR = 2.0  # in the symbol filter
BESIDE_BAUDS, MAX_BESIDE = 1.6, 0.2  # a frame has little power there, on one side at least
SKIRT = 0.5

_WORDS = [
    (PREAMBLE << TYPE_BITS | kind, OVERHEAD_BITS + 8 * size)
    for size, kinds in (*FRAME_TYPES.items(), *CONTROL_TYPES.items())
    for kind in kinds
]
_TRIED = SIGNATURE_BITS - UNTRIED_BITS
_ALTERNATING = _TRIED - TYPE_BITS
_SIGNS = (np.array(_WORDS)[:, 0] >> np.arange(_TRIED)[::-1, None] & 1).astype(np.float32) * 2 - 1


@dataclass(frozen=True)
class Frame:
    baud: float
    centre: float
    start: float
    bits: int | None  # if its type says
    power: float
    match: float
    on_skirt: bool  # something about as strong lies just beside it

    @property
    def box(self) -> Box:
        """A symbol comes before the first bit, as its reference, and the ramps add half of one."""
        stop = self.start + ((self.bits or MOST_BITS) + 1.5) / self.baud
        return Box(max(self.start, 0.0), stop, self.centre - self.baud, self.centre + self.baud)

    @property
    def recognition(self) -> Recognition:
        box, confidence = self.box, 0.9 + self.match / 10
        edges, stop = (box.lower, box.upper), box.stop if self.bits else None
        return Recognition(
            "sigfox", confidence, "psk", self.baud, edges, box.start, stop, pause=1 / self.baud
        )

    @property
    def known_at(self) -> float:
        """The end of its signature."""
        return (
            self.start + (SIGNATURE_BITS + (0 if self.bits else BLIND_BITS - TYPE_BITS)) / self.baud
        )


@dataclass(frozen=True)
class _Match:
    at: int  # the sample of the first symbol that was tried
    bits: int | None
    correlation: complex


def line_of(band: Baseband, centre: float, baud: float, start: float, stop: float) -> Baseband:
    """The channel that `find_frame` takes."""
    return band.channel(centre, 3 * baud, SPS * baud, start=start, stop=stop, skirt=1.3)


def symbols_of(line: Baseband, bauds_off: float = 0.0) -> Samples:
    """Through the symbol filter."""
    baud = line.rate / SPS
    return line.channel(line.centre + bauds_off * baud, 0.4 * baud, line.rate, skirt=2.2).samples


def alternates(line: Baseband) -> bool:
    """Whether it holds most of a preamble: a quick way to be rid of a false candidate."""
    runs = _runs(_steps(_scaled(line)[0]), ALTERNATING_BITS) * _SIGNS[:ALTERNATING_BITS, 0]
    return bool(len(runs)) and _is_right(runs[runs.real.sum(1).argmax()], LEAST_MATCH)


def find_frame(line: Baseband, noise: float) -> Frame | None:
    """The frame whose signature lies in `line`. `noise` is the power in each hertz.

    A part of the preamble may have come before the stream began.
    """
    baud = line.rate / SPS
    missing = 0 if line.start else MISSING_BITS * SPS
    if len(line.samples) + missing <= _TRIED * SPS:
        return None
    symbols, scale = _scaled(line)
    steps = _steps(symbols)
    if not (match := _typed(steps, missing) or _untyped(steps, bool(missing))):
        return None
    signature, floor = (
        slice(max(match.at, 0), match.at + _TRIED * SPS),
        MATCHED_NOISE * baud * noise,
    )
    power, below, above = (
        float(power_of(each[signature]).mean()) * scale**2 - floor
        for each in (symbols, *(symbols_of(line, way * BESIDE_BAUDS) / scale for way in (-1, 1)))
    )
    if power < LEAST_SNR * floor or min(below, above) > MAX_BESIDE * power:
        return None
    if abs(match.correlation) < CLEAR_MATCH * power / (power + 2 * floor):
        return None
    start = line.start + (match.at / SPS - UNTRIED_BITS - FIRST_PEAK) / baud
    centre = line.centre + cmath.phase(match.correlation) / (2 * np.pi) * baud
    on_skirt = max(below, above) > SKIRT * power
    return Frame(
        baud, centre, start, match.bits, power / MATCHED_GAIN, abs(match.correlation), on_skirt
    )


def _scaled(line: Baseband) -> tuple[Samples, float]:
    """So that their fourth powers fit in a float."""
    scale = max(float(np.abs(line.samples.view(np.float32)).max(initial=0)), 1e-30)
    return symbols_of(line) / np.float32(scale), scale


def _steps(symbols: Samples) -> Samples:
    return symbols[SPS:] * symbols[:-SPS].conj()


def _runs(steps: Samples, bits: int) -> Samples:
    """[timing, bit], scaled so that a perfect match sums to 1."""
    runs = steps[np.arange(max(len(steps) - (bits - 1) * SPS, 0))[:, None] + SPS * np.arange(bits)]
    heard = np.count_nonzero(runs, 1).astype(np.float32)
    return runs / (np.sqrt(power_of(runs).sum(1) * heard) + np.float32(1e-30))[:, None]


def _is_right(soft: Samples, least: float) -> bool:
    """`soft` is each step times the bit that it should be."""
    total = complex(soft.sum())
    if abs(total) < least or abs(cmath.phase(total)) > MAX_TURN:
        return False
    return bool(-np.minimum((soft / total).real, 0).sum() * len(soft) < MAX_WRONG)


def _typed(steps: Samples, missing: int) -> _Match | None:
    runs = _runs(padded(steps, missing, 0), _TRIED)
    at, word = divmod(int(np.argmax(runs.real @ _SIGNS)), len(_WORDS))
    soft = runs[at] * _SIGNS[:, word]
    if abs(soft[-TYPE_BITS:].sum()) < LEAST_TYPE_SHARE * abs(soft.sum()):
        return None
    return (
        _Match(at - missing, _WORDS[word][1], complex(soft.sum()))
        if _is_right(soft, LEAST_MATCH)
        else None
    )


def _begins(steps: Samples, timings: int, first: bool) -> np.ndarray:
    """For each timing, whether silence comes before it. Two spurs beat on and on."""
    lead = (UNTRIED_BITS + 1 + SILENT_BITS) * SPS
    sizes = np.abs(steps)
    earlier = np.concatenate([np.full(lead, 0 if first else sizes.max()), sizes])
    before = moving_sum(earlier, SILENT_BITS * SPS)[:timings] / SILENT_BITS
    return before < MAX_BEFORE * moving_sum(sizes, _ALTERNATING * SPS)[:timings] / _ALTERNATING


def _untyped(steps: Samples, first: bool) -> _Match | None:
    """A frame whose type is damaged, or is none that we know. `first` in the stream."""
    runs = _runs(steps, _ALTERNATING + BLIND_BITS)
    if not len(runs):
        return None
    signs = np.sign(runs.real)
    signs[:, :_ALTERNATING] = _SIGNS[:_ALTERNATING, 0]
    blind = signs[:, _ALTERNATING:]
    clear = np.abs(runs.real[:, _ALTERNATING:]) * runs.shape[1] > CLEAR_BIT
    repeats = (blind[:, 1:] == blind[:, :-1]) & clear[:, 1:] & clear[:, :-1]
    changes = np.minimum(repeats.sum(1), (blind < 0).sum(1)) * (clear.mean(1) >= LEAST_CLEAR)
    changes *= _begins(steps, len(runs), first)
    at = int(np.argmax((runs.real * signs).sum(1) * (changes >= LEAST_CHANGES)))
    soft = runs[at] * signs[at]
    if changes[at] < LEAST_CHANGES or not _is_right(soft, LEAST_BLIND_MATCH):
        return None
    return _Match(at, None, complex(soft.sum()))
