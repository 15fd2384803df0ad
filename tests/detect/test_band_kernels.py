"""The kernels for a signal's band and its presence, against their plain references."""

from dataclasses import replace

import numpy as np
import pytest
from gnuradio.rfclass.detect.air import Air
from gnuradio.rfclass.detect.band import Neighbour, find_band, measure_band
from gnuradio.rfclass.detect.floor import Floor
from gnuradio.rfclass.detect.gate import Gate
from gnuradio.rfclass.detect.grid import HISTORY, Grid, Patch
from gnuradio.rfclass.detect.spectrogram import Spectrogram

from support import plain_band, plain_gate

GRID = Grid(500e3)
FIRST, FRAMES = HISTORY - 512, 1024  # so that the ring wraps


def random_patch(rng):
    start, low = FIRST + int(rng.integers(FRAMES - 1)), int(rng.integers(GRID.bins))
    frames, bins = (int(2 ** rng.uniform(0, most)) for most in (10, 7))
    return Patch(start, min(start + frames, FIRST + FRAMES), low, min(low + bins, GRID.bins))


def random_air(rng):
    """With spurs, a dip of the gain and eight signals, of which the first is to be found."""
    floor = Floor(1 + 30 * (rng.random(GRID.bins) < 0.03))
    floor.gain_ring[-300:-200] = 0.5
    levels, patches = np.tile(floor.level, (FRAMES, 1)), [random_patch(rng) for _ in range(8)]
    for start, stop, low, high in patches:
        levels[start - FIRST : stop - FIRST, low:high] += 10 ** rng.uniform(-0.5, 3)
    spectrogram = Spectrogram(GRID)
    spectrogram.first, spectrogram.stop = FIRST, FIRST + FRAMES
    spectrogram.ring[np.arange(FIRST, FIRST + FRAMES) % HISTORY] = rng.exponential(levels)
    air = Air(GRID, spectrogram, floor, None)
    bands = [measure_band(air, each, None, 1.0) for each in patches[1:]]
    others = [
        Neighbour(patch, band.power, band if rng.random() < 0.5 else None, rng.random() < 0.2)
        for patch, band in zip(patches[1:], bands, strict=True)
    ]
    return air, patches[0], others


def test_bands_match_the_reference():
    rng, found = np.random.default_rng(0), 0
    for _ in range(200):
        air, patch, others = random_air(rng)
        on = rng.random(patch.frames) < 0.8
        band, plain = (
            each(air, patch, on, 1.0, others) for each in (find_band, plain_band.find_band)
        )
        assert bool(band) == bool(plain)
        for name in ("low", "high", "power", "noise", "carrier", "spill", "faded", "densities"):
            assert not band or getattr(band, name) == pytest.approx(
                getattr(plain, name), 1e-3, 1e-3
            )
        assert not band or band.smooth == pytest.approx(plain_band.smooth(band.densities))
        found += bool(band)
    assert found > 100


def test_gates_match_the_reference():
    rng, frames_on = np.random.default_rng(1), 0
    for _ in range(200):
        air, patch, others = random_air(rng)
        band, spare = plain_band.measure_band(air, patch, None, 1.0), int(rng.integers(3))
        low, high = GRID.clipped(band.low - spare, band.high + spare)
        gates = (
            Gate(air, measure_band(air, patch, None, 1.0), 1.0, spare),
            plain_gate.Gate(air, replace(band, low=low, high=high), 1.0),
        )
        ours, plain = (each.presence(FIRST, FIRST + FRAMES, others) for each in gates)
        np.testing.assert_allclose(ours.excess, plain.excess, rtol=1e-3, atol=1e-2)
        assert (ours.on != plain.on).sum() + (ours.firm != plain.firm).sum() <= 1
        assert (ours.hidden == (False if plain.hidden is None else plain.hidden)).all()
        frames_on += ours.on.sum()
    assert frames_on > 5000


def test_a_patch_outside_the_band_is_refused():
    air, patch, _ = random_air(np.random.default_rng(2))
    with pytest.raises(ValueError, match="does not fit"):
        measure_band(air, patch.across(0, GRID.bins + 1), None, 1.0)
