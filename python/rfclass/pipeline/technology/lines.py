"""Find and follow Sigfox, which is a line 200 Hz wide and far too weak for the spectrogram."""

from dataclasses import replace

import numpy as np
import scipy.fft

from ...arrays import Samples
from ..bursts import SNR_BANDWIDTH
from .baseband import Baseband
from .claims import OPEN, Claim
from .dsp import hann, in_rows, power_of, smoothed
from .edges import Walk
from .features import Structure, describe
from .grid import HANN_BINS, ROW, SLAB, Box, Grid
from .residual import DEEPEST_FALL, Residual
from .reversals import BAUD, SPS, find_reversals
from .track import Track

ZOOM = 32  # fine bins in a bin: 122 Hz each
SLABS_A_LOOK = 4
# Spectra a slab, and how far a peak must then be over the median nearby in two looks running.
# In a wide band half as many save a tenth of the time, and cost 1.5 dB.
THOROUGH, QUICK, QUICK_RATE = (2, 3.3), (1, 4.7), 5e6
TESTED_AGES = (2, 3, 4, 6)  # looks
RETEST_EVERY = 16
MAX_TESTS = 24  # in one look
GROWTH = 3.0  # a line that rises by this much is a new one
SIDELOBE_HZ = 150.0  # a stronger line explains (this / offset)^2 of its own power
RATE, WIDTH, SIGNAL_WIDTH = SPS * BAUD, 6 * BAUD, 1.6 * BAUD
DEPTH, GAP_SAMPLES = 0.15, 30
MARGIN_FRAMES = 80  # the ends of a narrow channel ring for 10 ms
DC_SLABS = 128
HANN_LINES = np.array([-0.5, 1, -0.5])
SPUR_MEMORY = 0.98
DRIFT_GAIN = 0.1


class LineFinder:
    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._spectra, self._peak_ratio = QUICK if grid.sample_rate > QUICK_RATE else THOROUGH
        size = ZOOM * self._grid.bins
        self._window = (hann(size) * np.resize([2, -2], size) / size).astype(np.complex64)
        self._sum, self._slabs = np.zeros(size, np.float32), 0
        self._ages, self._last = np.zeros(size, np.int32), np.zeros(size, np.float32)
        self._spurs = np.zeros(size, np.float32)  # the power of lines known to be plain carriers
        self._dc, self._slabs_heard = 0j, 0
        self._ends: list[tuple[float, int]] = []  # frequency and frame of tracks lately ended
        self._tuning: dict[Track, float] = {}  # the present frequency of each open track

    def take(self, samples: Samples) -> None:
        """Add a slab to the fine spectrum. A part of its samples is enough."""
        self._slabs_heard += 1
        self._dc += (complex(samples[: len(self._window)].mean()) - self._dc) / min(
            self._slabs_heard, DC_SLABS
        )
        pieces = in_rows(samples, len(self._window))
        for piece in pieces[:: max(1, len(pieces) // self._spectra)]:
            spectrum = scipy.fft.fft(piece * self._window, overwrite_x=True)
            middle = len(spectrum) // 2
            spectrum[middle - 1 : middle + 2] -= self._dc * HANN_LINES
            self._sum += power_of(spectrum)
        self._slabs += 1

    def look(self, air: Residual, final: bool) -> list[Track]:
        """Follow the open tracks and return new ones, whose claims are added to the air's."""
        self._air = air
        busy = list(self._tuning.values())
        for track in list(self._tuning):
            self._follow(track, final)
        if self._slabs < SLABS_A_LOOK and not final:
            return []
        tracks = []
        for frequency in self._lines_to_test(final):
            free = all(abs(frequency - other) > 2 * BAUD for other in busy)
            if free and (track := self._test(frequency)):
                tracks.append(track)
                busy.append(track.centre)
                self._air.claims.append(track.claim)
        self._last, self._sum, self._slabs = self._sum, np.zeros_like(self._sum), 0
        return tracks

    def _lines_to_test(self, final: bool) -> list[float]:
        power = self._sum
        ground = np.sort(power.reshape(-1, ZOOM))[:, ZOOM // 2]
        peaks = np.flatnonzero(power.reshape(-1, ZOOM) > self._peak_ratio * ground[:, None])
        near = (peaks[:, None] + np.arange(-1, 2)) % len(power)
        highest = power[peaks] >= power[near].max(1)
        peaks, near = peaks[highest], near[highest]
        ages = self._ages[near].max(1) + 1
        grown = power[peaks] > GROWTH * self._last[near].max(1)
        ages[grown] = np.minimum(ages[grown], 2)
        self._ages[:] = 0
        self._ages[peaks] = ages
        spur = power[peaks] < GROWTH * self._spurs[near].max(1)
        self._spurs *= SPUR_MEMORY
        self._spurs[peaks[spur]] = power[peaks[spur]]
        due = peaks[
            ~spur
            & (np.isin(ages, TESTED_AGES) | (ages % RETEST_EVERY == 0) | (final & (ages == 1)))
        ]
        step = self._grid.bin_hz / ZOOM
        lines = []
        for peak in due[np.argsort(-power[due])][: 8 * MAX_TESTS]:
            others = peaks[(peaks != peak) & (power[peaks] > power[peak])]
            sidelobes = power[others] * (SIDELOBE_HZ / ((others - peak) * step)) ** 2
            if power[peak] > sidelobes.max(initial=0):
                three = power.take(peak + np.arange(-1, 2), mode="wrap")
                centre = peak + float(three[2] - three[0]) / float(three.sum())
                lines.append((centre - len(power) / 2) * step)
        return lines[:MAX_TESTS]

    def _fine(self, frequency: float) -> slice:
        nearest = round(frequency / self._grid.bin_hz * ZOOM) + len(self._sum) // 2
        return slice(max(nearest - 1, 0), nearest + 2)

    def _around(self, frequency: float, start: int) -> Baseband:
        """The frames from `start` of the nearest bin, which is a stream in its own right."""
        spectrogram, grid = self._air.spectrogram, self._grid
        number = round(frequency / grid.bin_hz + grid.hop)
        low = number % grid.bins
        samples = spectrogram.points(Box(start, spectrogram.stop, low, low + 1))[:, 0].copy()
        if number == grid.hop:
            samples -= self._dc
        elif (number - grid.hop) % 2:
            samples[1::2] *= -1
        # A smooth start and end keep strong neighbours from ringing into the channel.
        ramp = hann(min(MARGIN_FRAMES // 2, len(samples) // 2) * 2)
        samples[: len(ramp) // 2] *= ramp[: len(ramp) // 2]
        samples[len(samples) - len(ramp) // 2 :] *= ramp[len(ramp) // 2 :]
        return Baseband(samples, grid.frame_rate, grid.frequency(number))

    def _test(self, frequency: float) -> Track | None:
        held = self._air.spectrogram
        self._ends = [(at, stop) for at, stop in self._ends if stop > held.start]
        first = max(
            [held.start, *(stop for at, stop in self._ends if abs(at - frequency) < 2 * BAUD)]
        )
        if held.stop - first < SLABS_A_LOOK * SLAB:
            return None
        around = self._around(frequency, first)
        narrow = around.channel(frequency, SIGNAL_WIDTH, RATE)
        excess = self._excess(narrow, first)
        recent = round(SLABS_A_LOOK * SLAB / self._grid.frame_rate * RATE)
        anchor = int(np.argmax(smoothed(excess, recent)))
        level = float(excess[max(anchor - recent // 2, 0) : anchor + recent // 2].mean())
        onward = Walk.along(level, SIGNAL_WIDTH / RATE, DEPTH, GAP_SAMPLES)
        begin = anchor - replace(onward).step(excess[:anchor][::-1]).reach
        end = anchor + replace(onward).step(excess[anchor:]).reach
        channel = around.channel(frequency, WIDTH, RATE)
        channel = replace(channel, samples=channel.samples[begin:end])
        reversals = find_reversals(channel) if end > begin else None
        if reversals and not reversals.minority and begin < 2 * SPS:
            self._spurs[self._fine(frequency)] = self._sum[self._fine(frequency)]
        if not (reversals and reversals.sure):
            return None
        if reversals.periodic and begin < 2 * SPS:  # two spurs 50 Hz apart are an endless preamble
            return None
        start, origin = (first + round(at * around.rate / narrow.rate) for at in (begin, anchor))
        start = first if start - first < MARGIN_FRAMES // 2 else start
        low, high = self._grid.bins_of(*reversals.edges)
        power = float(power_of(channel.samples).mean()) - self._noise(frequency, WIDTH)
        power = max(power / self._response(frequency), 1e-3 * self._noise(frequency, WIDTH))
        snr_db = 10 * np.log10(power / self._noise(frequency, SNR_BANDWIDTH))
        structure = Structure(reversals=reversals)
        features = describe(structure, channel.normalised(), 2 * BAUD, (end - begin) / RATE)
        claim = Claim(start, OPEN, *self._grid.clipped(low - 1, high + 1), power * HANN_BINS)
        frames = around.rate / RATE
        walk = Walk.along(level, SIGNAL_WIDTH / around.rate, DEPTH, GAP_SAMPLES * frames)
        track = Track(
            claim, reversals.edges, snr_db, structure, features, start, origin, walk, origin
        )
        self._tuning[track] = reversals.centre
        self._follow(track, final=False)
        return track

    def _follow(self, track: Track, final: bool) -> None:
        spectrogram, frequency = self._air.spectrogram, self._tuning[track]
        start = track.origin + track.onward.walked
        first = max(spectrogram.start, start - 2 * MARGIN_FRAMES)
        narrow = self._around(frequency, first).channel(
            frequency, SIGNAL_WIDTH, self._grid.frame_rate
        )
        fresh = slice(start - first, None if final else -MARGIN_FRAMES)
        track.onward.step(self._excess(narrow, first)[fresh])
        track.stop = track.origin + track.onward.reach
        if track.onward.ended:
            track.end()
            del self._tuning[track]
            self._ends.append((frequency, track.stop + MARGIN_FRAMES // 2))
            self._ages[self._fine(frequency)] = 1  # whatever is still there is new
            return
        if final and spectrogram.stop - track.stop < MARGIN_FRAMES:
            track.stop = spectrogram.stop
        samples = narrow.normalised().samples
        turn = float(np.angle(np.vdot(samples[:-1], samples[1:]))) / (2 * np.pi) * narrow.rate
        self._tuning[track] += DRIFT_GAIN * (narrow.centre + turn - frequency)

    def _excess(self, narrow: Baseband, first: int) -> np.ndarray:
        """Of a channel that runs from frame `first` to the newest."""
        ratio = power_of(narrow.samples) / self._noise(narrow.centre, SIGNAL_WIDTH)
        gains = self._air.floor.gains(Box(first, self._air.spectrogram.stop, 0, 0), ROW)
        if gains is None:
            return ratio - 1
        gains = gains[np.arange(len(ratio)) * len(gains) // len(ratio)]
        return (ratio - gains) / np.where(gains < DEEPEST_FALL, 1, np.minimum(gains, 1))

    def _noise(self, frequency: float, width: float) -> float:
        low, _ = self._grid.bins_of(frequency, frequency)
        return float(self._air.floor.noise[low]) * width / (HANN_BINS * self._grid.bin_hz)

    def _response(self, frequency: float) -> float:
        """The power gain of a Hann window's nearest bin."""
        offset = (frequency / self._grid.bin_hz + 0.5) % 1 - 0.5
        return float(np.sinc(offset) / (1 - offset**2)) ** 2
