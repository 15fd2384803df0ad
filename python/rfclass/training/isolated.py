"""Read a recording's transmissions one by one, as `--isolate` gives them to a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..detect.burst import Burst
from ..errors import RfclassError
from ..pipeline.bursts import bursts_in
from ..pipeline.isolation import isolate
from ..recordings import Labelled, Recording
from .carrier import CarrierReader, model_rate
from .labelled import by_label, evenly
from .windows import Windows

SURVEYED_RECORDINGS, SURVEYED_BURSTS = 4, 16  # of a label, and of a recording
OVERSAMPLING = 3  # over the widest label's width, which leaves room for its skirts

Band = tuple[float, float] | None


@dataclass(frozen=True)
class IsolatedReader(CarrierReader):
    band: Band = None  # an annotation speaks only for its own

    def _windows(self, recording: Recording) -> Iterator[Windows]:
        for burst in _bursts(recording, self.band):
            samples, starts = isolate(burst, self.rate, self.window)
            yield Windows(samples, starts[:: self.stride], self.window)


def isolated_rate(labelled: Sequence[Labelled]) -> float:
    """One rate for all labels, so that the network can tell them by their bandwidth too."""
    widths = []
    for label, items in by_label(labelled).items():
        boxes = [
            burst.box
            for item in evenly(items, SURVEYED_RECORDINGS)
            for burst in islice(_bursts(item.recording, item.band), SURVEYED_BURSTS)
        ]
        if not boxes:
            raise RfclassError(
                f"{items[0].recording.name}: no transmission found to train {label!r} on; "
                "record it with some idle air around it, or drop --isolate"
            )
        widths.append(np.average([b.width for b in boxes], weights=[b.duration for b in boxes]))
    return min(float(f"{OVERSAMPLING * max(widths):.2g}"), model_rate(labelled))


def _bursts(recording: Recording, band: Band) -> Iterator[Burst]:
    lower, upper = band or (-np.inf, np.inf)
    return (burst for burst in bursts_in(recording) if lower <= burst.box.centre <= upper)
