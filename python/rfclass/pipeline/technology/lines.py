"""Find and follow Sigfox, which is a line 200 Hz wide and far too weak for the spectrogram."""

from dataclasses import replace

import numpy as np

from ...dsp.arrays import hann, power_of, smoothed
from ...snr import SNR_BANDWIDTH
from .baseband import Baseband
from .claims import OPEN, Claim
from .edges import Walk
from .features import describe
from .fine_spectrum import SLABS_A_LOOK, FineSpectrum
from .grid import HANN_BINS, ROW, SLAB, Box
from .residual import Residual, fall_of
from .reversals import BAUD, SPS, Reversals, find_reversals
from .structure import Structure
from .track import Track

RATE, WIDTH, SIGNAL_WIDTH = SPS * BAUD, 6 * BAUD, 1.6 * BAUD
SAME_LINE_HZ = 2 * BAUD
DEPTH, GAP_SECONDS = 0.15, 0.03
LOOK_FRAMES = SLABS_A_LOOK * SLAB
RAMP_FRAMES, MARGIN_FRAMES = 40, 80  # the ends of a narrow channel ring for 10 ms
DRIFT_GAIN = 0.1
LEAST_SNR = 1e-3


class LineFinder:
    def __init__(self, air: Residual, fine: FineSpectrum) -> None:
        self._air, self._grid, self._fine = air, air.grid, fine
        self._tuning: dict[Track, float] = {}  # the present frequency of each open track
        self._ends: list[tuple[float, int]] = []  # frequency and frame of tracks lately ended

    def search(self, final: bool) -> list[Track]:
        """Follow the open tracks, and return new ones."""
        for known in list(self._tuning):
            self._follow(known, final)
        self._ends = [end for end in self._ends if end[1] > self._air.spectrogram.start]
        tracks = []
        for frequency in self._fine.new_lines(final):
            track = None if self._is_known(frequency) else self._test(frequency)
            # A peak beside a line can lead back to it.
            if track and not self._is_known(track.centre, track.start):
                self._tuning[track] = track.centre
                self._follow(track, final)
                tracks.append(track)
        return tracks

    def _is_known(self, frequency: float, frame: int = OPEN) -> bool:
        """Whether a track lies there, which is open or ended after `frame`."""
        known = [*self._tuning.values(), *(at for at, stop in self._ends if stop > frame)]
        return any(abs(frequency - other) < SAME_LINE_HZ for other in known)

    def _test(self, frequency: float) -> Track | None:
        ends = [stop for at, stop in self._ends if abs(at - frequency) < SAME_LINE_HZ]
        first = max([self._air.spectrogram.start, *ends])
        if self._air.spectrogram.stop - first < LOOK_FRAMES:
            return None
        around = self._around(frequency, first)
        narrow = around.channel(frequency, SIGNAL_WIDTH, RATE)
        begin, anchor, end, level = self._extent(self._excess(narrow, first))
        channel = around.channel(frequency, WIDTH, RATE)
        channel = replace(channel, samples=channel.samples[begin:end])
        if not (reversals := find_reversals(channel)):
            return None
        unbegun = begin < 2 * SPS
        if unbegun and not reversals.minority:
            self._fine.mark_spur(frequency)
        # Two spurs 50 Hz apart are an endless preamble.
        if not reversals.sure or (unbegun and reversals.periodic):
            return None
        start, origin = (round(at * around.rate / narrow.rate) for at in (begin, anchor))
        start = start if start > RAMP_FRAMES else 0
        return self._track(channel, reversals, first + start, first + origin, level)

    def _extent(self, excess: np.ndarray) -> tuple[int, int, int, float]:
        """Where the line begins, is strongest and ends, and its level."""
        half = round(LOOK_FRAMES / self._grid.frame_rate * RATE / 2)
        anchor = int(np.argmax(smoothed(excess, 2 * half)))
        level = float(excess[max(anchor - half, 0) : anchor + half].mean())
        back, onward = _walk(level, RATE).step(excess[:anchor][::-1]), _walk(level, RATE)
        return anchor - back.reach, anchor, anchor + onward.step(excess[anchor:]).reach, level

    def _track(
        self, channel: Baseband, reversals: Reversals, start: int, origin: int, level: float
    ) -> Track:
        frequency = reversals.centre
        noise = self._noise(frequency, WIDTH)
        power = max(float(power_of(channel.samples).mean()) - noise, LEAST_SNR * noise)
        offset = (frequency / self._grid.bin_hz + 0.5) % 1 - 0.5
        power /= float(np.sinc(offset) / (1 - offset**2)) ** 2  # a Hann window's loss off its bin
        snr_db = float(10 * np.log10(power / self._noise(frequency, SNR_BANDWIDTH)))
        structure = Structure(reversals=reversals)
        features = describe(structure, channel.normalised(), 2 * BAUD)
        low, high = self._grid.bins_of(*reversals.edges)
        claim = Claim(start, OPEN, *self._grid.clipped(low - 1, high + 1), power * HANN_BINS)
        walk = _walk(level, self._grid.frame_rate)
        return Track(claim, reversals.edges, snr_db, structure, features, walk, origin)

    def _follow(self, track: Track, final: bool) -> None:
        spectrogram, frequency = self._air.spectrogram, self._tuning[track]
        first = max(spectrogram.start, track.walked_to - 2 * MARGIN_FRAMES)
        around = self._around(frequency, first)
        narrow = around.channel(frequency, SIGNAL_WIDTH, around.rate)
        fresh = slice(track.walked_to - first, None if final else -MARGIN_FRAMES)
        track.onward.step(self._excess(narrow, first)[fresh])
        track.catch_up()
        if track.ended:
            del self._tuning[track]
            self._ends.append((frequency, track.stop + RAMP_FRAMES))
            self._fine.mark_ended(frequency)
            return
        if final and spectrogram.stop - track.stop < MARGIN_FRAMES:
            track.stop = spectrogram.stop
        samples = narrow.normalised().samples
        turn = float(np.angle(np.vdot(samples[:-1], samples[1:]))) / (2 * np.pi) * narrow.rate
        self._tuning[track] += DRIFT_GAIN * (narrow.centre + turn - frequency)

    def _around(self, frequency: float, first: int) -> Baseband:
        """The frames from `first` of the nearest bin, which is a stream in its own right."""
        spectrogram, grid = self._air.spectrogram, self._grid
        number = round(frequency / grid.bin_hz + grid.hop)
        low = number % grid.bins
        samples = spectrogram.points(Box(first, spectrogram.stop, low, low + 1))[:, 0].copy()
        if number == grid.hop:
            samples -= self._fine.dc
        elif (number - grid.hop) % 2:
            samples[1::2] *= -1
        # A smooth start and end keep strong neighbours from ringing into the channel.
        ramp = min(RAMP_FRAMES, len(samples) // 2)
        samples[:ramp] *= hann(2 * ramp)[:ramp]
        samples[len(samples) - ramp :] *= hann(2 * ramp)[ramp:]
        return Baseband(samples, grid.frame_rate, grid.frequency(number))

    def _excess(self, narrow: Baseband, first: int) -> np.ndarray:
        """Of a channel that runs from frame `first` to the newest."""
        ratio = power_of(narrow.samples) / self._noise(narrow.centre, SIGNAL_WIDTH)
        gains = self._air.floor.gains(Box(first, self._air.spectrogram.stop, 0, 0), ROW)
        if gains is None:
            return ratio - 1
        gains = gains[np.arange(len(ratio)) * len(gains) // len(ratio)]
        return (ratio - gains) / fall_of(gains)

    def _noise(self, frequency: float, width: float) -> float:
        low, _ = self._grid.bins_of(frequency, frequency)
        return float(self._air.floor.noise[low]) * width / (HANN_BINS * self._grid.bin_hz)


def _walk(level: float, rate: float) -> Walk:
    return Walk.along(level, SIGNAL_WIDTH / rate, DEPTH, GAP_SECONDS * rate)
