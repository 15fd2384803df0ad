"""The plain reference that every engine is held to."""

import numpy as np
import torch

TOLERANCE = 1e-4  # of the scores' scale


def window_by_window(network, samples, window, stride):
    iq = torch.view_as_real(torch.from_numpy(samples))
    with torch.no_grad():
        return network(
            iq.unfold(0, window, stride).clone(memory_format=torch.contiguous_format)
        ).numpy()


def assert_same_scores(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, np.float32)
    np.testing.assert_allclose(actual, expected, 0, TOLERANCE * np.abs(expected).max())
