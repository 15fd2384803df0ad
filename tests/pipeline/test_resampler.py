import numpy as np
import pytest
from benchmarks.peers import noise
from gnuradio.rfclass.dsp.resampler import Resampler
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import firwin, resample_poly

from support.bursts import tone
from support.chunks import chunk_sizes, cut

RATES = [(1e6, 250e3), (100e6 / 33, 1e6), (250e3, 1e6), (2.048e6, 500e3), (20e6, 1e5)]


def resampled(chunks, rates):
    return np.concatenate(list(Resampler(*rates).run(chunks)))


@given(sizes=chunk_sizes, rates=st.sampled_from(RATES[:4]))
def test_a_tone_keeps_its_phase_whatever_the_chunks(sizes, rates):
    samples = tone(40e3, 20_000, rates[0]).astype(np.complex64)
    output = resampled(cut(samples, sizes), rates)
    assert len(output) == pytest.approx(20_000 * rates[1] / rates[0], abs=1)
    assert np.abs(output - tone(40e3, len(output), rates[1]))[100:-100].max() < 2e-3
    assert np.array_equal(output, resampled([samples], rates))


@given(count=st.integers(1, 30_000), rates=st.sampled_from(RATES))
def test_it_agrees_with_scipy(count, rates):
    samples, resampler = noise(count), Resampler(*rates)
    wider = max(resampler.up, resampler.down)
    taps = firwin(24 * wider + 1, 1 / wider, window=("kaiser", 7.0))
    expected = resample_poly(samples, resampler.up, resampler.down, window=taps)
    np.testing.assert_allclose(resampled([samples], rates), expected, atol=1e-5)
