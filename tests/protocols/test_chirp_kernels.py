"""The kernels of the LoRa and Sigfox searches, each against a plain reference."""

import numpy as np
import pytest
from gnuradio.rfclass.dsp.kernels import native
from gnuradio.rfclass.signals.waveform import phasor, white_noise


def noise(*shape):
    return white_noise(np.random.default_rng(0), int(np.prod(shape))).reshape(shape)


def test_curvatures():
    samples, lags = noise(1004), [2, 6, 102]  # which leave whole vectors of eight
    unit = samples / abs(samples)
    expected = [np.mean(unit[2 * d :] * unit[d:-d].conj() ** 2 * unit[: -2 * d]) for d in lags]
    assert native.curvatures(samples, lags) == pytest.approx(expected, abs=1e-5)


def test_windows():
    samples, references = noise(100), noise(2, 21)
    expected = [np.pad(samples[at : at + 21] * references, ((0, 0), (0, 3))) for at in (3, 33, 64)]
    assert native.windows(samples, 2.6, 30.5, 3, references, 24) == pytest.approx(
        np.array(expected), abs=1e-5
    )
    with pytest.raises(ValueError, match="outside"):
        native.windows(samples, 2.6, 30.5, 4, references, 24)


def test_strongest_peaks():
    spectra = noise(40, 2, 37)
    power = abs(spectra) ** 2
    sums = power + np.roll(power, 1, 2) + np.roll(power, -1, 2)
    bins, peaks, totals = native.strongest_peaks(spectra)
    assert np.all(abs(bins - sums.argmax(2)) < 1)
    assert peaks == pytest.approx(sums.max(2), rel=1e-5)
    assert totals == pytest.approx(power.sum(2), rel=1e-5)


def test_blank_pulses():
    chunks = noise(11, 16) * np.float32(np.arange(1, 12)[:, None])
    levels = np.mean(abs(chunks) ** 2, 1, keepdims=True)
    expected = chunks * np.median(levels) ** 0.5 / np.maximum(levels, np.median(levels))
    assert native.blank_pulses(chunks.ravel(), 16) == pytest.approx(expected.ravel(), abs=1e-5)


def test_notch():
    chunks, tone = noise(5, 21), phasor(0.123 * np.arange(21))
    expected = chunks - np.outer(chunks @ tone.conj() / 21, tone)
    assert native.notch(chunks.ravel(), 21, [0.123]) == pytest.approx(expected.ravel(), abs=1e-5)


def test_preamble_hits():
    spectra, history = noise(3, 1, 512), np.zeros((1, 3, 512), np.float32)
    spectra[:, 0, [500, 116]] = 6, 3
    spectra[1, 0, 300] = 9  # in one look only
    [(window, _, at, second, total)] = native.preamble_hits(spectra, history, 0, 128, 64, 12, 30)
    power = abs(spectra[:, 0]) ** 2
    means = power.reshape(3, 8, 64).mean(2)
    near = np.stack([np.roll(means, by, 1) for by in (-1, 0, 1)])
    whitened = power / np.maximum(near.mean(0), 0.7 * near.max(0)).repeat(64, 1)
    assert history[0] == pytest.approx(whitened, rel=1e-4)
    assert (window, at, total) == (2, 500, 36)
    assert second == pytest.approx(1 / 3, abs=0.05)


@pytest.mark.parametrize(
    ("lines", "middles"),
    [
        ({100.3: 1, 103.3: 1j}, [101.8]),
        ({1022.5: 1, 1.5: -1}, [1024]),
        ({100.3: 1}, []),
        ({100.3: 1, 103.3: 0.4}, []),
        ({100.3: 1, 104.3: 1}, []),
        ({97.3: 1, 100.3: 1, 103.3: 1}, []),
    ],
)
def test_line_pairs(lines, middles):
    time = np.arange(1024) / 1024
    samples = noise(1024) + sum(2 * level * phasor(at * time) for at, level in lines.items())
    found = native.line_pairs(np.fft.fft(samples * np.sin(np.pi * time) ** 2), 512, 8)
    assert [each[0] for each in found] == pytest.approx(middles, abs=0.1)
    assert [each[2] for each in found] == pytest.approx([384] * len(middles), rel=0.3)
