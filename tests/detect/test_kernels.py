"""Each of the detector's kernels against a plain reference."""

import numpy as np
import pytest
from gnuradio.rfclass.detect.grid import BLOCK, Grid, Patch
from gnuradio.rfclass.detect.spectrogram import Spectrogram
from gnuradio.rfclass.dsp.arrays import local_mean, run_around
from gnuradio.rfclass.dsp.kernels import native
from gnuradio.rfclass.dsp.threads import ThreadPool
from gnuradio.rfclass.signals.waveform import white_noise
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal


@pytest.mark.parametrize("rate", [24e3, 250e3, 3_030_303])
def test_the_spectrogram(rate):
    grid = Grid(rate)
    samples = white_noise(np.random.default_rng(0), (BLOCK + 1) * grid.hop)
    (spectrogram := Spectrogram(grid)).extend(samples, ThreadPool(2))
    options = {"noverlap": grid.hop, "detrend": False, "return_onesided": False}
    *_, density = signal.spectrogram(samples, grid.bins, "hann", grid.bins, **options)
    power = np.fft.fftshift(density.T, 1)
    np.testing.assert_allclose(spectrogram.power(Patch(0, BLOCK, 0, grid.bins)), power, atol=1e-6)
    cells = power.reshape(BLOCK // 4, 4, -1, 2).mean((1, 3))
    np.testing.assert_allclose(spectrogram.cells(0, BLOCK), cells, atol=1e-6)


def test_row_quantiles():
    rng = np.random.default_rng(0)
    cells, floor, chosen = rng.random((9, 40), "f"), 1 + rng.random(40, "f"), np.arange(0, 40, 2)
    expected = np.sort((cells / floor)[:, chosen])[:, 6]
    np.testing.assert_array_equal(native.row_quantiles(cells, floor, chosen, 0.3), expected)


def plain_cfar(ratios, thresholds):
    def falls(values, top, depth):
        for value in values:
            if value < depth or value > top:
                return value < depth
        return True

    for (time, band), threshold in np.ndenumerate(thresholds):
        rows, columns = 4**time, 2**band
        lines = ratios.reshape(-1, rows, ratios.shape[1] // columns, columns).mean((1, 3))
        for (row, at), top in np.ndenumerate(lines):
            sides = lines[row, :at][::-1], lines[row, at + 1 :]
            if top > threshold and all(falls(side, top, top / threshold) for side in sides):
                yield 4 * rows * row, 4 * rows * (row + 1), 2 * columns * at, 2 * columns * (at + 1)


def test_cfar():
    rng = np.random.default_rng(0)
    noise, spurs, gains = 1 + rng.random(32, "f"), rng.random(32, "f"), 1 + rng.random(64, "f")
    cells = 3 * rng.exponential(size=(64, 32)).astype("f") * np.linspace(0.2, 3, 32, dtype="f")
    thresholds = 1.1 + rng.random((4, 4), "f")
    hits = native.cfar(cells, noise, spurs, gains, gains**2, thresholds)
    ratios = cells / (np.outer(gains, noise) + np.outer(gains**2, spurs))
    assert len(hits) > 300
    assert sorted(map(tuple, hits[:, :4])) == sorted(plain_cfar(ratios, thresholds))


@given(st.lists(st.floats(-9, 9), min_size=1, max_size=30), st.integers(1, 40))
def test_local_mean(values, length):
    starts = np.arange(len(values)) - length // 2
    expected = [np.mean(values[max(start, 0) : start + length]) for start in starts]
    np.testing.assert_allclose(local_mean(np.array(values), length), expected, atol=1e-5)


@given(st.text("#.?", min_size=1, max_size=30), st.integers(0, 29), st.integers(0, 3))
def test_run_around(marks, anchor, pause):
    """# is on, . is off, and ? is unseen."""
    anchor %= len(marks)
    on, unseen = (np.array([mark == each for mark in marks]) for each in "#?")
    joined = [
        at
        for at in np.flatnonzero(on)
        if "." * (pause + 1) not in marks[min(at, anchor) : max(at, anchor)].replace("?", "")
    ]
    expected = (joined[0], joined[-1] + 1) if on[anchor] else None
    assert run_around(on, anchor, pause, unseen) == expected
