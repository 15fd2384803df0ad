"""Samples that are NaN, infinite or absurd count as 0."""

import logging
from collections.abc import Iterator
from functools import cache

import numpy as np

from ..arrays import Samples
from ..recordings import Recording
from ..text import printable

log = logging.getLogger(__name__)

MAX_AMPLITUDE = 1e15  # beyond it, powers overflow float32


def zero_invalid(samples: Samples) -> tuple[Samples, int]:
    """The samples with zeros in place of NaN and infinity, and how many those were."""
    parts = samples.view(np.float32)
    if np.einsum("i,i", parts, parts) < MAX_AMPLITUDE**2:  # one quick pass; NaN fails it too
        return samples, 0
    valid = (np.abs(parts) < MAX_AMPLITUDE).reshape(-1, 2).all(axis=1)
    return np.where(valid, samples, np.complex64(0)), len(samples) - int(valid.sum())


def valid_chunks(recording: Recording) -> Iterator[Samples]:
    for chunk in recording.chunks():
        samples, invalid = zero_invalid(chunk)
        if invalid:
            warn_of_invalid(recording.name)
        yield samples


@cache
def warn_of_invalid(name: str) -> None:
    """Once for each recording, however often it is read."""
    log.warning("%s: it holds NaN or infinity; those samples count as 0", printable(name))
