import numpy as np
import pytest
from gnuradio import rfclass
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from support.flowgraphs import run, tag

RAMP = np.arange(3000).astype(np.complex64)


@given(window=st.integers(1, 600), stride=st.integers(1, 700), marked=st.integers(0, 2999))
def test_windows_and_tags(window, stride, marked):
    slicer, own = rfclass.window_slicer(window=window, stride=stride), [tag(marked, "mine", 5)]
    outcome = run(RAMP, [slicer], own, keep_items=True, most_a_call=777)
    expected = sliding_window_view(RAMP, window)[::stride]
    np.testing.assert_array_equal(np.reshape(outcome.items, (-1, window)), expected)
    assert outcome.tags == [(min(marked // stride, len(expected) - 1), "mine", 5)]


def test_no_window_spans_a_gap():
    tags = [tag(0, "rx_time", 0.0), tag(0, "rx_rate", 1e3), tag(1200, "rx_time", 2.0)]
    outcome = run(RAMP, [rfclass.window_slicer(preset="ewine")], tags, keep_items=True)
    assert np.real(outcome.items[::500]).tolist() == [0, 500, 1200, 1700, 2200]
    assert (2, "rx_time", (2, 0.0)) in outcome.tags


@pytest.mark.parametrize("arguments", [{"window": 0}, {"stride": -1}, {"preset": "x"}])
def test_nonsense_is_refused(arguments):
    with pytest.raises(rfclass.RfclassError):
        rfclass.window_slicer(**arguments)
