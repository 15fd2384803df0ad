"""Grow a seed into the box of the whole transmission, as far as it has been received."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats
from ...dsp.arrays import moving_sum, power_of, smoothed
from .edges import Walk
from .grid import LOOKS_A_POINT, ROW, SLAB, Box
from .residual import Residual

REACH_BINS = 180  # 700 kHz to each side of the seed
BAND_DEPTH, BAND_GAP = 0.03, 7  # a band reaches 15 dB down, over hollows of 27 kHz
TIME_DEPTH = 0.05
STEADY_GAP, PULSED_GAP = 3, 160  # frames: 0.4 ms and 20 ms
# Anything briefer may be one of a train, whatever its spectrum; a wide pulse is a very brief one.
LONGEST_PULSE, LONGEST_CLICK, WIDEST_PULSE = 12, 6, 20
CARRIER_BINS, CARRIER_SHARE = 3, 0.55
MAX_ROUNDS = 3
LEVEL_SIGMAS = 5.5
CHIRP_FRAMES = SLAB  # an SF12 symbol
SLOWEST_CHIRP = 8  # frames that it takes to cross a bin
BRIEF_FRAMES, PREAMBLE_GAP = 24, 26  # a brief packet is mostly preamble: lines up to 100 kHz apart
PARTNER_BINS, PARTNER_SHARE = 90, 0.1  # the other tone of wide FSK: within 350 kHz and 10 dB
PARTNER_FRAMES = 2 * SLAB
TAKING_TURNS = 0.5  # of the negative correlation that two tones of FSK would have
LEAST_FLUTTER = 0.01  # of an envelope whose mean is about 1
TONE_BINS = 8  # to each side of a tone, for its keying


@dataclass
class Candidate:
    box: Box
    anchor: int  # a frame in which it is surely on
    onward: Walk  # from the anchor towards its end


def grow(air: Residual, seed: Box) -> Candidate:
    series = air.series(seed)
    anchor = seed.start + int(np.argmax(smoothed(series, max(1, seed.frames // 4))))
    peak = seed.low + int(np.argmax(air.spectrum(seed)))
    candidate = _settled(air, timed(air, _banded(air, seed, peak), anchor), peak)
    candidate = _with_rest_of_chirp(air, candidate, peak)
    if _is_pulse(air, candidate.box):
        candidate = timed(air, candidate.box, anchor, PULSED_GAP, pulsed=True)
        candidate.box = _banded(air, candidate.box, peak)
    if both := _with_other_tone(air, candidate.box):
        candidate = timed(air, both, anchor)
    return candidate


def _settled(air: Residual, candidate: Candidate, peak: int) -> Candidate:
    """Band and time are found in turn, each the better for the other."""
    for _ in range(MAX_ROUNDS):
        before, box = candidate.box, _banded(air, candidate.box, peak)
        if abs(box.low - before.low) + abs(box.high - before.high) <= before.bins // 5:
            return replace(candidate, box=box)
        candidate = timed(air, box, candidate.anchor)
    return candidate


def _with_rest_of_chirp(air: Residual, candidate: Candidate, peak: int) -> Candidate:
    """A slow chirp shows only a part of its band at once. In the whole band it lasts longer."""
    box = candidate.box
    if box.frames > 4 * SLOWEST_CHIRP * box.bins:
        return candidate
    context = air.within(replace(box, start=box.start - CHIRP_FRAMES, stop=box.stop + CHIRP_FRAMES))
    wider = _banded(air, context, peak)
    wider = replace(box, low=min(box.low, wider.low), high=max(box.high, wider.high))
    if wider.bins <= 1.1 * box.bins + 1:
        return candidate
    whole = timed(air, wider, candidate.anchor)
    return _settled(air, whole, peak) if whole.box.frames > box.frames + ROW else candidate


def timed(
    air: Residual, box: Box, anchor: int, gap: float | None = None, pulsed: bool = False
) -> Candidate:
    """Follow the box's band both ways from `anchor`, over pauses of up to `gap` frames."""
    if gap is None:
        around = air.within(replace(box, low=box.low - BAND_GAP, high=box.high + BAND_GAP))
        gap = STEADY_GAP + SLOWEST_CHIRP * int(air.blind(around).sum())
    level = float(air.spectrum(box).mean())
    kind = Walk.over_pulses if pulsed else Walk.along
    onward = kind(level, LOOKS_A_POINT * (box.bins + 1), TIME_DEPTH, gap)
    back = replace(onward)
    _follow(air, box, anchor + 1, onward)
    while not back.ended and (stop := anchor - back.walked) > air.spectrogram.start:
        back.step(
            air.series(Box(max(stop - SLAB, air.spectrogram.start), stop, box.low, box.high))[::-1]
        )
    box = replace(box, start=anchor - back.reach, stop=anchor + 1 + onward.reach)
    return Candidate(box, anchor, onward)


def _follow(air: Residual, band: Box, origin: int, walk: Walk) -> None:
    """Take a walk that began at frame `origin` on to the newest frame."""
    while not walk.ended and (start := origin + walk.walked) < air.spectrogram.stop:
        walk.step(
            air.series(Box(start, min(start + SLAB, air.spectrogram.stop), band.low, band.high))
        )


def surroundings(air: Residual, box: Box, reach: int) -> tuple[int, Floats]:
    """The first bin and the spectrum of the box with `reach` more bins to each side."""
    low, high = air.grid.clipped(box.low - reach, box.high + reach)
    return low, air.spectrum(replace(box, low=low, high=high))


def _banded(air: Residual, box: Box, peak: int) -> Box:
    """The box with the band that surrounds bin `peak` during its time."""
    first, spectrum = surroundings(air, replace(box, low=peak, high=peak + 1), REACH_BINS)
    inside = spectrum[max(box.low - first, 0) : box.high - first]
    looks = LOOKS_A_POINT * max(box.frames, ROW)
    # Averaging more bins keeps a weak signal's level from being a peak of the noise.
    wanted = LEVEL_SIGMAS**2 / (looks * max(float(inside.mean()), 1e-3) ** 2)
    width = int(min(max(CARRIER_BINS, wanted), len(inside)))
    level = float(moving_sum(inside, width).max()) / width
    up = Walk.along(level, looks, BAND_DEPTH, BAND_GAP)
    if box.frames < BRIEF_FRAMES:
        up.patience = max(up.patience, PREAMBLE_GAP * BAND_DEPTH * level)
    spectrum[air.blind(replace(box, low=first, high=first + len(spectrum)))] = up.threshold
    down = replace(up).step(spectrum[: peak - first][::-1])
    up.step(spectrum[peak - first + 1 :])
    return replace(box, low=peak - down.reach, high=peak + 1 + up.reach)


def _is_pulse(air: Residual, box: Box) -> bool:
    if box.frames < (LONGEST_PULSE if box.bins < WIDEST_PULSE else LONGEST_CLICK):
        return True
    if box.bins <= CARRIER_BINS:
        return True
    spectrum = air.spectrum(box)
    return bool(moving_sum(spectrum, CARRIER_BINS).max() > CARRIER_SHARE * spectrum.sum())


def _with_other_tone(air: Residual, box: Box) -> Box | None:
    """The two tones of wide FSK are far apart, but one is on just when the other is off."""
    first, spectrum = surroundings(air, box, PARTNER_BINS)
    spectrum = smoothed(spectrum, CARRIER_BINS)
    own = slice(max(box.low - first - 1, 0), box.high - first + 1)
    strongest, own_peak = spectrum[own].max(), first + own.start + int(np.argmax(spectrum[own]))
    spectrum[own] = 0
    peak = first + int(np.argmax(spectrum))
    noise_peak = 3 / np.sqrt(LOOKS_A_POINT * max(box.frames, ROW))
    if spectrum.max() < max(PARTNER_SHARE * strongest, noise_peak) or box.frames < ROW:
        return None
    if not _take_turns(
        air, replace(box, stop=min(box.stop, box.start + PARTNER_FRAMES)), own_peak, peak
    ):
        return None
    other = _banded(air, replace(box, low=peak, high=peak + 1), peak)
    return replace(box, low=min(other.low, box.low), high=max(other.high, box.high))


def _take_turns(air: Residual, box: Box, one: int, other: int) -> bool:
    reach = max(1, min(TONE_BINS, abs(one - other) // 2))
    envelopes, clarity = [], 1.0
    for peak in one, other:
        low, high = air.grid.clipped(peak - reach, peak + reach + 1)
        tone = replace(box, low=low, high=high)
        baseband = air.spectrogram.isolate(tone, min_bins=2 * reach + 2).normalised()
        envelopes.append(power_of(baseband.samples))
        level = max(float(air.spectrum(tone).mean()), 0.0)
        clarity *= level / (1 + level)
    if min(envelope.std() for envelope in envelopes) < LEAST_FLUTTER:
        return False
    correlation = np.corrcoef(np.stack(envelopes))[0, 1]
    return bool(-correlation > max(TAKING_TURNS * clarity, 4 / np.sqrt(len(envelopes[0]))))
