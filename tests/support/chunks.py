"""Cut a stream as a scheduler might."""

import numpy as np
from hypothesis import strategies as st

chunk_sizes = st.lists(st.integers(50, 30_000), min_size=1, max_size=5)


def cut(samples, sizes):
    edges = np.cumsum(np.resize(sizes, len(samples) // min(sizes)))
    return np.split(samples, edges[edges < len(samples)])
