"""Find where a faint packet begins and ends, by a CUSUM of its symbols."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...detect.burst import Box, Sighting
from .fit import PEAK_SHARE, Fit, Source
from .symbols import LEAST_SYMBOLS, TIMINGS, chips_of, demodulate

# A symbol's step is its surprise less PAR. Noise averages -2, and a packet at the floor +2.
PAR, MAX_STEP = 3.5, 3.5
DROWNED, DROWNED_STEP = 3.0, -0.2  # a symbol with this much more power in its channel tells little
FAINTEST = 0.1  # of the packet's level: less is a window that only touches it
LEAST_PURITY = 0.25  # of the share of the power that its peaks held; other slopes have less
CLEAR_SHARE = 0.5  # of the power in its channel
CLICK_WEIGHT = 3.0
GIVE_UP = 20.0  # below the highest sum, which outlasts the delimiter
BACK_SYMBOLS, DELIMITER_SYMBOLS = 16, 4
LONGEST_S = 20.0


@dataclass(eq=False)
class Followed(Sighting):
    follower: "Follower" = field(kw_only=True)


class Follower:
    def __init__(self, fit: Fit, source: Source, earliest: float) -> None:
        self.mode, self._centre = fit.mode, fit.centre
        self.clear = fit.symbols.peaks.sum() > CLEAR_SHARE * fit.symbols.totals.sum()
        self._level = float(np.median(fit.symbols.peaks))
        self._total = float(np.median(fit.symbols.totals))
        period, anchor = self.mode.period, fit.symbols.start + fit.mode.period
        start = self._start(source, anchor, earliest)
        self._next, self._deficit, self._stop = anchor, 0.0, max(anchor, start) + period
        recognition = replace(fit.recognition, start=start)
        box = Box(start, self._stop, *fit.edges)
        self.sighting = Followed(box, fit.signal_power, recognition, follower=self)

    def advance(self, source: Source, now: float, final: bool) -> None:
        sighting, period = self.sighting, self.mode.period
        if sighting.ended:
            return
        steps, peaks = self._steps(source, self._next, now)
        if len(clear := peaks[steps == MAX_STEP]) >= LEAST_SYMBOLS:
            # Taking out a packet that covered it may have taken some of its power too.
            power = float(np.median(clear)) / PEAK_SHARE
            sighting.power = power if power > 2 * sighting.power else sighting.power
        for step in steps.tolist():
            self._next += period
            self._deficit = max(self._deficit - step, 0.0)
            if not self._deficit:
                self._stop = max(self._stop, self._next)
            elif self._deficit > GIVE_UP:
                break
        if final and not self._deficit:
            self._stop = now
        too_long = self._stop - sighting.box.start > LONGEST_S
        sighting.ended = final or self._deficit > GIVE_UP or too_long
        self.presume(now)

    def presume(self, now: float) -> None:
        """Until its end is known it lasts to now, and so explains what energy shows of it."""
        stop = min(self._stop, now) if self.sighting.ended else now
        self.sighting.box = replace(self.sighting.box, stop=stop)

    def _start(self, source: Source, anchor: float, earliest: float) -> float:
        period = self.mode.period
        while back := min(BACK_SYMBOLS, int((anchor - earliest) / period)):
            steps = self._steps(source, anchor - back * period, anchor + period)[0][:back]
            heard = int(np.cumsum([0, *steps[::-1]]).argmax())
            anchor -= heard * period
            if heard < min(back, BACK_SYMBOLS - DELIMITER_SYMBOLS):
                return anchor + period
        return earliest

    def _steps(self, source: Source, start: float, stop: float) -> tuple[np.ndarray, np.ndarray]:
        """A step and a peak for each symbol's time, from the best window that begins in it."""
        mode = self.mode
        if stop - start < 2 * mode.period:
            return np.zeros(0), np.zeros(0)
        around = source(self._centre, mode.bandwidth, start, stop)
        chips = chips_of(around, mode, self._centre, start, stop)
        windows = demodulate(chips, mode, mode.chips // TIMINGS)
        # Clicks surprise under any slope.
        clicks = demodulate(chips, mode.opposite, mode.chips // TIMINGS).surprises - PAR
        surprises = np.maximum(windows.surprises - CLICK_WEIGHT * np.maximum(clicks, 0), 0)
        surprises *= windows.peaks > FAINTEST * self._level
        surprises *= windows.peaks * self._total > LEAST_PURITY * self._level * windows.totals
        whole = len(surprises) // TIMINGS * TIMINGS
        steps = np.minimum(surprises[:whole].reshape(-1, TIMINGS).max(1) - PAR, MAX_STEP)
        drowned = windows.totals[:whole:TIMINGS] > DROWNED * self._total
        peaks = windows.peaks[:whole].reshape(-1, TIMINGS).max(1)
        return np.where(drowned, np.maximum(steps, DROWNED_STEP), steps), peaks
