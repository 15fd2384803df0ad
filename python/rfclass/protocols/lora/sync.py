"""Time a packet by its preamble and delimiter.

A delay moves up-chirps and down-chirps opposite ways, and an offset moves both the same way.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Samples
from ...detect.burst import Burst
from ...dsp.arrays import moving_sum, power_of
from ...dsp.baseband import Baseband
from ..false_alarms import gamma_threshold
from .chirps import Mode, Sync, dechirp, references
from .fit import surroundings
from .symbols import chips_of

REPEATS = 3  # chirps that show a preamble
OPENINGS = (16, 96)  # symbols in which the delimiter is sought, the usual case first
PADDING = 4
FAINTEST = 0.25  # of the preamble's power: a chirp below this is not there
FALSE_ALARMS = 1e-4
SYNC_SYMBOLS = 2  # between the preamble and the delimiter


@dataclass(frozen=True)
class Timing:
    mode: Mode
    carrier: float  # in hertz from the stream's centre
    first: float  # when the first whole chirp of the preamble begins
    delimiter: float | None  # when its first chirp begins. Without one, `carrier` is rough


def synchronise(burst: Burst) -> Timing | None:
    """None unless the burst is LoRa and begins with a preamble."""
    if not burst.recognition or not isinstance(sync := burst.recognition.sync, Sync):
        return None
    mode, box, timing = sync.mode, burst.box, None
    for symbols in OPENINGS:
        start, stop = box.start - mode.period, min(box.start + symbols * mode.period, box.stop)
        around = surroundings(burst.air, sync.centre, mode.bandwidth, start, stop)
        timing = timing_of(chips_of(around, mode, sync.centre, start, stop), mode)
        if not timing or timing.delimiter or stop == box.stop:
            break
    return timing


def timing_of(chips: Baseband, mode: Mode) -> Timing | None:
    """`chips` holds the preamble, and is tuned to within a tenth of the bandwidth."""
    count = mode.chips
    samples = chips.samples.conj() if mode.inverted else chips.samples
    undoing = references((1 / count, -1 / count), count)
    if len(samples) < (REPEATS + 1) * count:
        return None
    anchor, early = _repeats(power_of(dechirp(samples, undoing[:1])[:, 0]))
    skip = -early % count
    # Zeros make up for a first chirp that the rough tuning has pushed out of the samples.
    lead = count - skip if skip > count * 7 // 8 else 0
    aligned = np.concatenate([np.zeros(lead, np.complex64), samples[0 if lead else skip :]])
    spectra = dechirp(aligned, undoing, size=PADDING * count)
    if not (run := _preamble(spectra[:, 0], anchor + bool(lead))):
        return None
    first, last, up, turn = run
    level = float(power_of(spectra[first:last, 0, round(up * PADDING)]).mean())
    down_at, down = _delimiter(power_of(spectra[last:, 1]), level, count)
    offset = (up + down) / 2 if down_at is not None else 0.0
    offset += (turn - offset + 0.5) % 1 - 0.5
    origin = chips.start + ((-lead if lead else skip) + offset - up) / chips.rate
    carrier = chips.centre + (-offset if mode.inverted else offset) / mode.period
    delimiter = None if down_at is None else origin + (last + down_at) * mode.period
    return Timing(mode, carrier, origin + first * mode.period, delimiter)


def _repeats(power: np.ndarray) -> tuple[int, int]:
    """The middle window of the first run of equal symbols, and its delay in chips."""
    power = power + np.roll(power, -1, 1)
    runs = np.minimum.reduce([power[k : len(power) - REPEATS + 1 + k] for k in range(REPEATS)])
    heights = runs.max(1)
    window = int(np.argmax(heights > heights.max() / 2))
    return window + REPEATS // 2, int(runs[window].argmax())


def _preamble(spectra: Samples, anchor: int) -> tuple[int, int, float, float] | None:
    """Its first window, the one after its last, its bin, and the turns from chirp to chirp."""
    near = np.arange(-3 * PADDING, 3 * PADDING + 1)
    power = power_of(spectra[:, near])
    around = power[max(anchor - 1, 0) : anchor + 2]
    at = int(around.sum(0).argmax())
    heights = power[:, max(at - PADDING, 0) : at + PADDING + 1].max(1)
    steps = heights - FAINTEST * around[:, at].mean()
    steps = np.minimum(steps, FAINTEST * around[:, at].mean())  # one faint chirp may be bridged
    if anchor >= len(steps):
        return None
    first = anchor - int(np.cumsum(steps[anchor::-1]).argmax())
    last = anchor + int(np.cumsum(steps[anchor:]).argmax()) + 1
    noise = float(power_of(spectra[first:last]).mean())
    least = noise * gamma_threshold(REPEATS, FALSE_ALARMS / spectra.shape[1]) / REPEATS
    if last - first < REPEATS or power[first:last, at].mean() < least:
        return None
    tones = spectra[first:last, near]
    turn = float(np.angle(np.vdot(tones[:-1], tones[1:]))) / (2 * np.pi)
    return first, last, float(near[0] + _peak(power[first:last].sum(0))) / PADDING, turn


def _delimiter(power: np.ndarray, level: float, count: int) -> tuple[int | None, float]:
    """Its window, counted from the preamble's end, and its bin."""
    near = np.arange(-count // 4 * PADDING, count // 4 * PADDING)
    pairs = power[: SYNC_SYMBOLS + 4, near]
    if len(pairs) < 2:
        return None, 0.0
    pairs = moving_sum(pairs.T, 2).T
    window = int(pairs.max(1).argmax())
    noise = float(power[window : window + 2].mean())
    least = noise * gamma_threshold(2, FALSE_ALARMS / count)
    # A last window may hold the first of two down-chirps as well as the second.
    if pairs[window].max() < max(2 * FAINTEST * level, least) or window + 2 >= len(power):
        return None, 0.0
    return window, float(near[0] + _peak(pairs[window])) / PADDING


def _peak(power: np.ndarray) -> float:
    at = int(np.clip(power.argmax(), 1, len(power) - 2))
    before, top, after = np.sqrt(power[at - 1 : at + 2])
    return at + float(np.clip((after - before) / (4 * top - 2 * (before + after) + 1e-30), -1, 1))
